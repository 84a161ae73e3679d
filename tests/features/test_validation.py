import os
import unicodedata
from types import SimpleNamespace

import pytest
import yaml

from gitmem import Code
from gitmem.features.check.validation import check
from tests.bases import refused, run_gitmem, save
from tests.programs import git

BROKEN = "---\ntitle: Plan: phase two\n---\nText\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def folder(tmp_path):
    """No base, and no repository."""
    return SimpleNamespace(root=tmp_path)


def found(folder, files, *paths, **options):
    for path, text in files.items():
        save(folder, path, text)
    return [(p.path, p.line, p.code) for p in check(folder.root, paths, **options).problems]


def keys(text):
    return f"---\n{text}\n---\n"


def test_broken_frontmatter_gives_file_line_and_fix(folder, cli):
    save(folder, "plans/a.md", BROKEN)
    done = cli("-C", folder.root, "check")
    assert done.code == 1
    assert done.out.startswith("plans/a.md:2: invalid_frontmatter: ")
    assert 'write title: "Plan: phase two"' in done.out
    [problem] = cli("-C", folder.root, "check", "--json").json["problems"]
    assert (problem["path"], problem["line"], problem["severity"]) == ("plans/a.md", 2, "error")
    assert os.listdir(folder.root) == ["plans"]


def test_warnings_alone_pass(folder, cli):
    save(folder, "a.md", keys("date: 03/04/2026"))
    done = cli("-C", folder.root, "check")
    assert (done.code, "a.md:2: ambiguous_date" in done.out) == (0, True)


def test_links(folder):
    fine = (
        "[[b]] [[Bee]] [b](d/b.md#top) [d](d/) ![i](d/i.png) `[[code]]` [s](/docs/Web) "
        "[up](../x.md) [[{{date}}]] [h](.github/x.md) [w](https://example.com/x.md)\n"
    )
    files = {"a.md": f"{fine}[[gone]]\n\n[x](d/gone.md)\n", "d/b.md": keys("aliases: [Bee]")}
    assert found(folder, {**files, "d/i.png": b"\0"}) == [
        ("a.md", 2, "broken_link"),
        ("a.md", 4, "broken_link"),
    ]


def test_one_page_is_checked_against_all_the_others(folder):
    files = {"a.md": keys("id: X") + "[[b]]", "b.md": keys("id: X"), "c.md": BROKEN}
    assert found(folder, files, "a") == [("a.md", 2, "duplicate_id")]


def test_supersedes(folder):
    files = {
        "a.md": keys("supersedes: b.md"),
        "b.md": keys("supersedes: a.md"),
        "c.md": keys("supersedes: gone.md"),
        "d.md": keys("trust: agent\nsupersedes: c.md"),
        "e.md": keys("supersedes: a.md"),
    }
    assert found(folder, files) == [
        ("a.md", 2, "supersedes_cycle"),
        ("b.md", 2, "supersedes_cycle"),
        ("c.md", 2, "dangling_supersedes"),
        ("d.md", 3, "supersedes_higher_trust"),
    ]


def test_only_the_pages_on_a_circle_are_in_it(folder):
    claims = {
        "a": "b",
        "b": "c",
        "c": "d, e",
        "d": "b",
        "e": "f, f.md",
        "f": "g",
        "g": "g",
        "h": "e",
    }
    files = {f"{new}.md": keys(f"supersedes: [{old}]") for new, old in claims.items()}
    assert found(folder, files) == [(f"{name}.md", 2, "supersedes_cycle") for name in "bcdg"]
    assert found(folder, files, "d") == [("d.md", 2, "supersedes_cycle")]


@pytest.mark.parametrize(
    "names",
    [
        ["Plan.md", "plan.md"],
        ["Ops/a.md", "ops/b.md"],
        [unicodedata.normalize("NFD", "é.md"), "é.md"],
        ["what?.md"],
        ["aux.md"],
        ["draft /a.md"],
    ],
)
def test_unportable_names(folder, names):
    assert found(folder, dict.fromkeys(names, "")) == [(n, 1, "unportable_name") for n in names]


def test_settings_without_effect_are_warnings_on_their_lines(folder):
    text = (
        "format: 1\nsync:\n  intervall: 5\n  timeout: soon\n"
        "validate:\n  rules:\n    '*.md': {needs: [id]}\nsources:\n  wiki: ../out\n"
    )
    assert found(folder, {"gitmem.yaml": text}) == [
        ("gitmem.yaml", line, "invalid_setting") for line in (3, 4, 7, 9)
    ]
    assert "did you mean sync.interval?" in check(folder.root).problems[0].message
    assert found(folder, {"gitmem.yaml": "format: 9\n"})[0][2] == "unsupported_format"


def test_ignored_files_are_checked_only_when_named(folder):
    files = dict.fromkeys(["target/a.md", ".trash/a.md", "templates/a.md"], BROKEN)
    files |= {".gitignore": "target/\n", "gitmem.yaml": "validate:\n  ignore: [templates/]\n"}
    assert found(folder, files) == []
    assert found(folder, {}, "target", "templates") == [("target/a.md", 2, "invalid_frontmatter")]


def test_a_secret_is_never_echoed_by_other_advice(folder):
    save(folder, "a.md", keys(f"title: key: {TOKEN}") + f"[[{TOKEN}]]\n")
    checked = check(folder.root)
    assert {problem.code for problem in checked.problems} == {"secret_detected"}
    assert TOKEN not in repr(checked)


def test_paths_are_taken_from_where_the_shell_is_and_shown_from_the_root(kb):
    save(kb, "d/a.md", BROKEN)
    save(kb, "b.md", BROKEN)
    done = run_gitmem(kb.root / "d", "check", "a.md")
    assert [line.split(":")[0] for line in done.stdout.splitlines()[:-1]] == ["d/a.md"]
    assert [p.path for p in check(kb.root.parent, ["kb/b.md"]).problems] == ["b.md"]
    refused(Code.NOT_FOUND, check, kb.root, ["gone.md"])
    refused(Code.INVALID_PATH, kb.check, ["../outside"])
    refused(Code.FORBIDDEN, kb.acting_as("agent:ada").check)


def test_a_private_source_is_checked_as_its_own_repository_when_named(kb):
    kb.acting_as("agent:ada", user="ann").memoize("a.md", "Text")
    save(kb, "@user-ann/b.md", BROKEN)
    assert kb.check().problems == []
    assert found(kb, {}, "@user-ann") == [("@user-ann/b.md", 2, "invalid_frontmatter")]


def test_staged_content_is_checked_and_not_the_disk(folder):
    refused(Code.NOT_A_BASE, check, folder.root, staged=True)
    git(folder.root, "init")
    save(folder, "bad.md", BROKEN)
    save(folder, "good.md", "Text")
    git(folder.root, "add", ".")
    assert found(folder, {"bad.md": "Mended", "good.md": BROKEN}, staged=True) == [
        ("bad.md", 2, "invalid_frontmatter")
    ]
    assert found(folder, {}, "good.md", staged=True) == []


def test_allowing_a_match_lets_it_be_written_and_synced(machines, cli):
    first, second = machines(2)
    hint = refused(Code.SECRET_DETECTED, first.memoize, "a.md", TOKEN).hint
    fingerprint = hint.rstrip("`").split()[-1]
    assert cli("-C", first.root, "secrets", "allow", fingerprint, "--json").json["changed"]
    assert not first.secrets.allow(fingerprint).changed
    first.memoize("a.md", TOKEN)
    first.sync()
    second.sync()
    assert TOKEN in second.get("a.md").text
    assert second.check().problems == []
    assert TOKEN not in refused(Code.INVALID_ARGUMENT, first.secrets.allow, TOKEN).message
    refused(Code.FORBIDDEN, first.acting_as("agent:ada").secrets.allow, fingerprint)


def test_the_entry_for_the_pre_commit_framework_takes_file_names(folder, pytestconfig):
    [hook] = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text())
    save(folder, "a.md", BROKEN)
    save(folder, "b.py", "print()\n")
    arguments = [*hook["entry"].split()[1:], *hook["args"]]
    save(folder, "-d.md", "Fine.\n")
    assert run_gitmem(folder.root, *arguments, "-d.md").returncode == 0
    assert run_gitmem(folder.root, *arguments, "b.py").returncode == 0
    assert run_gitmem(folder.root, *arguments, "a.md", "b.py").returncode == 1
