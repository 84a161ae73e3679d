from gitmem.recall.graph import graph
from tests.index.indexed import Indexed, page


def graph_of(corpus, path):
    return graph(corpus, corpus.row(path))


def test_every_way_of_linking_gives_a_link_and_a_backlink(base):
    ways = {
        "wiki.md": "[[Deploy#Steps|how]]",
        "alias.md": "[[shipping]]",
        "partial.md": "[[db/deploy]]",
        "ops/relative.md": "[x](db/Deploy.md#steps)",
        "ops/x/up.md": "[x](../db/Deploy)",
        "x/rooted.md": "[x](/ops/db/Deploy.md)",
        "related.md": page(related=["ops/db/Deploy.md"]),
        "successor.md": page(supersedes="ops/db/Deploy"),
        "property.md": page(runbook="[[Deploy]]"),
    }
    code = {"code.md": "`[[Deploy]]`\n\n```\n[[Deploy]]\n```"}
    target = {"ops/db/Deploy.md": page(aliases=["Shipping"]), "z/y/x/near/deploy.md": ""}
    corpus = base.commit(ways | target | code).corpus()
    assert graph_of(corpus, "ops/db/Deploy.md").backlinks == sorted(ways)
    assert all(graph_of(corpus, path).links == ["ops/db/Deploy.md"] for path in ways)
    assert graph_of(corpus, "z/y/x/near/deploy.md").backlinks == []


def test_an_unreadable_page_looks_like_a_missing_one(base):
    text = "[[plan]] [[none]] ![](a.png) [site](https://example.org) [dir](docs/)"
    base.commit({"a.md": text, "secret/plan.md": "[[a]]", "docs/README.md": "# Docs\n"})
    found = graph_of(base.corpus(), "a.md")
    assert (found.links, found.backlinks) == (["docs/README.md"], [])
    assert found.unresolved == ["plan", "none"]
    assert graph_of(base.corpus(), "docs/README.md").backlinks == ["a.md"]


def test_links_stay_in_their_own_repository_where_they_can(base, tmp_path):
    files = {"a.md": "[[b]] [c](/c.md) [[only-shared]]", "b.md": "", "c.md": ""}
    private = Indexed(tmp_path / "ann").commit(files).repo("@user-ann")
    corpus = base.commit(files | {"only-shared.md": ""}).corpus(private)
    links = graph_of(corpus, "@user-ann/a.md").links
    assert links == ["@user-ann/b.md", "@user-ann/c.md", "only-shared.md"]
    assert corpus.backlinks("@user-ann/c.md") == ["@user-ann/a.md"]
    assert corpus.backlinks("only-shared.md") == ["@user-ann/a.md", "a.md"]
