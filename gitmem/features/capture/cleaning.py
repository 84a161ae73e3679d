"""Taking out of a conversation's text what must not be kept. A hook imports this."""

from __future__ import annotations

import re

from gitmem.checks.secrets import redact
from gitmem.model.private_text import without_private

# Nobody chose to store this text, so a guess is enough here, where it would not refuse a page.
_NAMED_SECRET = re.compile(
    r"(?i)((?:passw(?:or)?d|passphrase|secret(?:[_ -]?key)?|api[_ -]?key|token)[\"']?"
    r"(?:[ \t]{0,3}[=:][ \t]{0,3}| is )[\"'`]?)"
    r"(?![$<{\[]|os\.|process\.)(?=[^\s\"'`]{0,100}[\d!@#%])[^\s\"'`()]{6,}+(?!\()"
)


def cleaned(text: str) -> str:
    """Without private parts and secrets. Cut it afterwards: half a secret is not recognised."""
    return _NAMED_SECRET.sub(r"\1[REDACTED]", redact(without_private(text)))
