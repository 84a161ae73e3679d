"""A real server on a free loopback port.

with served(kb) as server:
    server.http.get("/api/status")              # as the operator
    server.client("agent", "ada").put("/api/pages/a", json={"text": "..."})
    page.goto(server.link)                      # signs a browser in
"""

import json
import subprocess
from contextlib import ExitStack, contextmanager

import httpx

from gitmem.server.running import serving
from tests.bases import command_line


class Server:
    def __init__(self, kb, url, token, stack):
        self.kb = kb
        self.url = url
        self.token = token
        self.link = f"{url}/?token={token}"
        self._stack = stack
        self._made = 0
        self.http = self.bearing(token)

    def new_token(self, role, name=None, users=()):
        self._made += 1
        made = self.kb.token.create(f"test-{self._made}", role, users=users, identity=name or role)
        return made.token

    def client(self, role, name=None, users=(), headers=None):
        """A client with a new token, which acts as `name`."""
        return self.bearing(self.new_token(role, name, users), headers)

    def bearing(self, token, headers=None):
        """A client that sends this token, or none."""
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        # There is no TLS here, and loading the certificates takes longer than most tests.
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False
        )
        return self._stack.enter_context(client)

    def git_url(self, token=None):
        return self.url.replace("://", f"://x:{token or self.token}@") + "/git"


@contextmanager
def served(kb, **options):
    """Serve a base from this process, with its daemon."""
    with serving(kb, "127.0.0.1", 0, **options) as running, ExitStack() as stack:
        yield Server(kb, running.url, running.token, stack)


def served_by_command(kb, *arguments, **options):
    """Run `gitmem serve` in a process of its own, which is `server.process`."""
    return _served_by(command_line("-C", kb.root), kb, arguments, **options)


def served_by_python(python, root):
    """The same, by whichever version that interpreter has. This one does not open the base."""
    return _served_by([python, "-P", "-m", "gitmem", "-C", str(root)], None, ())


@contextmanager
def _served_by(command, kb, arguments, log=subprocess.DEVNULL, **options):
    line = [*command, "serve", "--port", "0", "--json", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=log, **options) as process:
        try:
            started = json.loads(process.stdout.readline())
            assert "url" in started, started
            with ExitStack() as stack:
                server = Server(kb, started["url"], started["token"], stack)
                server.process = process
                yield server
        finally:
            process.terminate()


def ok(reply, status=200):
    """The JSON of a reply that must have this status."""
    assert reply.status_code == status, reply.text
    return reply.json()


def failure(reply, status, code):
    """The JSON of a reply that must be this error."""
    body = ok(reply, status)
    assert body["code"] == code, body
    assert isinstance(body["error"], str) and body["error"]
    assert isinstance(body["hint"], str)
    return body
