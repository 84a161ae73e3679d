import pytest

from tests.programs import git


@pytest.fixture
def run(kb, cli, tmp_path, monkeypatch):
    """Commands run in a clone of acme/atlas."""
    folder = tmp_path / "atlas"
    folder.mkdir()
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", "git@example.invalid:acme/atlas.git")
    monkeypatch.chdir(folder)
    return lambda *args, **options: cli("-C", kb.root, *args, **options)


def test_the_three_verbs_lead_the_help(cli):
    lines = cli("--help").out.partition("Start here:\n")[2].splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["remember", "recall", "forget"]


def test_the_help_shows_a_dozen_commands_and_the_way_to_the_rest(cli):
    commands, _, closing = cli("--help").out.partition("Start here:\n")[2].partition("Start with")
    assert sum(line.startswith("  ") for line in commands.rstrip().splitlines()) == 12
    assert "--help-all" in closing


def test_a_finding_is_this_folders_projects_unless_it_is_for_everywhere(run):
    here = run("remember", "Staging", "listens", "on", "port", "8443", "--json").json
    assert here["path"].startswith("memory/projects/acme/atlas/") and here["similar"] == []
    assert "Already remembered" in run("remember", "Staging listens on port 8443.").out
    wide = run("remember", "--everywhere", "--json", stdin=b"\xef\xbb\xbfThe logo is blue.\r\n")
    assert wide.json["path"].startswith("remembered/the-logo-is-blue-")
    close = run("remember", "Staging listens on port 9443")
    assert f"--replaces {here['path']}" in close.err


def test_a_rule_says_what_it_replaces(run):
    run("remember", "--rule", "--agent", "ada", "Always use tabs")
    said = run("remember", "--rule", "--agent", "ada", "Never use tabs").out
    assert "for ada, in project acme/atlas" in said and "Always use tabs" in said
    assert run("recall", "--agent", "ada").out.count("tabs") == 1


def test_forget_fails_where_the_text_fits_several(run):
    paths = [run("remember", f"{name} uses Redis", "--json").json["path"] for name in ("CI", "Web")]
    several = run("forget", "redis")
    assert several.code == 1 and all(path in several.out for path in paths)
    one = run("forget", "web", "redis")
    assert one.code == 0 and f"restore {paths[1]}" in one.err
    assert run("restore", paths[1], "--json").json["changed"]


def test_a_fact_takes_auto_for_this_folders_project(run):
    fact = ("infra", "db", "port")
    run("fact", "set", *fact, "5432", "--project", "auto")
    assert [one["project"] for one in run("fact", "ls", "--json").json["facts"]] == ["acme/atlas"]
    assert run("fact", "rm", *fact, "--project", "auto", "--json").json["changed"]
