from tests.serving import failure, ok


def test_remember_and_forget(shared):
    ada = shared.client("agent", "ada")

    def remember(text, **more):
        return ada.post("/api/remember", json={"text": text, "project": "acme/atlas", **more})

    first = ok(remember("Staging listens on port 8443."))
    assert first["changed"] and first["path"].startswith("memory/projects/acme/atlas/")
    [similar] = ok(remember("Staging listens on port 9443."))["similar"]
    assert similar["path"] == first["path"] and similar["title"] and similar["date"]
    assert len(ok(ada.post("/api/forget", json={"text": "staging port"}))["matches"]) == 2
    assert ok(ada.post("/api/forget", json={"path": first["path"]}))["changed"]
    failure(remember("Staging listens on port 8443."), 403, "forbidden")
    failure(remember("Be brief", rule=True, agent="bo"), 403, "forbidden")
    failure(ada.post("/api/forget", json={}), 400, "invalid_argument")
    failure(shared.client("guest").post("/api/remember", json={"text": "x"}), 403, "forbidden")


def test_review_is_for_people_and_settles_only_what_was_shown(server):
    ada = server.client("agent", "ada")
    operator = server.client("operator")
    for limit in (3, 5):
        body = {"text": f"The retry limit is {limit}", "project": "atlas", "cites": ["src/a.py"]}
        ok(ada.post("/api/remember", json=body))
    failure(ada.get("/api/review"), 403, "forbidden")
    [item] = ok(operator.get("/api/review"))["items"]
    way = item["ways"][0]
    body = {"id": item["id"], "action": way["action"], "versions": way["versions"]}
    assert ok(operator.post("/api/review", json=body))["path"].count("limit-is-3")
    failure(operator.post("/api/review", json=body), 409, "version_mismatch")


def test_a_correction_needs_a_person_and_the_version_that_was_listed(server):
    ada, operator = server.client("agent", "ada"), server.http
    ok(ada.post("/api/remember", json={"text": "The slip ices over.", "project": "acme/slip"}))
    [item] = ok(operator.get("/api/learned", params={"project": "acme/slip"}))["items"]
    body = {"path": item["path"], "if_version": item["version"]}
    failure(ada.post("/api/learned/forget", json=body), 403, "forbidden")
    unversioned = operator.post("/api/learned/forget", json={"path": item["path"]})
    failure(unversioned, 400, "invalid_argument")
    ok(operator.post("/api/learned/replace", json={**body, "text": "The slip is heated."}))
    failure(operator.post("/api/learned/edit", json={**body, "text": "x"}), 409, "version_mismatch")
