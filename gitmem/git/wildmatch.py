"""Git's glob patterns, as regular expressions over bytes that cannot backtrack for long."""

from __future__ import annotations

import re

NEVER = b"(?!)"
_STAR = b"*"
_TOKEN = re.compile(rb"\*+|\\.|\[[!^]?+\]?+(?>\[:[^\]]*?:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(rb"\[:([^\]]*?):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    b"alnum": b"0-9A-Za-z",
    b"alpha": b"A-Za-z",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": b"0-9",
    b"graph": b"!-~",
    b"lower": b"a-z",
    b"print": b" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": rb" \t\n\r",
    b"upper": b"A-Z",
    b"xdigit": b"0-9A-Fa-f",
}


def translate(pattern: bytes) -> bytes:
    """A regular expression, without groups, for the whole paths that `pattern` matches."""
    names: list[list[bytes]] = [[]]
    for token in _TOKEN.findall(pattern):
        if token in (b"/", b"\\/"):
            names.append([])
        else:
            names[-1].append(token)

    # The stretches of plain names between one `**` and the next.
    stretches = [b""]
    for tokens in names:
        if _crosses_folders(tokens):
            stretches.append(b"")
        else:
            stretches[-1] += _name(tokens) + b"/"
    last = b".*" if _crosses_folders(names[-1]) else stretches[-1].removesuffix(b"/")
    if len(stretches) == 1:
        return last
    middle = b"".join(b"(?>(?:[^/]*+/)*?%s)" % stretch for stretch in stretches[1:-1])
    return stretches[0] + middle + b"(?:[^/]*+/)*" + last


def _crosses_folders(tokens: list[bytes]) -> bool:
    return len(tokens) == 1 and tokens[0].startswith(b"**")


def _name(tokens: list[bytes]) -> bytes:
    pieces = [b""]
    for token in tokens:
        if token.startswith(_STAR):
            pieces.append(b"")
        else:
            pieces[-1] += _character(token)
    if len(pieces) == 1:
        return pieces[0]
    # The earliest place for each inner piece is as good as any other, so it is never given up.
    middle = b"".join(b"(?>[^/]*?%s)" % piece for piece in pieces[1:-1])
    return pieces[0] + middle + b"[^/]*" + pieces[-1]


def _character(token: bytes) -> bytes:
    if token == b"?":
        return b"[^/]"
    if token in (b"[", b"\\"):
        return NEVER
    return _bracket(token[1:-1]) if token.startswith(b"[") else re.escape(token[-1:])


def _bracket(inside: bytes) -> bytes:
    negated = inside.startswith((b"!", b"^"))
    members = b""
    for match in _MEMBER.finditer(inside, int(negated)):
        name, low, high = match.groups()
        if name is None:
            members += rb"\x%02x-\x%02x" % (low[-1], max(low[-1], (high or low)[-1]))
        elif name in _CLASSES:
            members += _CLASSES[name]
        else:
            return NEVER
    return b"(?!/)[%s%s]" % (b"^" if negated else b"", members)
