"""What the server's two pages say is so."""

import re
import shutil
import subprocess

from gitmem import KnowledgeBase
from gitmem.features.tokens import find_token
from tests.bases import hits
from tests.programs import require
from tests.server.route_list import PAGE, current_page

SERVER_PAGE = PAGE.with_name("server.md")


def test_the_list_of_routes_is_current():
    assert PAGE.read_text() == current_page(), "run: python -m tests.server.route_list"


def test_every_metric_is_listed(shared):
    shared.http.get("/healthz")
    served = set(re.findall(r"# TYPE (gitmem_\w+)", shared.http.get("/metrics").text))
    listed = set(re.findall(r"`(gitmem_\w+)", SERVER_PAGE.read_text()))
    assert listed == {name for name in served if not name.endswith("_created")}


def test_the_recipe_for_restoring_from_remotes_works(kb, tmp_path, cli):
    require("git")
    backup, restored = tmp_path / "backup", tmp_path / "restored"
    for name in ("shared.git", "user-ann.git"):
        subprocess.run(["git", "init", "-q", "--bare", backup / name], check=True)
    kb.acting_as("agent:ada", user="ann").memoize("likes", "Green tea.")
    waiting = kb.acting_as("agent:ada").memoize("oncall", "Page us.", source="shared").proposal
    secret = kb.token.create("ada", "agent").token
    kb.remote(backup / "shared.git")
    kb.source.remote("user-ann", str(backup / "user-ann.git"))
    kb.sync()
    shutil.copy(kb.root / ".git/gitmem-local/tokens.json", backup)
    script = re.search(r"Remotes can.*?```sh\n(.*?)```", SERVER_PAGE.read_text(), re.DOTALL)[1]
    script = script.replace("/backup", str(backup)).replace("/srv/memory", str(restored))
    for program, *args in map(str.split, script.splitlines()):
        if program == "gitmem":
            assert cli(*args).code == 0
        else:
            subprocess.run([program, *args], check=True)
    with KnowledgeBase.open(restored) as base:
        assert find_token(base._session, secret).actor == "agent:ada"
        assert hits(base.acting_as("human:ann", user="ann"), "tea") == ["@user-ann/likes.md"]
        assert base.proposal.approve(waiting).changed
