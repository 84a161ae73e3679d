import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.serving import ok, served_by_command

MIB = 1024 * 1024


def memory(process, kind):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{kind}:\s+(\d+) kB", status)[1]) // 1024


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_refused_bodies_are_bounded_while_they_arrive_and_then_let_go(kb):
    with served_by_command(kb) as server, ThreadPoolExecutor(24) as pool:
        ok(server.http.put("/api/pages/small", json={"text": "Text."}))
        before = memory(server.process, "VmRSS")
        body = b'{"text": "%s"}' % (b"word " * 3 * MIB)
        replies = pool.map(lambda n: server.http.put(f"/api/pages/{n}", content=body), range(48))
        assert {reply.status_code for reply in replies} == {413}
        assert memory(server.process, "VmHWM") - before < 500
        assert memory(server.process, "VmRSS") - before < 150
