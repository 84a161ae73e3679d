"""What people are told when something needs them, and that the hints work when pasted."""

import re
import shlex
import shutil

from tests.bases import eventually, save
from tests.daemon.daemons import watching


def test_a_mass_deletion_is_one_line_and_hides_no_other_hold(cli, kb):
    for number in range(30):
        save(kb, f"Clips/{number}.md", f"Clip {number}.")
    kb.commit()
    shutil.rmtree(kb.root / "Clips")
    save(kb, "z.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
    shown = cli("-C", kb.root, "status").out
    assert shown.count("mass_deletion:") == 1 and "the same for 29 more in Clips/" in shown
    assert "z.md:1: conflict_markers" in shown


def test_the_hint_on_a_vaults_templates_quiets_them(cli, tmp_path):
    folder = tmp_path / "My vault/Meta/99 Templates"
    folder.mkdir(parents=True)
    (folder / "Book.md").write_text("---\ncreated: {{date}}\n---\n")
    hints = cli("init", tmp_path / "My vault").err
    assert cli("-C", tmp_path / "My vault", "check").code == 1
    assert cli(*shlex.split(re.search("`gitmem ([^`]* config [^`]*)`", hints)[1])).code == 0
    assert cli("-C", tmp_path / "My vault", "check").code == 0


def test_status_says_when_a_private_source_has_no_other_copy(cli, kb, hub):
    kb.acting_as("agent:ada", user="ann").memoize("diet", "No walnuts.")
    assert "the only copy" in cli("-C", kb.root, "status").out
    kb.source.remote("user-ann", str(hub))
    assert "the only copy" not in cli("-C", kb.root, "status").out


def test_a_clash_is_logged_and_can_be_found_by_its_bare_name(cli, machines, caplog):
    one, two = machines(2)
    one.memoize("Games/Catan", "Three stars.\n")
    two.memoize("Games/Catan", "Five stars.\n")
    two.sync()
    with watching(one):
        eventually(lambda: "conflict in Games/Catan.md" in caplog.text)
    refusal = cli("-C", one.root, "resolve", "catan", "--keep", "both")
    assert "did you mean Games/Catan.md?" in refusal.err


def test_a_stale_save_is_logged_with_its_way_out(machines, caplog):
    one, two = machines(2)
    one.memoize("list", "Eggs.\n\nFlour.\n")
    one.sync()
    two.sync()
    two.append("list", "Milk.")
    two.sync()
    one.sync()
    save(one, "list.md", "Ten eggs.\n\nFlour.\n")
    with watching(one):
        eventually(lambda: "`gitmem hold restore list.md`" in caplog.text)


def test_a_hint_repeats_the_base_that_was_named(cli, tmp_path, monkeypatch):
    folder = tmp_path / "my kb"
    cli("init", folder)
    assert f"`gitmem -C '{folder}' ls`" in cli("-C", folder, "get", "absent").err
    monkeypatch.chdir(folder)
    assert "`gitmem ls`" in cli("get", "absent").err
