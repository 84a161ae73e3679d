from tests.manual import reference
from tests.manual.surface import surface

UPDATE = "run `python -m tests.manual.reference`"


def test_the_reference_pages_are_current():
    assert [file.name for file, text in reference.pages() if file.read_text() != text] == [], UPDATE


def test_the_public_surface_is_as_recorded():
    recorded, present = set(reference.RECORD.read_text().splitlines()), set(surface())
    assert recorded - present == set(), "programs written against a release depend on these"
    assert present - recorded == set(), f"these will have to be kept; if they are meant, {UPDATE}"
