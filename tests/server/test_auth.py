"""Who gets in, on every route."""

import re
import stat

import pytest

from gitmem import Code
from gitmem.features.tokens import find_token
from gitmem.server.app import OPERATIONS
from tests.bases import refused
from tests.serving import failure, ok, served

ROLES = ("operator", "member", "agent", "guest")
GUARDED = [each for each in OPERATIONS if each.path != "/healthz"]
# Written out, so that a route's own declaration is not what it is checked against.
OPERATORS_ONLY = re.compile(
    r"/api/(tokens|people|settings|holds|secrets|doctor|check|reindex|activity|jobs|context-runs"
    r"|consolidate|sweep|knowledge/sweep|lessons/fold|journal/rollup|inbox/\w[\w-]*)(/.*)?"
)


def call(client, operation):
    path = re.sub(r"\{[^}]+\}", "absent.md", operation.path)
    # No route takes this for a body, so a caller who is let in changes nothing.
    return client.request(operation.method, path, content=b"[]")


def test_every_route_refuses_a_missing_wrong_or_revoked_token(shared):
    revoked = shared.new_token("operator")
    shared.kb.token.revoke(revoked)
    for client in map(shared.bearing, (None, "gitmem_wrong", revoked)):
        replies = [call(client, operation) for operation in GUARDED]
        replies += [client.post("/mcp"), client.get("/openapi.json"), client.get("/api/absent")]
        replies += [client.get("/openapi.json%0A"), client.get("/metrics%0A")]
        for reply in replies:
            failure(reply, 401, "unauthorized")
            assert reply.headers["www-authenticate"]
        assert ok(client.get("/healthz")) == {"ok": True}
        assert client.head("/healthz").status_code == 200


@pytest.mark.parametrize("role", ROLES)
def test_every_route_refuses_exactly_the_roles_that_may_not_use_it(shared, role):
    client = shared.client(role)
    for operation in GUARDED:
        reply = call(client, operation)
        is_refused = reply.status_code == 403 and "may not use this route" in reply.text
        assert is_refused == (role not in operation.who), (operation.path, reply.text)
        assert reply.status_code < 500, (operation.path, reply.text)
        if role != "operator" and OPERATORS_ONLY.fullmatch(operation.path):
            assert is_refused, operation.path
        if role != "operator" and operation.path.startswith("/git/"):
            assert reply.status_code == 403, operation.path
        if role == "guest" and operation.pool == "write":
            assert is_refused, operation.path


def test_the_document_lists_no_route_that_the_walk_misses(shared):
    paths = ok(shared.http.get("/openapi.json"))["paths"]
    documented = {(method.upper(), path) for path in paths for method in paths[path]}
    assert documented == {(each.method, each.pattern) for each in OPERATIONS}


def test_no_reading_route_shows_a_caller_what_is_hidden_from_it(server):
    kb = server.kb
    kb.memoize("public/fares.md", "Fares are zebra cheap.")
    kb.acting_as("agent:bo").memoize("plan", "zebra HIDDEN-BO", title="HIDDEN-BO")
    private = kb.acting_as("agent:bo", user="ann")
    private.memoize("diary", "zebra HIDDEN-ANN", title="HIDDEN-ANN")
    private.fact.set("zebra", "ann", "likes", "HIDDEN-ANN")
    private.note("zebra HIDDEN-ANN")
    private.append("memory/2026-01-01", "zebra HIDDEN-ANN")
    for path in ("MEMORY.md", "notes.md", "memory/a.md", "knowledge/reviews/a.md"):
        kb.memoize(path, "zebra HIDDEN-SHARED")
    kb.pinned.add("Zebra", "HIDDEN-SHARED")
    hidden = {"guest": "HIDDEN", "agent": "HIDDEN-(BO|ANN)", "member": "HIDDEN-(BO|ANN)"}
    pages = ("agents/bo/plan", "@user-ann/diary", "memory/a.md", "a.md")
    for role, pattern in (hidden | {"operator": "HIDDEN-ANN"}).items():
        client = server.client(role)
        for operation in (each for each in OPERATIONS if each.method == "GET"):
            template = operation.path.replace("{category}", "reviews")
            for path in {re.sub(r"\{[^}]+\}", page, template) for page in pages}:
                reply = client.get(path, params={"q": "zebra"} if "search" in path else {})
                assert not re.search(pattern, reply.text), (role, path)


@pytest.mark.parametrize(
    ("role", "actor", "source"),
    [
        ("operator", "human:ada", "shared"),
        ("member", "human:ada", "shared"),
        ("agent", "agent:ada", "agent-ada"),
        ("guest", "guest", "shared"),
    ],
)
def test_a_token_names_its_caller(shared, role, actor, source):
    me = ok(shared.client(role, "ada").get("/api/me"))
    assert (me["role"], me["actor"], me["default_source"]) == (role, actor, source)


def test_a_token_acts_only_for_its_users(shared):
    agent = shared.client("agent", "ada", users=["ann", "zoë"])
    for user in ("ann", "zoë"):
        header = {"X-Gitmem-User": user.encode()}
        written = ok(agent.put("/api/pages/likes", json={"text": "Tea."}, headers=header))
        assert written["path"] == f"@user-{user}/likes.md"
    failure(agent.get("/api/pages/@user-ann/likes"), 404, "not_found")
    others = (agent, shared.client("agent"), shared.client("member"), shared.client("guest"))
    for client in (*others, shared.http):
        failure(client.get("/api/me", headers={"X-Gitmem-User": "bob"}), 403, "forbidden")
    anyone = shared.client("agent", users=["*"])
    assert ok(anyone.get("/api/me", headers={"X-Gitmem-User": "bob"}))["user"] == "bob"
    failure(anyone.get("/api/me", headers={"X-Gitmem-User": "../x"}), 400, "invalid_argument")


def test_an_approval_opens_the_source_to_that_thread_alone(shared):
    agent = shared.client("agent", "ada")

    def write(name, thread):
        body = {"path": name, "text": "Text.", "source": "shared"}
        return agent.post("/api/pages", json=body, headers={"X-Gitmem-Thread": thread})

    ok(shared.http.post(f"/api/proposals/{ok(write('one', 't1'), 202)['proposal']}/approve"))
    assert ok(write("two", "t1"))["changed"]
    assert not ok(write("three", "t2"), 202)["changed"]


def test_a_token_counts_only_as_a_bearer_outside_git(shared):
    nobody = shared.bearing(None)
    failure(nobody.get("/api/me", auth=("x", shared.token)), 401, "unauthorized")
    failure(nobody.get("/api/me", params={"token": shared.token}), 401, "unauthorized")
    for header in ("Basic !!!", "Basic", "Bearer", b"Bearer \xff", b"Basic \xff"):
        reply = nobody.get("/git/info/refs", headers={"Authorization": header})
        failure(reply, 401, "unauthorized")


def test_with_no_auth_the_caller_is_the_operator_unless_a_token_says_otherwise(kb):
    with served(kb, auth=False) as server:
        me = ok(server.http.get("/api/me"))
        assert (me["role"], me["auth"], server.token) == ("operator", False, None)
        assert ok(server.client("agent", "ada").get("/api/me"))["actor"] == "agent:ada"
        foreign = {"Origin": "https://elsewhere.example"}
        failure(server.http.post("/api/commit", headers=foreign), 403, "forbidden")


def test_tokens_are_kept_hashed_private_and_out_of_the_cache(kb):
    secret = kb.token.create("ada", "agent").token
    file = kb.root / ".git/gitmem-local/tokens.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any(secret.encode() in f.read_bytes() for f in kb.root.rglob("*") if f.is_file())
    assert find_token(kb._session, secret).actor == "agent:ada"
    file.write_text("{broken")
    assert "tokens.json" in refused(Code.IO_ERROR, find_token, kb._session, secret).hint


def test_bad_tokens_are_not_made(kb):
    kb.token.create("ada", "agent")
    refused(Code.ALREADY_EXISTS, kb.token.create, "ada", "operator")
    refused(Code.INVALID_ARGUMENT, kb.token.create, "../x", "agent")
    refused(Code.INVALID_ARGUMENT, kb.token.create, "x", "root")
    refused(Code.INVALID_ARGUMENT, kb.token.create, "x", "member", users=["ann"])
    refused(Code.NOT_FOUND, kb.token.revoke, "x")
    refused(Code.FORBIDDEN, kb.acting_as("agent:ada").token.create, "x", "operator")
    assert [token.name for token in kb.token.ls().tokens] == ["ada"]


def test_a_token_cannot_be_written_into_a_page(shared):
    reply = shared.http.put("/api/pages/leak", json={"text": f"Mine is {shared.token}."})
    failure(reply, 400, "secret_detected")
    assert shared.token not in reply.text
