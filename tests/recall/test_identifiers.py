"""What developers type: commands, hashes, versions, quantities and names with punctuation."""

import pytest

from tests.index.indexed import page

COMMIT = "4be81c09d2f7a6531e0b8c4d9f12a7e6b3c5d801"
FILLER = "Some words about other things come before it. " * 4


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("4be81c0", COMMIT),
        ("4be81c09d2", COMMIT),
        (COMMIT, "4be81c0"),
        ("512 MB", "512MB"),
        ("512MB", "512 MB"),
        ("web01", "web01prod"),
        ("web01", "web01-prod.example.org"),
        ("12500", "12,500"),
        ("12,500", "12500"),
        ("1250000", "1’250’000"),
        ("wi-fi", "wifi"),
        ("wifi", "Wi-Fi"),
        ("adr42", "ADR-0042"),
        ("✅", "✅"),
        ("⚠", "⚠️"),
    ],
)
def test_another_spelling_is_found_and_marked(base, query, text):
    result = base.commit({"a.md": f"It is {text} now.", "b.md": "other"}).search(query)
    assert ([hit.path for hit in result.hits], result.notices) == (["a.md"], [])
    assert result.hits[0].highlights


@pytest.mark.parametrize(
    ("query", "text", "parts"),
    [
        ("python 3.12", "python 3.12.4", "python 3.9.12"),
        ("3.12", "v3.12.4", "3.9.12"),
        ("R&D", "R&D", "R and D"),
        (".env", "`.env`", "env"),
        (".env", "app/.env", "env"),
        ("ADR-42", "ADR-0042", "ADR 7 of 42"),
        ("ADR-0042", "ADR-42", "ADR 7 of 0042"),
        ("--force", "--force", "force"),
        ("$HOME", "$HOME/bin", "home"),
        ("__init__", "__init__", "init"),
        ("#123", "#123", "123"),
        ("std::vector", "`std::vector<int>`", "std vector"),
        ("what is O(n)?", "O(n)", "n o"),
        ("List<String>", "List<String>", "string list"),
        ("user->name", "user->name", "user name"),
        ("Ctrl+C", "ctrl+c", "c ctrl"),
        ("localhost:8080", "http://localhost:8080/", "localhost 8080"),
        ("!important", "red !important;", "important"),
    ],
)
def test_the_identifier_beats_a_page_of_its_parts(base, query, text, parts):
    base.commit({f"other/{n}.md": FILLER for n in range(5)})
    base.commit(
        {"z.md": f"{FILLER} {text} too", "a.md": page(f"{parts}. " * 3, title=f"On {parts}")}
    )
    assert base.found(query)[0] == "z.md"


@pytest.mark.parametrize(
    "command", ["kubectl get pods -n billing", "find . -name core", "rm -rf build", "java -jar app"]
)
def test_a_commands_options_exclude_nothing(base, command):
    base.commit({"a.md": f"Run `{command}` first.", "b.md": "billing core build app"})
    assert base.found(command)[0] == "a.md"


def test_an_exclusion_that_leaves_nothing_is_named(base):
    result = base.commit({"a.md": "The queue in staging.", "b.md": "-staging"}).search(
        "queue -staging"
    )
    assert result.hits == []
    assert "1 matching page was left out" in result.notices[0]
