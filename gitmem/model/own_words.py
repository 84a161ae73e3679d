"""The sentences of a prompt that its author surely says themselves.

Nothing marks a paste, so this errs towards leaving text out. Recall reads a prompt more freely,
as a wrong guess there stores nothing.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from gitmem.model.private_text import without_private
from gitmem.model.text import unix_lines

_READ_CHARS = 100_000
_LONGEST_LINE = 1200
_MOST_LINES = 6
_MOST_LISTED = 10
_HIDDEN = "\x00"

_FENCE = re.compile(r"\s*(`{3,}|~{3,}|\"{3}|'{3})")
_OPENING_TAG = re.compile(r"\s*<([A-Za-z][\w:-]{0,60})(?:\s[^<>]{0,500})?>")
_BULLET = re.compile(r"\s*(?:[-*•]|\d\d?[.)])\s+")
_MACHINE = re.compile(
    r"\s{2}|\t|\s*(?:[\[{}<>$#@+/|*=%;•⎿│-]|\d|\S+:\d+|(?:E|[A-Z]{3,9}|npm \w+|at \S+) {2}"
    r"|(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|ERR|FATAL|FAILED|PASSED|Traceback)\b"
    r"|(?i:[\w.]{0,60}(?:error|exception|warning)|fatal|panic|hint|help|remote|tip|usage)[:\[])"
)
# What people seldom type, and pages are full of.
_MARKUP = re.compile(r"\{\{|\]\(|\*\*|</(?:kbd|code|a|em|strong)>")
_WORD = re.compile(r"[(\"'“‘]?[^\W\d_]++(?>['’/-][^\W_]++)*+[)\"'”’]?[.,;:!?]*+")
_QUOTED = re.compile(
    r"`[^`]*+`?|\"[^\"]*+\"?|“[^”]*+”?|«[^»]*+»?|„[^“”]*+[“”]?"
    r"|(?<!\w)['‘](?>[^'’]|(?<=\w)['’](?=\w))*+['’]?"
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?]+[)]?\s+")
# After these, the rest of a prompt is somebody else's.
_REPORTS = re.compile(
    r"\b(?:says?|said|saying|wrote|writes|reads|prints|printed|states|replied|told|tells|quote"
    r"|according to|here(?:['’]s| is| are)|the following|below|pasted?|pasting|as follows"
    r"|(?:output|log|logs|message|error|e-?mail|comment|review|text|ticket|issue|prompt)\s*:)",
    re.IGNORECASE,
)
# With these, even what stands before them may be the text that is meant.
_ASKS_ABOUT_TEXT = re.compile(
    r"(?:^|[.!?,]\s+|\byou\s+|\bplease\s+)(?:translate|summari[sz]e|proofread|rephrase|reword)\b"
    r"|\bwhat (?:does|do) (?:this|that|it|these|they) mean\b|\bthe above\b|\^"
    r"|\b(?:this|that|these|those) (?:sentence|text|paragraph|quote|wording|advice|guideline"
    r"|message|e-?mail|output|log|line|warning|hint|comment|snippet|passage|excerpt)s?\b"
    r"|\b(?:that|this)(?:['’]s| is| was| came| comes) (?:from|what)\b",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Sentence:
    text: str
    plain: str
    """As long as `text`, with each quotation and piece of code blanked out by `_`."""
    listed: tuple[str, ...] = ()
    """The items of a list that follows, if it ends in a colon."""


def own_sentences(prompt: str) -> list[Sentence]:
    """In order. One that has a private part is left out whole, as the rest could mislead."""
    if len(prompt) > _READ_CHARS:
        prompt = prompt[:_READ_CHARS].rpartition("\n")[0] + "\n> cut"
    lines = unix_lines(without_private(prompt, _HIDDEN)).lstrip("\ufeff\n").split("\n")
    lines = _outside_blocks(lines)
    if _ASKS_ABOUT_TEXT.search("\n".join(map(_blanked, lines))):
        return []
    found = []
    for line, listed in _typed(lines):
        sentences = _sentences(line)
        for sentence in sentences:
            is_last = sentence is sentences[-1]
            found.append(Sentence(sentence.text, sentence.plain, listed if is_last else ()))
            if _REPORTS.search(sentence.plain):
                return _without_hidden(found)
    return _without_hidden(found)


def _without_hidden(sentences: list[Sentence]) -> list[Sentence]:
    return [one for one in sentences if _HIDDEN not in one.text + "".join(one.listed)]


def _outside_blocks(lines: list[str]) -> list[str]:
    """Without fenced code and tagged text. Those have an end, after which the author goes on."""
    kept: list[str] = []
    closing = ""
    for line in lines:
        if closing:
            is_closed = closing in line if closing[0] == "<" else line.strip() == closing
            closing = "" if is_closed else closing
            continue
        if fence := _FENCE.match(line):
            closing = "" if fence[1] in line[fence.end() :] else fence[1]
        elif tag := _OPENING_TAG.match(line):
            closing = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>"
        else:
            kept.append(line)
            continue
        # The line that led into the block has had its say.
        while kept and not kept[-1].strip():
            kept.pop()
        if kept and kept[-1].rstrip().endswith(":"):
            kept.pop()
        kept.append("")
    return kept


def _typed(lines: list[str]) -> list[tuple[str, tuple[str, ...]]]:
    """The lines before the first sign of a paste, each with the list that it opens."""
    prose: list[str] = []
    listed: tuple[str, ...] = ()
    rest: list[str] = []
    for number, line in enumerate(lines):
        if line.strip() and not _is_prose(line):
            rest = lines[number:]
            break
        prose.append(line.strip())
        if line.rstrip().endswith(":"):
            listed = _list_at(lines[number + 1 :])
            break
    paragraphs = [part.split("\n") for part in "\n".join(prose).split("\n\n") if part.strip()]
    if sum(map(len, paragraphs)) > _MOST_LINES:
        return []
    if rest and paragraphs:
        # A log often opens with a few lines of prose. Only the first line is surely not of it.
        paragraphs = [paragraphs[0][:1]]
    typed = [line for paragraph in paragraphs for line in _unwrapped(paragraph)]
    return [(line, listed if line.endswith(":") else ()) for line in typed]


def _unwrapped(lines: list[str]) -> list[str]:
    """A line that stops in mid-sentence, or inside a quotation, goes on in the next."""
    joined: list[str] = []
    for line in filter(None, lines):
        if joined and _runs_on(joined[-1], line):
            joined[-1] += " " + line
        else:
            joined.append(line)
    return joined


def _runs_on(line: str, following: str) -> bool:
    if line.count('"') % 2 or line.count("“") > line.count("”"):
        return True
    is_unfinished = not line.endswith((".", "!", "?"))
    is_new = re.match(r"[A-Z]|always|never|remember|from now|also|and (?:always|never)", following)
    return is_unfinished and not is_new


def _list_at(lines: list[str]) -> tuple[str, ...]:
    """The items, if these lines are a short list and nothing else, or one line of prose."""
    items = [line for line in lines if line.strip()]
    if len(items) == 1 and _is_prose(items[0]):
        return (items[0].strip(),)
    if len(items) > _MOST_LISTED or not all(map(_BULLET.match, items)):
        return ()
    return tuple(_BULLET.sub("", item, count=1).strip() for item in items)


def _is_prose(line: str) -> bool:
    if len(line) > _LONGEST_LINE or _MACHINE.match(line) or _MARKUP.search(line):
        return False
    words = _QUOTED.sub("quoted", line).replace(_HIDDEN, "hidden").split()
    return 2 * sum(_WORD.fullmatch(word) is not None for word in words) >= len(words)


def _blanked(line: str) -> str:
    return _QUOTED.sub(lambda found: "_" * len(found[0]), line)


def _sentences(line: str) -> list[Sentence]:
    plain = _blanked(line)
    ends = [found.end() for found in _SENTENCE_END.finditer(plain)]
    spans = zip([0, *ends], [*ends, len(line)], strict=True)
    return [Sentence(line[a:b].rstrip(), plain[a:b].rstrip()) for a, b in spans if a < b]
