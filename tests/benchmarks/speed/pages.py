"""Real pages, and pages and questions drawn at random from their sentences."""

import random
import re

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


def keywords(question):
    """The peers get a question without its stop words, as gitmem does."""
    words = re.findall(r"[a-z]+", question.lower())
    return [word for word in words if word not in STOP_WORDS] or words


class Prose:
    """Its words are as common as in the real pages. It never gives the same question twice."""

    def __init__(self, pages):
        found = {sentence for text in pages.values() for sentence in _SENTENCE.findall(text)}
        self._sentences = sorted(found)
        self._random = random.Random(0)
        self._unasked = self._random.sample(self._sentences, len(found))
        self._names = random.Random()

    def question(self):
        return " ".join(self._unasked.pop().lower().rstrip(".").split()[:12]) + "?"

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
