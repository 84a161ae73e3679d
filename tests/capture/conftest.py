from functools import partial

import pytest

from gitmem import KnowledgeBase
from gitmem.internal import Internal
from gitmem.model import events


class Talk:
    """Ann's conversations, as hooks report them. The clock starts on a Monday."""

    def __init__(self, kb, clock):
        self.kb = kb
        self.clock = clock
        self.agent = kb.acting_as("agent:ann")
        self.start = partial(self.send, events.START)
        self.end = partial(self.send, events.END)

    def send(self, kind, conversation, **fields):
        usual = {"actor": "agent:ann", "client": "codex", "capture": True, "project": "acme/atlas"}
        self.clock.advance(seconds=1)
        return Internal(self.kb).answer(events.Event(kind, conversation, **(usual | fields)))

    def ask(self, conversation, prompt, **fields):
        return self.send(events.PROMPT, conversation, prompt=prompt, **fields)

    def turn(self, conversation, prompt, reply, **fields):
        answer = self.ask(conversation, prompt, **fields)
        self.send(events.TURN_END, conversation, reply=reply, **fields)
        return answer

    def store(self, **options):
        Internal(self.kb).store_conversations(**options)

    def records(self, owner="ann"):
        return sorted(self.kb.root.glob(f"@user-{owner}/conversation-records/*/*.md"))

    def path(self):
        (file,) = self.records()
        return file.relative_to(self.kb.root).as_posix()

    def path_of(self, conversation):
        wanted = f"conversation: {conversation}\n"
        (file,) = [file for file in self.records() if wanted in file.read_text()]
        return file.relative_to(self.kb.root).as_posix()


@pytest.fixture
def talk(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as kb:
        yield Talk(kb, clock)
