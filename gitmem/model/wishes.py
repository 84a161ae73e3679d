"""What a prompt asks to have kept: "remember that...", "from now on...", "always/never...".

A wrong rule is given to every later conversation, so where a sentence can be read as a part of
today's task, or as a complaint, it is not taken. Only English is understood.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.model.own_words import Sentence, own_sentences

_LONGEST = 600
_LEAST_WORDS = 2
_MOST_WISHES = 10
_SHORT_PROMPT_CHARS = 160


def _any(words: str) -> str:
    """A pattern for any of these phrases, which are set apart by commas."""
    phrases = (" ".join(phrase.split()) for phrase in words.split(","))
    return rf"(?:{'|'.join(phrases)})\b".replace("'", "['’]?")


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FILLER = _any(
    """please, pls, ok, okay, also, and, but, so, oh, btw, by the way, hey, hi, no, nope, yes, yeah,
    great, good, nice, perfect, thanks, thank you, ugh, wait, actually, just, fyi, again, important,
    one more thing, one last thing, note, stop, wrong, cool, right, seriously, claude, codex,
    gemini, looks good, that works, that worked, that's wrong, well done, good job, lgtm"""
)
_NO_FILLER = r"stop \w+ing|no (?!no|never|always|from)\w"
_OPENING = _compiled(rf"(?>(?!{_NO_FILLER}){_FILLER}[\s,:;!.–—-]*+)*+")
_REQUEST = _any("(?:can|could|would|will) you(?: please)?, i(?: want| need|'d like) you to")
_KEEP = _compiled(
    rf"(?P<request>{_REQUEST} )?(?:always )?(?:"
    + _any(
        """remember, memori[sz]e,
        (?:save|add|commit|store)(?: this)? (?:to|in) (?:your )?memory(?=:| that),
        (?:note |just )?for future reference, note for (?:the future|later|next time),
        keep in mind(?= for (?:the )?future), make a (?:mental )?note(?= that|:),
        (?:don't|do not|never) forget(?= that|:)"""
    )
    + r")(?: this(?= for|[:,]| -))?"
    + r"(?P<lasting> for (?:the future|next time|later|future (?:sessions|reference)))?"
    + r"(?P<joint>(?:\s*[:,]| [–—-]+)?(?: that\b(?!['’])| to\b|)\s*)"
)
_KEEP_AFTER = _compiled(
    r"(?:^|[,;]| [–—-]+)\s*(?:so |and )?(?:please )?remember (?:that|this)(?: please)?"
    r"(?: for (?:the future|next time|later))?[.!]*$"
)
_LASTING = _any(
    """from now on, from here on(?: out)?, from (?:today|this point) (?:on|onwards?|forward),
    going forward, moving forward, henceforth, in (?:the )?future, for (?:all )?future \\w+,
    in (?:all )?future \\w+, as a (?:general )?rule, (?:new|standing|house|general) rule(?=:)"""
)
_LASTING_FIRST = _compiled(rf"{_LASTING}[\s,:–—-]*")
_LASTING_LAST = _compiled(rf",? {_LASTING}(?:,? please)?[.!]*$")
_SURELY_LASTING = _compiled("from |henceforth|rule")
_EVERYWHERE_WORDS = _any(
    """(?:in|for|across|on) (?:all|any|every)(?: of)?(?: my| our)?
    (?:projects?|repos?|repositor(?:y|ies)|codebases?),
    in any of my \\w+,
    (?:whatever(?: the)?|no matter (?:the|which|what)|regardless of(?: the)?) (?:project|repo)"""
)
_EVERYWHERE = _compiled(rf"\b{_EVERYWHERE_WORDS}")
_PLACE = _compiled(
    rf"(?:{_EVERYWHERE_WORDS}|(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase)\b)"
    r"[\s,:]*"
)
_CONDITION = _compiled(r"(?:when(?:ever)?|before|after|if|every time|each time) [^,]{3,80}, ?")
_ADDRESS = _any(
    """please, you (?:should|must|need to|are to), i(?: want| need|'d like) you to,
    make sure (?:to|you), be sure to, let's, we (?:should|must)"""
)
_ADDRESSED = _compiled(rf"(?>{_ADDRESS} )*+")
_ALWAYS = _compiled(
    r"(?:always|never(?:,? ever)?|(?:don['’]?t|do not) ever)(?:,? (?:always|never))* "
)
_DO_NOT = _compiled(r"(?:don['’]?t|do not|only|just|stop|no more|no|avoid) ")
# How an agent works. "Always return a list" and its like describe the program instead.
_VERB = _compiled(
    _any(
        """use, run, commit, push, force[- ]push, merge, rebase, squash, amend, write, ask, check,
        test, prefer, add, edit, modify, change, touch, delete, remove, deploy, install, answer,
        reply, respond, explain, keep, put, follow, format, lint, update, create, make, include,
        mention, tell, show me, give, name, prefix, sign, open, start, read, leave, skip, avoid, be,
        work, branch, bump, pin, document, comment, import, hard-?code, disable, mock, suggest,
        assume, guess, apologi[sz]e, talk, speak, call me, confirm, verify, wait, build, pull,
        stage, indent, sort, quote, wrap, store, log, tag, release, publish, upgrade, rename,
        refactor, end, summari[sz]e, cite, link, spell, address, treat, do, go, get, look, search,
        review, rewrite, introduce, bypass, ignore, expose, share, print, activate, regenerate,
        annotate, type, place, pass, set, stick, target, back up, let me, double-check, catch,
        swallow, send, post, drop"""
    )
)
_HABIT = _compiled(
    r"\b"
    + _any(
        """commit\\w*, push\\w*, merg\\w+, rebas\\w+, amend, branch\\w*, prs?, pull requests?, me,
        my, ask\\w*, you, deploy\\w*, prod, production, run the \\w+, pnpm, npm, yarn, pip, uv,
        poetry, changelog, by hand, manually"""
    )
)
_CRAFT = _compiled(
    r"\b"
    + _any(
        """tests?, testing, comments?, doc(?:s|strings?|umentation), types?, imports?,
        exports?(?! file), lint\\w*, formatter, code, codebase, dependenc(?:y|ies), migrations?,
        venv, virtualenv, generated, git, readme, emojis?, variables, functions, secrets, plan,
        docker, ci"""
    )
)
# An article or a name such as `fetchUser` marks one thing in the program, and so a task.
_ONE_THING = re.compile(r"\b(?:[Tt]he|an?)\b|\b(?:in|from|for|of) (?:_|[a-z]+[A-Z_(])")
# A paragraph of a manual says "remember that" too, but seldom these.
_IN_PERSON = _compiled(r"\b(?:i|my|me|please|pls|from now on|going forward|next time)\b")
_FOR_NOW = _compiled(
    r"\b"
    + _any(
        """for now, today, tonight, tomorrow, this time, right now, at the moment, for the moment,
        (?:for|in|during|of) this (?:session|conversation|chat|task|pr|change|ticket|one|run|step),
        when you(?:'re| are) (?:done|finished), afterwards?, as well, too(?=[.!]*$), earlier,
        i (?:told|said|asked|mentioned), (?:you|we|i) (?:just|already), yesterday"""
    )
)
# Words that mean something only in the conversation where they were said.
_POINTS = _compiled(
    r"\b(?:(?:this|these|those)(?! (?:repo|repository|project|codebase|machine|team|company)\b)"
    r"|here|above|the new|the same|like that|that way|that (?:file|function|one|test|again))\b"
    r"|^(?:\S+ ){0,3}(?:it|that|them)(?:[.!,]*$| (?:again|to|in|with|for|as|when|if|before)\b)"
    r"|^(?:it|they|that|he|she)\b"
)
_NO_FACT = _compiled(
    _any(
        """when, how, what, why, where, who, which, if, whether, me, the time, last, back, about,
        (?:the )?users?'?s?, (?:check)?box, button, feature, option, token, password, state, is,
        was, does, doesn't, should, and, or"""
    )
)
_STATES = _compiled(
    r"\b(?:is|are|has|have|use|prefer|like|want|need|live|run|go|work|must|should|can|cannot"
    r"|always|never|only|not|am|[a-z]+n['’]t|[a-z]+['’](?:m|re|s))\b|^\S+ (?:\S+ ){0,5}\w\w+s \S"
    r"|^(?:we|i) \w+ \S"
)
_CLAUSE = _compiled(r" (?:when|if|so|that|which|after|before|between|across|and|for|of)\b")
_PERSONAL = _compiled(r"\b(?:i|my|me|you|always|never)\b")
_WE_DO = _compiled(r"(?:we|i)(?:['’](?:re|ll|m)| are| will)? (?!might|may|could|would|think|hope)")
_WE_USE = _compiled(r"\bwe (?:always|never|use|prefer|don['’]t)\b")
_EXPECTS = _compiled(r"\b(?:should|must|go(?:es)? (?:in|to|through)|needs?|ha(?:ve|s) to)\b")
_OF_WORK = _compiled(
    r"(?>all |every |any |new |each )*+"
    + _any(
        "commits?, prs?, pull requests?, tests?, branch(?:es)?, code, migrations?, docs, answers"
    )
)


@dataclass(frozen=True)
class Wish:
    text: str
    """The author's words, less any "remember that" around them."""
    is_rule: bool
    """It says how to work, or is about its author. Otherwise it is a fact about the project."""
    everywhere: bool


def wishes_in(prompt: str) -> list[Wish]:
    sentences = own_sentences(prompt)
    has_task = not all(_is_chat(one) or _order(_opened(one), True) for one in sentences)
    is_short = sum(len(one.text) for one in sentences) <= _SHORT_PROMPT_CHARS
    wishes = []
    for before, sentence in zip([None, *sentences], sentences, strict=False):
        is_only = len(sentences) == 1 and _KEEP.match(_opened(sentence).plain)
        if not (is_short or is_only or _IN_PERSON.search(sentence.plain) or _is_ours(sentence)):
            continue
        is_wide = _EVERYWHERE.search(sentence.plain) is not None
        for said, is_rule in _read(_opened(sentence), before, has_task):
            if _stands_alone(said):
                wishes.append(Wish(said.text, is_rule, is_wide))
    return list(dict.fromkeys(wishes))[:_MOST_WISHES]


def _is_ours(sentence: Sentence) -> bool:
    """Whether it speaks of how this team works."""
    plain = re.sub(r"(?i)\byou\b", "", sentence.plain)
    return any(pattern.search(plain) for pattern in (_HABIT, _PLACE, _WE_USE))


def _read(
    sentence: Sentence, before: Sentence | None, has_task: bool
) -> Iterator[tuple[Sentence, bool]]:
    """What one sentence asks to have kept, and whether that is a rule."""
    start = _after(_PLACE, sentence)
    if keep := _KEEP.match(start.plain):
        if sentence.listed and keep.end() == len(start.plain):
            yield from ((item, _is_rule(item)) for item in _items(sentence))
            return
        if said := _asked_to_keep(start, keep, has_task):
            yield said, _is_rule(said) or keep["joint"].split() == ["to"]
            return
    if after := _KEEP_AFTER.search(sentence.plain):
        said = _cut(sentence, 0, after.start()) if after.start() else before
        # After "Bob said:", even the "remember that" may be Bob's.
        if said and ":" not in said.plain and (_STATES.search(said.plain) or _is_imperative(said)):
            yield _opened(said), _is_rule(_opened(said))
    elif sentence.listed and _LASTING_FIRST.fullmatch(start.plain):
        yield from ((item, True) for item in _items(sentence))
    elif _is_lasting(start) or _order(sentence, not has_task):
        yield sentence, True


def _asked_to_keep(sentence: Sentence, keep: re.Match[str], has_task: bool) -> Sentence | None:
    said = _cut(sentence, keep.end())
    if keep["request"] and said.plain.endswith("?"):
        said = _cut(said, 0, len(said.plain) - 1)
    joint = keep["joint"].strip()
    if not keep["joint"] or (_NO_FACT.match(said.plain) and not joint):
        return None
    is_lasting = keep["lasting"] or re.search("always|future", keep[0], re.IGNORECASE)
    if joint.endswith("to"):
        # "Remember to update the docs" is a part of the task.
        is_habit = re.search(r"\b(?:always|never|every|whenever|each time)\b", said.plain)
        return said if is_lasting or is_habit or _LASTING_LAST.search(said.plain) else None
    if _is_imperative(said):
        is_sure = is_lasting or joint not in ("", ",") or _order(said, True)
        return said if is_sure else None
    # A verb in a later clause does not count: "remember the position when the user goes back".
    clause = _CLAUSE.split(said.plain)[0] if not joint else said.plain
    return said if _STATES.search(clause) or joint == ":" else None


def _is_lasting(sentence: Sentence) -> bool:
    """Whether it is an order with words such as "from now on"."""
    if marker := _LASTING_FIRST.match(sentence.plain):
        rest = _after(_PLACE, _cut(sentence, marker.end()))
    elif marker := _LASTING_LAST.search(sentence.plain):
        rest = _cut(sentence, 0, marker.start())
        # As in "use a date in the future".
        is_literal = re.match(r" (?:in (?:the )?future|moving)\b[.!]*", marker[0], re.IGNORECASE)
        if is_literal and not (_HABIT.search(rest.plain) or _ALWAYS.match(rest.plain)):
            return False
    else:
        return False
    is_sure = _SURELY_LASTING.search(marker[0]) is not None
    if re.match(r"(?:we|let)\b", rest.plain, re.IGNORECASE) and not is_sure:
        return False  # "In the future we should cache" is a plan.
    if _is_imperative(rest) or re.match(r"i(?: want|['’]d like| prefer)\b", rest.plain, re.I):
        return True
    is_expected = _OF_WORK.match(rest.plain) and _EXPECTS.search(rest.plain)
    return bool(is_expected or (is_sure and _WE_DO.match(rest.plain)))


def _order(sentence: Sentence, is_alone: bool) -> bool:
    """Whether it is an "always" or a "never" for the agent. `is_alone`: no task stands by it."""
    placed = _after(_PLACE, sentence)
    conditional = _after(_CONDITION, placed)
    rest = _after(_ADDRESSED, conditional)
    if placed != sentence and rest.plain.lower().startswith("we "):
        rest = _cut(rest, len("we "))
    always = _ALWAYS.match(rest.plain)
    if not always or not _VERB.match(rest.plain, always.end()):
        return False
    if placed != sentence or _PLACE.search(sentence.plain) or _HABIT.search(sentence.plain):
        return True
    # A condition, as in "if the list is empty", is the mark of a program's specification.
    has_condition = re.search(r"\b(?:if|when|unless|even|regardless)\b", sentence.plain, re.I)
    is_general = _CRAFT.search(sentence.plain) or not _ONE_THING.search(sentence.plain)
    return bool(is_alone and is_general and not has_condition)


def _is_imperative(sentence: Sentence) -> bool:
    rest = _after(_ADDRESSED, _after(_CONDITION, sentence))
    return any(pattern.match(rest.plain) for pattern in (_ALWAYS, _DO_NOT, _VERB))


def _is_rule(said: Sentence) -> bool:
    return _is_imperative(said) or _PERSONAL.search(said.plain) is not None


def _is_chat(sentence: Sentence) -> bool:
    """Whether it sets no task: it is thanks, or gives a reason."""
    rest = _opened(sentence).plain
    return not rest or re.match(r"(?:it|that|they|i|we|you)\b(?! should)", rest, re.I) is not None


def _stands_alone(said: Sentence) -> bool:
    """Whether it will mean the same in another conversation."""
    if len(said.text) > _LONGEST or len(said.text.split()) < _LEAST_WORDS:
        return False
    if "?" in said.plain or said.plain.endswith(":") or said.plain.startswith(","):
        return False
    rest = _after(_LASTING_FIRST, said).plain
    rest = _LASTING_LAST.sub("", rest)
    return not _FOR_NOW.search(rest) and not _POINTS.search(rest)


def _items(sentence: Sentence) -> Iterator[Sentence]:
    for item in sentence.listed:
        if parts := own_sentences(item):
            yield Sentence(item, " ".join(part.plain for part in parts))


def _opened(sentence: Sentence) -> Sentence:
    """Without the "ok, and please" that it opens with."""
    return _after(_OPENING, sentence)


def _after(pattern: re.Pattern[str], sentence: Sentence) -> Sentence:
    found = pattern.match(sentence.plain)
    return _cut(sentence, found.end()) if found else sentence


def _cut(sentence: Sentence, start: int, end: int | None = None) -> Sentence:
    return Sentence(sentence.text[start:end], sentence.plain[start:end], sentence.listed)
