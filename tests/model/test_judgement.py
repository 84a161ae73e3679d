import itertools

import pytest

from gitmem.model.judgement import CLOSE, Verdict, is_close, judge, likeness, overrules


def pairs(text):
    return [tuple(line.strip().split(" | ")) for line in text.strip().splitlines()]


SAME = pairs("""
    Always use tabs | always use tabs.
    Always use tabs | Please use tabs!
    Never use tabs | Don't use tabs
    Never use tabs | You must not use tabs
    Do not push to main | Don’t push to main.
    Use `pnpm` | Use pnpm
    Remember that the port is 8080 | The port is 8080.
    From now on, run the tests first | Run tests first
    Quote prices in euros. | please quote the price in Euros
    We use PostgreSQL | we   use postgresql
""")
OPPOSED = pairs("""
    Always use tabs | Never use tabs
    Use tabs | Stop using tabs
    Use tabs | Avoid tabs
    Use tabs | No tabs
    Use tabs | Tabs must never be used
    I like emoji | I don't like emoji
    Always squash commits | Do not squash commits anymore
    Add comments to the code | Don't add any comments to the code
    In Go, use tabs | Never use tabs in Go
    Use pnpm in this repo | Use npm
    Always use tabs | Always use spaces
    Indent with tabs | Use spaces for indentation
    Use tabs because they are smaller | Never use tabs, since they break YAML
    Call the API over HTTP | Call the API over HTTPS
    Always fetch packages over http | Always fetch packages over https
    Use HTTP for webhooks | Use HTTPS for webhooks
    Connect to the broker via ws | Connect to the broker via wss
    Use foo, not bar | Use bar, not foo
    Use A, not B | Use B, not A
    Use foo not bar | Use bar
    Prefer composition over inheritance | Prefer inheritance over composition
    Prefer tea to coffee | Prefer coffee to tea
    Use zod instead of yup for forms | Use yup rather than zod for forms
    Don't use foo, use bar | Use foo
    Deploy to staging, not production | Deploy to production, not staging
    Run lint before tests | Run tests before lint
    Run migrations before deploying | Run migrations after deploying
    Use Python 3.11 | Use Python 3.12
    Use Node 18 | Use Node 20
    Target Java 17 | Target Java 21
    Use python3.11 | Use python3.12
    Use API v1 | Use API v2
    Indent with 2 spaces | Indent with four spaces
    Keep lines under 80 characters | Keep lines under 100 characters
    Never exceed 80 columns | Never exceed 100 columns
    Set the timeout to 30s | Set the timeout to 60s
    Retry 3 times | Retry 5 times
    Use port 80 | Use port 81
    Staging listens on port 8080 | Staging listens on port 9090
    The staging port is 8080 | The staging port is 9090
    The default branch is main | The default branch is develop
    My name is Ada | My name is Grace
    Deploy to us-east-1 | Deploy to eu-west-2
    Use loguru for logging | Use structlog for logging
    Use single quotes | Use double quotes
    Use camelCase for variables | Use snake_case for variables
    Reply in English | Reply in German
    Quote prices in euros | Quote prices in dollars
    Keep answers short | Keep answers detailed
    Be concise | Be verbose
    We cache sessions in Redis | We cache sessions in Memcached
    We deploy on Tuesdays | We deploy on Thursdays
    Enable telemetry | Disable telemetry
    Turn caching on | Turn caching off
    The cache is shared | The cache isn't shared
    Use 2-space indentation | Use 4-space indentation
    It's fine to force push | Never force push
    Always use tabs | Switch to spaces
    Always use yarn | Don't use yarn any more
    Call me Bob | Call me Rob
    Commit messages must be in English | Commit messages must be in German
    Use SSH for git | Use HTTPS for git
    Always use HTTP | Always use HTTPS
    Immer Tabs verwenden | Nie Tabs verwenden
""")
COMPATIBLE = pairs("""
    Always use tabs | Always use pnpm
    Always use tabs | Never use semicolons
    Always use tabs | Never use spaces
    Use pnpm, not npm | Never use npm
    Use pnpm, not npm | Use pnpm, not yarn
    Never use npm | Never use yarn
    Never commit secrets | Never commit binaries
    Never push to main | Never push to master
    Never use port 80 | Never use port 81
    Always use tabs | Never use tabs in YAML
    Use tabs in Go | Use spaces in Python
    Use tabs in Go | Use tabs in Rust
    Use tabs in Makefiles | Never use tabs in Python
    Use type hints in Python | Use f-strings in Python
    Use ruff for Python | Use mypy for Python
    Use pytest for tests | Use fixtures for tests
    Use mocks for testing | Use pytest for testing
    Use docker for testing | Use pytest for testing
    Use Redis for caching | Use Redis for locking
    Use indexes in Postgres | Use indexes in MySQL
    Back up Postgres daily | Back up MySQL daily
    Run the tests before committing | Run the linter before committing
    Run the tests before committing | Run the tests before pushing
    Always merge dev into main | Never merge main into dev
    Support Python 3.11 | Support Python 3.12
    Test on Node 18 | Test on Node 20
    Rule 1 | Rule 2
    Always follow rule number 7 | Always follow rule number 8
    Always run check 7 before merging | Always run check 8 before merging
    Always lint package 7 | Always lint package 8
    Always review module_7 carefully | Always review module_8 carefully
    Worker 1 listens on port 80 | Worker 2 listens on port 80
    Staging listens on port 80 | Production listens on port 81
    Use port 80 for service 1 | Use port 80 for service 2
    The API is fast | The API is public
    The main branch is protected | The main branch is mirrored
    npm is slow | yarn is slow
    Add tests to src/a.py | Add tests to src/b.py
    Ask if the tests pass | Ask if the tests do not pass
    Use HTTPS | Use SSH
    Use bash | Use Python
    Keep Python dependencies pinned | Keep Rust dependencies pinned
    Log every merge | Log every rebase
    Send reports to ops@example.com | Send reports to dev@example.com
    Be concise | Be polite
    Be concise | Be brief
    Write docs in English | Write scripts in Python
""")
DIFFERENT = pairs("""
    Pass -f | Pass -F
    Pass --force | Pass force
    Use the users table | Use the user table
    Put them in test | Put them in tests
    Use imap for mail | Use imaps for mail
    Name it userId | Name it userID
    Require x >= 1 | Require x <= 1
    Require x != 1 | Require x = 1
    The offset is -5 | The offset is 5
    Use version 1.10 | Use version 1.1
    Quote with ' | Quote with "
    Follow plan A | Follow plan
    It is not always safe | It is never safe
    I review the PRs | You review the PRs
    Write to /tmp | Write to ~/tmp
""")


@pytest.mark.parametrize(("one", "other"), SAME)
def test_one_thing_in_two_wordings(one, other):
    assert judge(one, other) is Verdict.SAME
    assert not overrules(one, other)


@pytest.mark.parametrize(("one", "other"), OPPOSED)
def test_either_of_two_opposed_texts_overrules_the_other(one, other):
    assert judge(one, other) is judge(other, one) is Verdict.OPPOSED
    assert overrules(one, other) and overrules(other, one)


@pytest.mark.parametrize(("one", "other"), COMPATIBLE)
def test_texts_that_can_both_hold(one, other):
    assert judge(one, other) is judge(other, one)
    assert judge(one, other) in (Verdict.CLOSE, Verdict.UNRELATED)
    assert not overrules(one, other) and not overrules(other, one)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_small_difference_is_a_difference(one, other):
    assert judge(one, other) is not Verdict.SAME


def test_no_text_contradicts_itself_or_the_same_with_more_said():
    for text in itertools.chain(*OPPOSED, *COMPATIBLE, ["Use tabs. Use spaces."]):
        assert judge(text, f"{text}. Mind the gap.") is not Verdict.OPPOSED


def test_what_has_been_dropped_is_not_used():
    assert judge("We cache sessions in Redis", "We dropped Redis") is Verdict.OPPOSED
    assert judge("We use Jenkins for CI", "We no longer use Jenkins") is Verdict.OPPOSED
    assert judge("Redis was too costly", "We dropped Redis") is not Verdict.OPPOSED


def test_a_text_is_not_overruled_for_one_of_its_points():
    both = "Use tabs. Never commit secrets."
    assert judge(both, "Never use tabs") is Verdict.OPPOSED
    assert not overrules("Never use tabs", both)
    assert overrules(both, "Never use tabs")
    assert overrules("Use spaces. Never commit secrets.", both)


def test_a_ban_overrules_a_use_but_an_exception_leaves_the_rule():
    assert overrules("Never use Redis", "Use Redis for caching")
    assert not overrules("Never use Redis for queueing", "Use Redis")


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("Deploys need a drained queue", "Drain the queue before a deploy", Verdict.CLOSE),
        ("用欧元给客户报价", "用美元给客户报价", Verdict.CLOSE),
        ("Deploys need a drained queue", "The logo is blue", Verdict.UNRELATED),
        ("", "!!!", Verdict.UNRELATED),
    ],
)
def test_likeness(one, other, verdict):
    assert judge(one, other) is verdict


def test_stopping_early_in_a_long_text_changes_no_verdict():
    names = [f"topic{number}" for number in range(100)]
    found = set()
    for ours, theirs in itertools.product(range(0, 40, 3), range(1, 100, 7)):
        short = " ".join(names[:ours])
        other = "\n\n".join(f"The {name} and the {name}." for name in names[:theirs])
        found.add(is_close(short, other))
        assert is_close(short, other) == (likeness(short, other) >= CLOSE)
    assert found == {True, False}
