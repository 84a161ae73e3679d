from hypothesis import example, given, settings
from hypothesis import strategies as st

from gitmem.model import yaml_read

STARTS = st.sampled_from(["a:", "b:", "c: ", "d:  ", "-", "- ", "  - ", "  -", " - ", "", "  "])
PIECES = [
    "x",
    "x",
    "x y",
    "1",
    '"',
    '"q"',
    '""',
    ":",
    " ",
    "#",
    "'",
    "\\",
    "[",
    "-",
    "é",
    "\t",
    "*",
]
LINES = st.tuples(STARTS, st.lists(st.sampled_from(PIECES), max_size=3).map("".join)).map("".join)


@settings(max_examples=400)
@given(st.lists(LINES, min_size=1, max_size=4))
@example(["a:", "  - x", "  -", '  - ""', 'b: "q: #"', "c: x:y#z", "d:"])
def test_the_short_cut_reads_what_pyyaml_reads(lines):
    text = "".join(line + "\n" for line in lines)
    assert yaml_read._load_simple(text) in (None, _through_pyyaml(text))


def test_usual_frontmatter_takes_the_short_cut():
    found = yaml_read._load_simple('title: "A: b"\ndate: 2026-01-02\ntags:\n  - x\n  - y\n')
    assert found == {"title": "A: b", "date": "2026-01-02", "tags": ["x", "y"]}


def _through_pyyaml(text):
    try:
        return yaml_read._Reader(text).document()
    except (yaml_read.yaml.YAMLError, yaml_read.YamlError):
        return None
