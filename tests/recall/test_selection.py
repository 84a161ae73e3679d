from gitmem.recall.selection import Request, select
from tests.index.indexed import page


def test_a_named_page_is_given_once(base):
    corpus = base.commit({"kiln.md": page("Promote one bundle.", title="Kiln Pattern")}).corpus()
    first = select(corpus, Request("remind me of the Kiln Pattern"))
    assert "Promote one bundle." in first.text
    given = {item.path: item.version for item in first.items}
    again = select(corpus, Request("remind me of the Kiln Pattern", given=given))
    assert (again.text, again.left_out[0].reason) == ("", "already given")
