"""The OpenAPI document, and generated requests against it."""

import json
from pathlib import Path

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.specs.openapi.checks import response_schema_conformance

from gitmem import KnowledgeBase
from tests.programs import LONG
from tests.serving import ok, served

SAMPLE = Path(__file__).parents[2] / "sample-kb"
ERRORS = (400, 401, 403, 404, 409, 413, 503)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "kb"
    with KnowledgeBase.init(folder, from_=SAMPLE) as kb, served(kb) as server:
        yield server


@pytest.fixture(scope="module")
def document(sample):
    return ok(sample.http.get("/openapi.json"))


def operations(document):
    return [result.ok() for result in schemathesis.openapi.from_dict(document).get_all_operations()]


def test_the_document_is_valid_and_describes_every_reply(document):
    schemathesis.openapi.from_dict(document).validate()
    assert '"422"' not in json.dumps(document)
    assert not [name for name in document["components"]["schemas"] if "__" in name]
    for path, methods in document["paths"].items():
        for operation in methods.values():
            reply = operation["responses"][min(operation["responses"])]
            assert operation["summary"], path
            assert all(kind["schema"] for kind in reply["content"].values()), path


def test_real_replies_match_their_models(sample, document):
    sample.kb.acting_as("agent:ada").memoize("public/new", "Proposed.")
    given = {"path": "runbooks/deploy", "name": "behavior.md", "key": "sync.interval"}
    given |= {"dir": "runbooks", "category": "agents", "file": "ada.md", "q": "deploy"}
    for operation in operations(document):
        if operation.method == "get" and not operation.path.startswith("/git"):
            case = operation.Case(
                path_parameters={p.name: given[p.name] for p in operation.path_parameters},
                query={"q": "deploy"} if "search" in operation.path else {},
            )
            reply = send(sample, sample.token, case)
            assert reply.status_code == 200, (operation.path, reply.text)


def send(server, token, case):
    reply = case.call(base_url=server.url, headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code < 300 or reply.status_code in ERRORS, reply.text
    case.validate_response(reply, checks=[response_schema_conformance])
    return reply


@pytest.mark.parametrize("role", ["operator", "agent"] if LONG else ["operator"])
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode)[: 2 if LONG else 1])
def test_generated_requests_give_no_500(sample, document, role, mode):
    token = sample.token if role == "operator" else sample.new_token(role)
    for operation in operations(document):
        if mode.is_negative and not (operation.body or operation.query):
            continue

        @settings(max_examples=50 if LONG else 3, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def check(case):
            send(sample, token, case)

        check()
