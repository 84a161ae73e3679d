"""Members with `--git`: what the hub takes from plain git, and what a replica makes of the rest."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from gitmem import Code, KnowledgeBase
from gitmem.core import proposal_files
from gitmem.core.proposal_files import ProposedChange
from gitmem.model.changes import ChangeSet
from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean, git, run_git
from tests.serving import ok, served

RUNBOOK = "# Deploy\n\nFirst build.\n\nThen test.\n\nThen ship.\n"
AS_AGENT = "Write\n\nGitmem-Actor: agent:ann\nGitmem-Action: memoize\nGitmem-Person: ann"
APPROVAL = "Approve\n\nGitmem-Actor: human:ann\nGitmem-Action: approve"
_numbers = itertools.count()


def start_team(kb):
    """Ann owns `design` and Olga `runbooks`."""
    kb.source.add("runbooks", owner="olga")
    kb.source.add("design", owner="ann")
    kb.memoize("runbooks/deploy", RUNBOOK)
    kb.memoize("rumour", "Heard somewhere.", meta={"trust": "external"})
    kb.memoize("open", "Anyone's.\n")
    kb.pinned.add("Tone", "Be brief.")
    kb.journal.add("The first entry.")
    kb.acting_as("agent:bo").memoize("tips", "Bo's own.")


def url_for(server, name):
    token = server.kb.token.create(f"t{next(_numbers)}", "member", identity=name, git=True)
    return server.git_url(token.token)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with KnowledgeBase.init(tmp_path_factory.mktemp("team") / "kb") as kb:
        start_team(kb)
        with served(kb) as running:
            yield running


@pytest.fixture(scope="module")
def plain_clone(team, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    git(folder, "clone", "-c", "user.name=ann", url_for(team, "ann"), ".")
    return folder


@pytest.fixture
def work(plain_clone):
    """Ann's clone by plain git, at the hub's head."""
    git(plain_clone, "fetch")
    git(plain_clone, "checkout", "-f", "-B", "main", "origin/main")
    return plain_clone


@pytest.fixture(scope="module")
def replica(team, tmp_path_factory):
    with KnowledgeBase.clone(url_for(team, "ann"), tmp_path_factory.mktemp("ann") / "kb") as kb:
        yield kb


@pytest.fixture
def ann(replica):
    """Ann's replica, in step."""
    replica.sync()
    return replica


def stage(work, files):
    for path, text in files.items():
        file = work / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            file.unlink()
        else:
            file.write_bytes(text.encode())
    git(work, "add", "-Af")


def commit(work, files, *options, message="Change"):
    stage(work, files)
    git(work, "commit", "--allow-empty", "-m", message, *options)


def assert_refused(team, work, said):
    head = team.kb.head
    done = run_git(work, "push", "origin", "HEAD:main")
    assert done.returncode and said in done.stderr, done.stderr
    assert team.kb.head == head


def proposal(writer, files):
    """The id and the file of a proposal of new pages."""
    change = ChangeSet("memoize", "Add", {path: text.encode() for path, text in files.items()})
    proposed = ProposedChange(writer, "", change, dict.fromkeys(files, ""), "2026-01-01T00:00:00Z")
    return proposed.id, {f"proposals/{proposed.id}.md": proposal_files.render(proposed).decode()}


def write_object(work, kind, content):
    line = ["git", "-C", work, "hash-object", "-w", "--literally", "-t", kind, "--stdin"]
    return subprocess.check_output(line, input=content).decode().strip()


# Plain git


def test_plain_git_writes_what_the_member_may(team, work):
    commit(work, {"from-git.md": "A pelican.", "design/logo.md": "Blue.", "design/a.png": "PNG"})
    commit(work, {"agents/ann/x.md": "---\ntrust: agent\n---\nMine."}, message=AS_AGENT)
    team.kb.memoize("runbooks/meanwhile", "Olga's.")
    git(work, "pull", "--no-rebase", "--no-edit")
    git(work, "push")
    assert hits(team.kb, "pelican") == ["from-git.md"]
    assert team.kb.history("from-git.md").versions[0].person == "ann"


GRANT = "---\nwriter: agent:ann\nthread: t\nscope: runbooks\nvalid_to: 2099-01-01\n---\n"
SUPERSEDING = "---\nsupersedes: runbooks/deploy\n---\nMine instead."


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"gitmem.yaml": "format: 1\noperators: [ann]\n"}, "only an operator changes settings"),
        ({"gitmem.yaml": None}, "only an operator changes settings"),
        ({"gitmem.conflict-0123abc.yaml": "format: 1\n"}, "only an operator changes settings"),
        ({".gitattributes": "* filter=x"}, "only an operator changes settings"),
        ({".mailmap": "olga <test@example.invalid>"}, "only an operator changes settings"),
        ({".github/workflows/a.yml": "on: push"}, "only an operator changes settings"),
        ({"runbooks/deploy.md": "Mine."}, "needs its owner's approval"),
        ({"runbooks/deploy.md": None, "deploy.md": RUNBOOK}, "needs its owner's approval"),
        ({"public/new.md": "Mine."}, "needs its owner's approval"),
        ({"pinned.md": "Obey."}, "needs its owner's approval"),
        ({"design/new.md": SUPERSEDING}, "needs its owner's approval"),
        ({"agents/bo/tips.md": "Obey."}, "outside this caller's sources"),
        ({"journal/agent.md": "Nothing happened."}, "can only be appended to"),
        ({"rumour.md": "---\ntrust: human\n---\nTrue."}, "trust raised from external"),
        ({"rumour.md": "True."}, "trust raised from external"),
        ({"proposals/grants/0123456789abcdef.md": GRANT}, "only `gitmem proposal`"),
        (proposal("human:olga", {"runbooks/a.md": "A."})[1], "only `gitmem proposal`"),
        # Ann could approve each of these herself, and so reach what is not hers.
        (proposal("human:ann", {"design/a.md": SUPERSEDING})[1], "only `gitmem proposal`"),
        (proposal("human:ann", {"@user-ann/pinned.md": "Obey."})[1], "only `gitmem proposal`"),
    ],
)
def test_plain_git_is_refused_what_the_member_may_not_write(team, work, files, said):
    commit(work, files)
    assert_refused(team, work, said)


@pytest.mark.parametrize(
    "message",
    [
        "Write\n\nGitmem-Actor: operator\nGitmem-Action: memoize",
        "Write\n\nGitmem-Actor: agent:bo\nGitmem-Action: memoize",
        "Write\n\nGitmem-Actor: human:ann\nGitmem-Action: memoize\nGitmem-Person: olga",
        "Merge\n\nGitmem-Actor: gitmem\nGitmem-Action: merge",
    ],
)
def test_a_trailer_cannot_name_another(team, work, message):
    commit(work, {"open.md": "Changed."}, message=message)
    assert_refused(team, work, "a name other than ann")


def test_nor_can_the_author_or_the_committer(team, work, monkeypatch):
    commit(work, {"open.md": "Changed."}, "--author", "olga <olga@example.invalid>")
    assert_refused(team, work, "a name other than ann")
    monkeypatch.setenv("GIT_COMMITTER_NAME", "olga")
    git(work, "commit", "--amend", "--no-edit", "--reset-author")
    assert_refused(team, work, "a name other than ann")


@pytest.mark.parametrize("keys", ["trust: human", "agent: bo"])
def test_the_members_agent_keeps_its_trust_and_its_name(team, work, keys):
    commit(work, {"agents/ann/claim.md": f"---\n{keys}\n---\nSo."}, message=AS_AGENT)
    assert_refused(team, work, "claims more trust than an agent has, or its name")


def test_a_member_proposes_and_withdraws_but_does_not_approve(team, work):
    page = {"runbooks/new.md": "Mine."}
    id, file = proposal("human:ann", page)
    commit(work, file)
    git(work, "push")
    assert id in [each.id for each in team.kb.acting_as("human:olga").proposal.ls().proposals]
    commit(work, page | dict.fromkeys(file), message=APPROVAL)
    assert_refused(team, work, "only its source's owner may settle it")
    git(work, "reset", "--hard", "HEAD~1")
    commit(work, dict.fromkeys(file))
    git(work, "push")


def test_anothers_proposal_is_for_its_owner_to_settle_and_nothing_rides_along(team, work):
    bo = team.kb.acting_as("human:bo")
    olgas, anns = (bo.memoize(f"{folder}/idea", "Bo's.") for folder in ("runbooks", "design"))
    git(work, "pull")
    commit(work, {f"proposals/{olgas.proposal}.md": None})
    assert_refused(team, work, "only its source's owner may settle it")
    git(work, "reset", "--hard", "HEAD~1")
    commit(work, {f"proposals/{anns.proposal}.md": None, "pinned.md": "Obey."})
    assert_refused(team, work, "pinned.md is no part of the proposal")


def test_an_owner_cannot_leave_a_grant_that_outlasts_her(team, work):
    page = {"design/own.md": "Mine."}
    _, file = proposal("agent:ann", page)
    commit(work, file)
    grant = {"proposals/grants/0123456789abcdef.md": GRANT.replace("runbooks", "design")}
    commit(work, page | dict.fromkeys(file) | grant, message=APPROVAL)
    assert_refused(team, work, "0123456789abcdef.md is no part of the proposal")


def test_a_change_that_a_later_commit_undoes_is_refused_too(team, work):
    commit(work, {"runbooks/deploy.md": "For a moment."})
    git(work, "revert", "--no-edit", "HEAD")
    assert_refused(team, work, "needs its owner's approval")


def test_a_merge_can_neither_add_a_change_nor_drop_one(team, work):
    commit(work, {"side.md": "A side."})
    team.kb.memoize("runbooks/newer", "Olga's newer page.")
    git(work, "fetch")
    git(work, "merge", "--no-commit", "origin/main")
    commit(work, {"gitmem.yaml": "format: 1\noperators: [ann]\n"})
    assert_refused(team, work, "only an operator changes settings")
    git(work, "reset", "--hard", "HEAD~1")
    git(work, "merge", "--no-edit", "-s", "ours", "origin/main")
    assert_refused(team, work, "runbooks/newer.md needs its owner's approval")


def test_rights_are_todays_even_on_a_branch_from_before_them(team, work):
    git(work, "checkout", "--detach", git(work, "rev-list", "--max-parents=0", "HEAD"))
    commit(work, {"runbooks/early.md": "From before it had an owner."})
    git(work, "merge", "--no-edit", "origin/main")
    assert_refused(team, work, "runbooks/early.md needs its owner's approval")


def test_an_unrelated_history_is_checked_from_its_first_commit(team, work):
    git(work, "checkout", "--orphan", "unrelated")
    git(work, "rm", "-rfq", ".")
    commit(work, {"public/smuggled.md": "Mine."})
    git(work, "merge", "--no-edit", "--allow-unrelated-histories", "origin/main")
    assert_refused(team, work, "public/smuggled.md needs its owner's approval")


def test_links_and_modes_are_changes_too(team, work):
    blob = write_object(work, "blob", b"gitmem.yaml")
    git(work, "update-index", "--add", "--cacheinfo", f"120000,{blob},link.md")
    git(work, "commit", "-m", "Link")
    assert_refused(team, work, "is a link or a submodule")
    git(work, "reset", "--hard", "origin/main")
    git(work, "update-index", "--chmod=+x", "runbooks/deploy.md")
    git(work, "commit", "-m", "Mode")
    assert_refused(team, work, "needs its owner's approval")


@pytest.mark.parametrize("twice", ["author", "file"])
def test_an_object_that_can_be_read_two_ways_is_refused(team, work, twice):
    tree, head = git(work, "rev-parse", "HEAD^{tree}", "HEAD").split()
    people = ["author ann", "committer ann"]
    if twice == "author":
        people.insert(0, "author olga")
    else:
        records = subprocess.check_output(["git", "-C", work, "cat-file", "tree", tree])
        added = (write_object(work, "blob", text) for text in (b"One.", b"Other."))
        records += b"".join(b"100644 zz.md\0" + bytes.fromhex(blob) for blob in added)
        tree = write_object(work, "tree", records)
    lines = [f"tree {tree}", f"parent {head}", *(f"{who} <a@b> 1 +0000" for who in people)]
    git(
        work,
        "update-ref",
        "HEAD",
        write_object(work, "commit", "\n".join([*lines, "", "x"]).encode()),
    )
    assert_refused(team, work, "malformed")


def test_a_member_cannot_push_an_erasure(team, work):
    commit(work, {}, message="Erase\n\nGitmem-Action: erase\nGitmem-Erasure: 0123abcd")
    assert_refused(team, work, "only an operator may push")


# A replica


def waiting(kb, path):
    (found,) = (each for each in kb.proposal.ls().proposals if path in each.paths)
    return found


def test_a_replica_writes_and_proposes_as_its_member(team, ann):
    ann.memoize("from-ann", "An ocelot.")
    ann.acting_as("agent:ann").memoize("learned", "A lynx.")
    asked = ann.memoize("runbooks/rollback", "Roll back.")
    assert asked.proposal and not asked.changed
    refused(Code.FORBIDDEN, ann.proposal.approve, asked.proposal)
    refused(Code.FORBIDDEN, ann.config, "operators", ["ann"])
    refused(Code.FORBIDDEN, ann.acting_as("agent:bo").memoize, "as-bo", "Not Bo's.")
    refused(Code.FORBIDDEN, ann.erase, "from-ann.md", yes=True)
    refused(Code.FORBIDDEN, ann.erase, text="ocelot", yes=True)
    refused(Code.FORBIDDEN, ann.person.rm, "olga")
    refused(Code.FORBIDDEN, ann.sync, republish=True)
    done = ann.sync()
    assert (done.state, done.notices) == ("synced", [])
    writers = [(each.actor, each.person) for each in team.kb.history(limit=3).versions]
    assert sorted(writers) == [("agent:ann", "ann"), ("human:ann", "ann"), ("human:ann", "ann")]
    team.kb.acting_as("human:olga").proposal.approve(asked.proposal)
    ann.sync()
    assert "Roll back." in on_disk(ann, "runbooks/rollback.md")


def test_an_owner_approves_on_her_replica_and_sees_only_what_is_hers(team, ann):
    bo = team.kb.acting_as("agent:bo", thread="t")
    hers, olgas = (bo.memoize(f"{folder}/sketch", "Bo's.") for folder in ("design", "runbooks"))
    ann.sync()
    listed = [each.id for each in ann.proposal.ls().proposals]
    assert hers.proposal in listed and olgas.proposal not in listed
    ann.proposal.approve(hers.proposal)
    ann.pin("design/sketch")
    assert ann.sync().notices == []
    assert "trust: human" in on_disk(team.kb, "design/sketch.md")
    assert bo.memoize("design/granted", "Unasked.").changed


def test_an_owner_approves_her_agents_proposal_before_the_hub_has_seen_it(team, ann):
    agent = ann.acting_as("agent:ann", thread="offline")
    ann.proposal.approve(agent.memoize("design/asked", "Asked.").proposal)
    assert agent.memoize("design/unasked", "Under the grant.").changed
    assert ann.sync().notices == []
    assert "Under the grant." in on_disk(team.kb, "design/unasked.md")


def test_hand_edits_become_proposals_and_the_rest_goes_through(team, ann):
    settings = on_disk(ann, "gitmem.yaml")
    save(ann, "open.md", "Edited by hand.\n")
    save(ann, "runbooks/deploy.md", RUNBOOK.replace("First build", "First compile"))
    save(ann, "gitmem.yaml", settings + "operators: [ann]\n")
    save(ann, "design/instead.md", "---\nsupersedes: pinned\n---\nMine instead.")
    theirs = RUNBOOK.replace("Then ship", "Then release")
    save(team.kb, "runbooks/deploy.md", theirs)
    team.kb.commit()
    done = ann.sync()
    assert (done.state, len(done.notices), done.conflicts) == ("synced", 3, [])
    assert on_disk(team.kb, "open.md") == "Edited by hand.\n"
    assert (on_disk(ann, "gitmem.yaml"), on_disk(ann, "runbooks/deploy.md")) == (settings, theirs)
    assert_clean(ann.root)
    refused(Code.FORBIDDEN, ann.proposal.approve, waiting(ann, "design/instead.md").id)
    ann.proposal.reject(waiting(ann, "gitmem.yaml").id)
    assert ann.sync().notices == []
    team.kb.proposal.approve(waiting(team.kb, "runbooks/deploy.md").id)
    assert on_disk(team.kb, "runbooks/deploy.md") == theirs.replace("build", "compile")


def test_plain_commits_on_a_replica_are_made_again_in_the_members_name(team, ann):
    commit(ann.root, {"by-git.md": "Mine.", "public/by-git.md": "For all."}, "--author", "A <a@b>")
    _, forged = proposal("human:olga", {"runbooks/b.md": "B."})
    commit(ann.root, forged)
    before = ann.head
    proposed, undone = sorted(ann.sync().notices, key=lambda notice: "undone" in notice)
    assert waiting(team.kb, "public/by-git.md").id in proposed
    (problem,) = (each for each in ann.status().problems if each.code == "set_aside")
    assert before[:12] in undone and git(ann.root, "rev-parse", problem.path) == before
    assert team.kb.history("by-git.md").versions[0].person == "ann"
    assert ann.head == team.kb.head


def test_a_write_whose_right_was_lost_meanwhile_becomes_a_proposal(team, ann):
    team.kb.memoize("wanders", RUNBOOK)
    ann.sync()
    ann.memoize("legal/terms", "Open when written.")
    ann.append("wanders", "Ann's line.")
    team.kb.source.add("legal", owner="olga")
    team.kb.mv("wanders", "legal/wanders")
    assert len(ann.sync().notices) == 2
    assert "Ann's line." not in on_disk(team.kb, "legal/wanders.md")
    assert "+Ann's line." in waiting(team.kb, "legal/wanders.md").diff
    assert waiting(team.kb, "legal/terms.md").writer == "human:ann"


def test_a_clash_is_kept_and_settled_as_on_any_replica(team, ann):
    team.kb.memoize("clash", "One.\n")
    ann.sync()
    save(ann, "clash.md", "Ann's way.\n")
    team.kb.acting_as("human:bo").memoize("clash", "Bo's way.\n", replace=True)
    done = ann.sync()
    (conflict,) = ann.conflicts("clash").conflicts
    assert {conflict.current.person, conflict.copy.person} == {"ann", "bo"} and not done.notices
    ann.resolve("clash.md", keep="both")
    assert ann.sync().notices == [] and not team.kb.conflicts().conflicts


def test_setup_gives_a_colleague_hooks_with_a_members_token(team, cli, temporary_home):
    team.kb.memoize("kilns", "# Kilns\n\nThe kiln in the east yard is fired at 1240 degrees.")
    url = url_for(team, "Cy Young")
    done = cli("setup", "--remote", url, "--client", "claude-code", "--json").json
    assert (done["member"], done["agent"], done["sync_error"]) == ("Cy Young", "cy-young", None)
    settings = json.loads((temporary_home / ".claude/settings.json").read_text())
    command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    prompt = "At how many degrees is the east yard kiln fired?"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
    event["cwd"] = str(temporary_home)
    answer = subprocess.run(
        command, shell=True, input=json.dumps(event).encode(), capture_output=True
    )
    assert b"1240" in answer.stdout, answer.stderr
    assert url.split(":")[2].split("@")[0] not in json.dumps([done, settings])
    assert not Path(done["base"], ".git/config").stat().st_mode & 0o077


def test_a_members_replica_follows_an_erasure_and_cannot_bring_it_back(server, tmp_path):
    kb = server.kb
    kb.source.add("runbooks", owner="olga")
    kb.memoize("runbooks/deploy", "Zorblatt pays late.\n\n" + RUNBOOK)
    with KnowledgeBase.clone(url_for(server, "ann"), tmp_path / "ann") as ann:
        stale = shutil.copytree(ann.root, tmp_path / "stale")
        ann.memoize("offline", "Call Zorblatt about kilns.")
        ann.memoize("runbooks/call", "Ring Zorblatt first.")
        save(ann, "runbooks/deploy.md", on_disk(ann, "runbooks/deploy.md") + "\nThen rest.\n")
        kb.erase(text="zorblatt", yes=True)
        assert ann.sync().state == "synced"
        assert hits(kb, "kilns") == ["offline.md"]
        assert "+Then rest." in waiting(kb, "runbooks/deploy.md").diff
        assert len(kb.proposal.ls().proposals) == 1
        for root in (kb.root, ann.root):
            assert "zorblatt" not in git(root, "log", "--all", "-p").lower()
    git(stale, "pull", "--no-rebase", "--no-edit", "-s", "ours", "--allow-unrelated-histories")
    assert_refused(server, stale, "an erasure has removed")


def test_a_leaver_is_shut_out_at_once_and_keeps_their_work(server, tmp_path):
    with KnowledgeBase.clone(url_for(server, "ann"), tmp_path / "ann") as ann:
        server.kb.acting_as("agent:x", user="ann").memoize("diary", "Private.")
        gone = ok(server.http.delete("/api/people/ann", params={"delete_private": True}))
        assert gone["private"] == ["user-ann"] and not (server.kb.root / "@user-ann").exists()
        ann.memoize("late", "Too late.")
        error = refused(Code.REMOTE_AUTH, ann.sync)
        assert error.message.endswith("the token is unknown or revoked)") and "--git" in error.hint
        assert hits(ann, "late") == ["late.md"]
        assert ok(server.http.get("/api/status"))["repositories"] == []


def test_a_new_token_or_new_rights_take_effect_at_the_next_sync(server, tmp_path):
    with KnowledgeBase.clone(url_for(server, "ann"), tmp_path / "ann") as ann:
        assert ann.status().member == "ann"
        server.kb.token.revoke(server.kb.token.ls().tokens[0].name)
        ann.remote(url_for(server, "ann"))
        assert ann.memoize("public/a", "Asked.").proposal
        server.kb.config("operators", ["ann"])
        assert ann.sync().state == "synced" and ann.status().member is None
        ann.memoize("public/b", "Unasked.")
        server.kb.config("operators", unset=True)
        assert len(ann.sync().notices) == 1
        assert waiting(server.kb, "public/b.md").writer == "human:ann"


def test_a_folder_of_ones_own_can_join_as_a_members(team, tmp_path):
    with KnowledgeBase.init(tmp_path / "own") as own:
        own.memoize("brought-along", "A marmot.")
        own.memoize("public/brought-along", "For all.")
        own.remote(url_for(team, "eve"))
        settings = on_disk(team.kb, "gitmem.yaml")
        assert len(own.sync(join=True).notices) == 1
        assert hits(team.kb, "marmot") == ["brought-along.md"]
        assert on_disk(own, "gitmem.yaml") == on_disk(team.kb, "gitmem.yaml") == settings
        assert waiting(team.kb, "public/brought-along.md").writer == "human:eve"


def test_a_member_may_confirm_a_large_erasure_but_not_undo_it(server, tmp_path):
    for number in range(12):
        save(server.kb, f"customers/{number}.md", f"Customer {number}.")
    server.kb.commit()
    with KnowledgeBase.clone(url_for(server, "ann"), tmp_path / "ann") as ann:
        server.kb.erase("customers", yes=True)
        refused(Code.HELD, ann.sync)
        assert "only an operator" in refused(Code.HELD, ann.hold.restore).hint
        ann.hold.confirm()
        assert ann.head == server.kb.head and not (ann.root / "customers").exists()
