"""The English words by which two statements are compared."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
MODALS = _words("should must shall")
COPULAS = _words("is are be =")
PREPOSITIONS = _words(
    "in on at for with without to from into onto over under via using by as of before after "
    "when while if unless during than then within inside through per until above below against"
)
NEGATIONS = _words(
    "not no avoid avoids stop skip disable disabled forbid forbidden ban banned disallow "
    "prohibited omit nie niemals nicht kein keine nunca jamais"
)
ENDINGS = _words("dropped removed abandoned retired stopped ditched decommissioned")
"""Verbs which say that something is no longer in use."""
CHOOSING = _words(
    "use uses used using prefer prefers choose pick favor favour like likes want switch"
)
"""Verbs whose object is one choice among several."""
PLACING = _words(
    "write written reply answer respond speak quote store stored cache cached keep kept host "
    "hosted deploy deployed release live lives report log save saved show give put go goes "
    "measure express return talk communicate"
)
"""Verbs after which "in X" or "on X" is a choice, where after others it is a circumstance."""
ADDING = _words("support supports test check allow accept include open expose block ignore read")
"""Verbs that can hold for several values at once."""
UNTELLING = _words(
    "i we you it its our my your me us this that these any all now actually instead anymore again "
    "also only just do does can will enable enabled allowed longer here everywhere "
    "fine ok okay it's immer siempre toujours"
)
"""Words that change nothing about what a statement concerns."""
WHOLE_PROJECT = _words("repo repository project codebase")
REASONS = _words("because since so")
LIMITS = _words("exceed than over above beyond past under below")
SEQUENCE = _words("before after than then")
ATTRIBUTES = _words(
    "port version timeout limit length width size depth level count ttl interval retries "
    "threshold coverage indent max maximum min minimum default branch name owner region host url "
    "address email timezone database language editor shell manager lead command license licence"
)
"""Nouns for something that has one value at a time."""
LABELS = _words(
    "rule lesson number no item step issue ticket pr bug case note fact task topic phase stage "
    "section chapter page module service worker server check test team adr rfc pep"
)
"""Nouns after which a number says which one is meant, and not how much."""
UNITS = _words(
    "ms s sec second minute min hour day week month year kb mb gb tb px percent space column "
    "character char line word time approval reviewer am pm"
)
NUMBERS = {
    word: str(value)
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
    )
}
PROTOCOLS = _words(
    "http https ftp ftps sftp ws wss ssh tls ldap ldaps imap imaps smtp smtps amqp amqps tcp udp"
)
LANGUAGES = _words(
    "python javascript typescript go rust java kotlin ruby php c c++ c# swift bash perl scala"
)
VERSIONED = _words(
    "node nodejs deno jdk .net dotnet ubuntu debian fedora windows macos ios android xcode "
    "rails spring next.js tailwind bootstrap pydantic numpy pandas terraform kubernetes"
)
"""Besides those in `RIVALS`, names after which a whole number is a release."""
SYNONYMS = {
    **dict.fromkeys(("concise", "short", "terse"), "brief"),
    **dict.fromkeys(("detailed", "long"), "verbose"),
    "postgresql": "postgres",
    "golang": "go",
    "eur": "euros",
    "usd": "dollars",
    "gbp": "pounds",
}
MANNERS = _words(
    "brief verbose formal informal casual lowercase uppercase hourly daily nightly weekly monthly"
)
"""Members of `RIVALS` that say how something is done, wherever they stand."""
BROAD_RIVALS = (PROTOCOLS, LANGUAGES, _words("rebase merge squash"))
"""Their members are often used side by side, and are rivals only for one named job."""
RIVALS = (
    *BROAD_RIVALS,
    *map(
        _words,
        (
            "tabs spaces",
            "npm pnpm yarn bun",
            "pip uv poetry pipenv conda pdm",
            "pytest unittest nose",
            "jest vitest mocha jasmine",
            "playwright cypress selenium",
            "black ruff yapf autopep8",
            "flake8 ruff pylint",
            "mypy pyright",
            "prettier biome",
            "webpack vite rollup esbuild parcel",
            "react vue svelte angular",
            "django flask fastapi",
            "requests httpx aiohttp urllib",
            "maven gradle",
            "docker podman",
            "postgres mysql mariadb sqlite mongodb dynamodb",
            "redis memcached valkey",
            "kafka rabbitmq sqs nats",
            "aws gcp azure heroku vercel netlify",
            "github gitlab bitbucket",
            "vim neovim emacs vscode nano",
            "bash zsh fish powershell",
            "rest graphql grpc soap",
            "json yaml toml xml csv",
            "http https",
            "ftp ftps sftp",
            "ws wss",
            "rebase merge",
            "terraform pulumi cloudformation",
            "debug info warning",
            "main master trunk develop",
            "single double",
            "singular plural",
            "camelcase snake_case pascalcase kebab-case",
            "lowercase uppercase",
            "lf crlf",
            "absolute relative",
            "dark light",
            "formal informal casual",
            "brief verbose",
            "metric imperial",
            "celsius fahrenheit",
            "euros dollars pounds yen francs",
            "british american",
            "english german french spanish italian portuguese dutch japanese chinese korean",
            "monday tuesday wednesday thursday friday saturday sunday",
            "hourly daily nightly weekly monthly",
        ),
    ),
)
"""Sets of which one member is chosen for a job, so that choosing another takes the first back."""
OPPOSITES = tuple(
    map(_words, ("before after", "with without", "on off", "true false", "first last"))
)
