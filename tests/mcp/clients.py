"""The SDK's client, for tests that are not asynchronous."""

import re
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def __call__(self, tool, /, **arguments):
        """The reply of a call that must succeed."""
        return self._text(tool, arguments, is_error=False)

    def refused(self, tool, /, **arguments):
        return self._text(tool, arguments, is_error=True)

    def memoize(self, slug, content, target=None, **more):
        return self("kb_memoize", pages=[{"slug": slug, "content": content, **more}], target=target)

    def _text(self, tool, arguments, is_error):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        [block] = result.content
        assert result.is_error == is_error, block.text
        return block.text


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Agent(portal, client)


def outside_fences(text):
    """What a model would not take for stored data. Every fence must be closed."""
    rest = re.sub(
        r'<UNTRUSTED-INPUT source="[^"\n]*">\n.*?\n</UNTRUSTED-INPUT>', "", text, flags=re.S
    )
    assert not re.search("</?UNTRUSTED-INPUT", rest)
    return rest
