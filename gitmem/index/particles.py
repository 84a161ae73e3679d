"""Words behind the particles that some scripts join to them."""

from __future__ import annotations

import re

_KOREAN = (
    "은 는 이 가 을 를 에 의 도 만 와 과 로 랑 나 에서 에게 에는 에도 으로 로는 까지 부터 "
    "보다 처럼 마다 하고 한테 이나 이랑 이다 에서는 에서도 으로는 입니다"
)
_KOREAN_PARTICLES = frozenset(_KOREAN.split())
# A Han character with no other beside it but particles. In Japanese those are written in kana.
_HAN = "[\u4e00-\u9fff]"
_CHINESE_PARTICLE = "[的了吗嗎呢吧是在和]"
_WORD_CHARACTER = f"(?:(?!{_CHINESE_PARTICLE}){_HAN})"
_LONE_HAN = f"(?<!{_WORD_CHARACTER}){_WORD_CHARACTER}(?!{_WORD_CHARACTER})"
# Hebrew's "and", "that", "in", "as", "to", "from" and "the", in the order in which they combine.
_HEBREW_PREFIXES = re.compile("ו?(?:כ?ש)?[בכלמ]?ה?")
_SHORTEST_HEBREW = 3


def lone_characters(run: str) -> list[str]:
    """The words of one character in a run of Korean, Japanese or Chinese, which no pair finds."""
    if run[1:] in _KOREAN_PARTICLES:
        return [run[0]]
    return re.findall(_LONE_HAN, run)


def without_prefixes(word: str) -> list[str]:
    """What a Hebrew word may be without its prefixes. Only a dictionary could tell which."""
    match = _HEBREW_PREFIXES.match(word)
    most = min(match.end() if match else 0, len(word) - _SHORTEST_HEBREW)
    return [word[start:] for start in range(1, most + 1)]
