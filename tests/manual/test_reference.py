from tests.manual import reference

UPDATE = "run `python -m tests.manual.reference`"


def test_the_reference_pages_are_current():
    assert [file.name for file, text in reference.pages() if file.read_text() != text] == [], UPDATE
