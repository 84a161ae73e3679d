"""G14: a conversation gets nothing of another project or person, and no unchanged page twice."""

import itertools
import random
import re

from gitmem.internal import Internal
from gitmem.model import events

PROJECTS = ("acme/atlas", "acme/birch", None)
PEOPLE = ("uma", "vic", None)
SUBJECTS = ("zeppelin", "quokka", "marzipan", "obelisk")


def test_random_conversations_get_only_their_own_and_nothing_twice(kb):
    """Every write carries a token, by which any of its text is known wherever it turns up."""
    chance = random.Random(14)
    owners = {}
    heard = {}
    numbers = itertools.count()

    def write(project, person):
        agent = kb.acting_as("agent:ada", user=person, project=project)
        subject = chance.choice(SUBJECTS)
        token = f"tok{next(numbers)}x"
        owners[token] = (project, person)
        text = f"The {subject} gearbox needs {token}."
        way = chance.choice(["page", "page", "note", "fact", "pin"])
        if way == "note":
            agent.note(text, title=f"{subject} gearbox")
            kb.consolidate(force=True)
        elif way == "fact":
            agent.fact.set("parts", f"{subject} gearbox", "needs", token)
        elif way == "pin" and person and not project:
            kb.acting_as(f"human:{person}", user=person).pinned.add(token.upper()[:-1], text)
        else:
            agent.memoize(subject, f"# {subject} gearbox\n\n{text}\n", replace=True)

    def speak(project, person):
        kind = chance.choice([events.PROMPT] * 8 + [events.START, events.RESTART])
        prompt = f"What does the {chance.choice(SUBJECTS)} gearbox need?"
        prompt = prompt if kind == events.PROMPT else ""
        # One id for all people, as a caller may choose any.
        event = events.Event(
            kind, f"in {project}", prompt=prompt, project=project, actor="agent:ada", user=person
        )
        if kind == events.RESTART:
            heard.pop((project, person), None)
        known = heard.setdefault((project, person), set())
        context = Internal(kb).answer(event).context
        for token in re.findall(r"tok\d+x", context):
            assert owners[token][0] in (project, None) and owners[token][1] in (person, None)
        for given in kb.acting_as(None, user=person).told(limit=1).runs[0].given:
            if given.version:
                assert (given.path, given.version) not in known
                known.add((given.path, given.version))
        return len(re.findall(r"tok\d+x", context))

    tokens = 0
    for _ in range(20):
        write(chance.choice(PROJECTS), chance.choice(PEOPLE))
        tokens += sum(speak(chance.choice(PROJECTS), chance.choice(PEOPLE)) for _ in range(6))
    assert tokens > 20
