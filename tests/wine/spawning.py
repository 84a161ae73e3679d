"""`faults.start_child` where there is no `fork`: the function is sent to a new Python."""

import io
import pickle
import subprocess
import sys

import cloudpickle

from gitmem import KnowledgeBase
from tests.guarantees import faults


def _open(root):
    return KnowledgeBase.open(root)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value):
        if isinstance(value, KnowledgeBase):
            return _open, (value.root,)
        return super().reducer_override(value)


def start_child(function):
    sent = io.BytesIO()
    _Pickler(sent).dump(function)
    child = subprocess.Popen(
        [sys.executable, "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    with child.stdin:
        child.stdin.write(sent.getvalue())
    assert child.stdout.read(1) == b"!", "the child did not start"

    def wait():
        with child:
            data = child.stdout.read()
        if child.returncode == faults.SIGKILL:
            return faults.KILLED
        result, fault = pickle.loads(data)
        assert not fault, fault
        return result

    return child.pid, wait


if __name__ == "__main__":
    import os

    received = pickle.load(sys.stdin.buffer)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    replies.write(b"!")
    replies.flush()
    pickle.dump(faults.outcome_of(received), replies)
    replies.flush()
    os._exit(0)
