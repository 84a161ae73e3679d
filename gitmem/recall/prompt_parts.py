"""Telling what a person typed in a prompt from the logs and code that they pasted into it."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

# Of a longer prompt the start and the end are read, as that is where people put their question.
_READ_CHARS = 24_000
# Between them, only the lines that report trouble are.
_SCANNED_CHARS = 500_000
_TYPED_CHARS = 4_000
_ASK_CHARS = 700
_PASTED_CHARS = 4_000
_LINE_CHARS = 400
_MOST_SENTENCES = 6
_LEAST_PASTED_LINES = 3

_FENCE = re.compile(r"\s*(?:```|~~~)")
_CODE_SPAN = re.compile(r"`[^`]{1,200}`")
_PLAIN_WORD = re.compile(r"[(\"'“¿¡]?[^\W\d_]++(?>['’-][^\W\d_]++)*+[)\"'”]?[.,;:!?]*+")
_UNSPACED_PROSE = re.compile("[\u0e00-\u0eff\u3040-\u9fff]{4}")
_MACHINE_START = re.compile(
    r"\t| {2}(?! *[-*] )|[\[{}<$#@+/|]|\d[\d:./T-]{4}|[A-Z][a-z]{2} +\d+ \d\d:"
    r"|(?:E|TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAILED|PASSED|Traceback)\b"
    r"|Exception in |[\w.]*(?:Error|Exception|Warning)\b:"
    r"|(?:error|warning|fatal|panic|hint|note)[:\[]"
    r"|npm (?:ERR|WARN|error|warn)|(?:def|class|import|from|const|func|fn|package) [^?]*$"
)
_TROUBLE = re.compile(
    r"err(?:or|!|no)|exception|fail|fatal|panic|denied|refused|cannot|can't|unable|not found"
    r"|no such|timed out|invalid|missing|killed|abort|segfault|warn"
)
_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s+|(?<=[。！？])|\n")
# What was typed on the same line as the start or the end of a paste.
_LEAD_IN = re.compile(r"^(?>[\w'’,-]++ ){2,}+[\w'’-]++[:?.]")
_LAST_QUESTION = re.compile(r"(?<!\S)(?>[^\W\d_][\w'’,-]*+ ){2,}+[\w'’-]++\?$")
_NUMBER = re.compile(r"\b[0-9a-f]{7,}\b|\d+")


@dataclass(frozen=True)
class Prompt:
    typed: str
    errors: list[str]
    """The pasted lines that report trouble, last first."""
    pasted: list[str]
    """The other pasted lines, last first."""

    @property
    def asks(self) -> list[str]:
        """Each text that may be what the prompt is about: all that was typed, or one sentence."""
        sentences = list(filter(None, map(str.strip, _SENTENCE_END.split(self.typed))))
        half = _MOST_SENTENCES // 2
        questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
        likeliest = dict.fromkeys([*questions[-half:], *sentences[-half:], *sentences[:half]])
        asks = [self.typed, *list(likeliest)[:_MOST_SENTENCES]]
        return list(dict.fromkeys(_ends(ask, _ASK_CHARS) for ask in asks))


def read_prompt(text: str) -> Prompt:
    """Each part is bounded, so the work that follows does not grow with the prompt."""
    typed, pasted = _split(_lines(_ends(text, _READ_CHARS)))
    middle = _ends(text, _SCANNED_CHARS)[_READ_CHARS // 2 : -_READ_CHARS // 2]
    pasted[:0] = filter(_is_trouble, _lines(middle))
    # Lines that differ only in their numbers say the same.
    shortened = (line[:_LINE_CHARS] for line in reversed(pasted))
    distinct = {_NUMBER.sub("", line): line for line in shortened}.values()
    errors = [line for line in distinct if _is_trouble(line)]
    others = [line for line in distinct if not _is_trouble(line)]
    return Prompt(_ends("\n".join(typed), _TYPED_CHARS).strip(), _first(errors), _first(others))


def _lines(text: str) -> list[str]:
    return [line for line in text.encode(errors="replace").decode().splitlines() if line.strip()]


def _is_trouble(line: str) -> bool:
    return _TROUBLE.search(line[:_LINE_CHARS].lower()) is not None


def _split(lines: list[str]) -> tuple[list[str], list[str]]:
    """The typed lines and the pasted ones. A few lines are read both ways."""
    is_pasted = []
    is_fenced = False
    for line in lines:
        is_fence = _FENCE.match(line) is not None
        is_fenced ^= is_fence
        is_pasted.append(is_fence or is_fenced or not _is_prose(line))
    sizes = [len(line) for line in itertools.compress(lines, is_pasted)]
    if len(sizes) < _LEAST_PASTED_LINES and sum(sizes) < _LINE_CHARS:
        return lines, list(filter(_is_trouble, lines))
    # Logs and comments hold prose too. Between pasted lines, only a question is taken as typed.
    for at in range(is_pasted.index(True), len(lines) - is_pasted[::-1].index(True)):
        is_pasted[at] |= not lines[at].rstrip().endswith(("?", "？"))
    typed = [line for line, pasted in zip(lines, is_pasted, strict=True) if not pasted]
    rest = [line for line, pasted in zip(lines, is_pasted, strict=True) if pasted]
    if is_pasted[0] and not _MACHINE_START.match(lines[0]):
        typed[:0] = _LEAD_IN.findall(lines[0][:_LINE_CHARS])
    if is_pasted[-1]:
        typed += _LAST_QUESTION.findall(lines[-1][-_LINE_CHARS:].rstrip())
    return typed, rest


def _is_prose(line: str) -> bool:
    if _MACHINE_START.match(line):
        return False
    words = _CODE_SPAN.sub("code", _ends(line, _LINE_CHARS)).split()
    plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    return plain >= 0.6 * len(words) or _UNSPACED_PROSE.search(line) is not None


def _ends(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return f"{text[: size // 2]}\n{text[-size // 2 :]}"


def _first(lines: list[str]) -> list[str]:
    """As many as are worth a search."""
    room = _PASTED_CHARS
    for count, line in enumerate(lines):
        room -= len(line)
        if room < 0:
            return lines[:count]
    return lines
