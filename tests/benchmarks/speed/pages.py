"""Real pages, and pages and questions drawn at random from their sentences."""

import random
import re
from collections import Counter
from functools import cached_property

from gitmem.recall.query import STOP_WORDS

_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][a-z]*(?:,? [A-Za-z]+){7,30}\.", re.MULTILINE)
_WORDS_IN_PAGE = 200
_PAGES_IN_FOLDER = 100


def read_pages(folder):
    files = sorted(folder.rglob("*.md"))
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in files}


def write_pages(folder, pages):
    for path, text in pages:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")


def chinese(size):
    """About so many bytes of 3,500 characters at random, so that nearly every pair is new."""
    draw = random.Random(0).choices
    characters = [chr(0x4E00 + number) for number in range(3500)]
    ends = ["，", "，", "。"] * 3 + ["，", "，", "。\n\n"]
    return "".join("".join(draw(characters, k=15)) + ends[n % 12] for n in range(size // 49 + 1))


def distinct_words(size):
    """About so many bytes of words of eight letters at random."""
    draw = random.Random(0).choices
    words = ("".join(draw("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(size // 9 + 1))
    return "".join(word + " \n"[number % 100 == 99] for number, word in enumerate(words))


def keywords(question):
    """The peers get a question without its stop words, as gitmem does."""
    words = re.findall(r"[a-z]+", question.lower())
    return [word for word in words if word not in STOP_WORDS] or words


class Prose:
    """Its words are as common as in the real pages. It never gives the same question twice."""

    def __init__(self, pages):
        found = {sentence for text in pages.values() for sentence in _SENTENCE.findall(text)}
        self._sentences = sorted(found)
        self._texts = list(pages.values())
        self._random = random.Random(0)
        self._unasked = self._random.sample(self._sentences, len(found))
        self._names = random.Random()

    def question(self):
        return " ".join(self._unasked.pop().lower().rstrip(".").split()[:12]) + "?"

    def words_in_a_row(self):
        """Eight from anywhere in a page, be it prose, code, an address or frontmatter."""
        words = []
        while not words:
            words = re.findall("[A-Za-z]+", self._random.choice(self._texts))
        start = self._random.randrange(max(len(words) - 7, 1))
        return " ".join(words[start : start + 8])

    def common_words(self, count):
        """Some of the twenty commonest, in any order."""
        return " ".join(self._random.choices(self._commonest, k=count))

    @cached_property
    def _commonest(self):
        words = re.findall("[a-z]+", " ".join(self._sentences).lower())
        return [word for word, _ in Counter(words).most_common(20)]

    def name(self):
        """A word that no page has, also in a base that an earlier run wrote to."""
        return "".join(self._names.choices("bcdfghjklmnpqrtvwxz", k=12))

    def sentence(self):
        return self._random.choice(self._sentences)

    def page(self, name):
        title, body = " ".join(keywords(self.sentence())[:4]), ""
        while body.count(" ") < _WORDS_IN_PAGE:
            body += " ".join(self.sentence() for _ in range(3)) + "\n\n"
        return f"---\ntitle: About {title}\n---\n\n{body}Filed as {name}.\n"

    def pages(self, count):
        for number in range(count):
            folder = number // _PAGES_IN_FOLDER
            yield f"{folder // 32}/{folder % 32}/page-{number}.md", self.page(self.name())
