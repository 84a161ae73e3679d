import itertools
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.git import history_survey
from gitmem.git.commits import ACTION, ACTOR, MOVED, Author, json_value
from gitmem.git.history import Activity, History
from gitmem.model.changes import blob_id
from tests.programs import git
from tests.remotes import commit, new_repository

PROSE = "Drain the queue first, then stop the workers, and only then deploy the new build.\n"


@pytest.fixture
def repository(tmp_path):
    return new_repository(tmp_path / "kb")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache" / "history.sqlite"


@pytest.fixture(params=["cached", "surveyed"])
def history(request, repository, cache, monkeypatch):
    if request.param == "surveyed":
        survey_everything(monkeypatch)
    return History(repository, cache)


def survey_everything(monkeypatch):
    monkeypatch.setattr(history_survey, "_FEWEST_COMMITS", 0)
    monkeypatch.setattr(history_survey, "_MOST_READ", 100)


@pytest.fixture(scope="module")
def long_lived(tmp_path_factory):
    """One cache for all examples, so that it is full of commits that a head does not reach."""
    folder = tmp_path_factory.mktemp("history")
    repository = new_repository(folder / "kb")
    return repository, History(repository, folder / "history.sqlite")


def chain(repository, *changes):
    commits = [None]
    for files in changes:
        commits.append(commit(repository, commits[-1], files))
    return commits[1:]


def log(history, head, path):
    return [(revision.commit, revision.path) for revision in history.revisions(head, path)]


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


steps = st.tuples(
    st.lists(st.integers(0, 20), min_size=1, max_size=2),
    st.dictionaries(st.sampled_from(["a.md", "b/c.md"]), st.sampled_from("xyz")),
    st.integers(1, 5),
)


@given(st.lists(steps, min_size=1, max_size=8))
def test_any_graph_with_any_clocks(long_lived, plan):
    repository, history = long_lived
    made = [commit(repository, None, {"a.md": "x"}, seconds=3)]
    for picks, files, seconds in plan:
        parents = list(dict.fromkeys(made[-1 - pick % len(made)] for pick in picks))
        made.append(commit(repository, parents, files, seconds=seconds))

    def ancestors(name):
        return {name}.union(*map(ancestors, repository.commit(name).parents))

    head = made[-1]
    for path in ("a.md", "b/c.md"):
        listed = [name for name, _ in log(history, head, path)]
        assert sorted(listed) == sorted(
            name
            for name in ancestors(head)
            if repository.entry(name, path)
            not in [repository.entry(p, path) for p in repository.commit(name).parents or [None]]
        )
        whole = list(history.revisions(head, None))
        assert listed == [revision.commit for revision in whole if path in revision.paths]
        assert not any(a in ancestors(b) for a, b in itertools.combinations(listed, 2))
        held = {repository.read(name, path) for name in ancestors(head)}
        for text in (b"x", b"y", b"z"):
            assert history.ever_held(head, path, blob_id(text)) == (text in held)


@pytest.mark.parametrize("seed", range(4))
def test_a_survey_answers_as_the_cache_does(repository, cache, monkeypatch, seed):
    survey_everything(monkeypatch)
    choose = random.Random(seed)
    names = ["a.md", "b/c.md", "*.md", ":é [x].md", "-b.md"]
    made = [commit(repository, None, {"a.md": PROSE}, seconds=3)]
    for number in range(25):
        parents = choose.sample(made[-4:], min(len(made), choose.choice([1, 1, 2])))
        old, new = choose.sample(names, 2)
        files = {new: f"{PROSE}{number % 3}"}
        if repository.entry(parents[0], old) and number % 2:
            files = {old: None, new: repository.read(parents[0], old).decode()}
        made.append(commit(repository, parents, files, seconds=choose.randint(1, 9)))
    paths = [*names, "b", None]
    surveyed = History(repository, cache)
    answers = [list(surveyed.revisions(made[-1], path)) for path in paths]
    assert not cache.exists()
    cached = History(repository, cache)
    cached.catch_up(made[-1])
    assert answers == [list(cached.revisions(made[-1], path)) for path in paths]


@pytest.mark.parametrize("why", ["many pages", "a long log", "no git"])
def test_the_cache_takes_over_from_a_survey(repository, cache, monkeypatch, why):
    monkeypatch.setattr(history_survey, "_FEWEST_COMMITS", 0)
    monkeypatch.setattr(history_survey, "_MOST_READ", 0.8)
    commits = chain(repository, *({f"{number}.md": "x"} for number in range(10)))
    history = History(repository, cache)
    assert log(history, commits[-1], "0.md") == [(commits[0], "0.md")]
    assert not cache.exists()
    if why == "a long log":
        assert [name for name, _ in log(history, commits[-1], None)] == commits[::-1]
    elif why == "many pages":
        assert [history.last(commits[-1], f"{n}.md").commit for n in range(10)] == commits
    else:
        monkeypatch.setenv("PATH", "")
        assert log(history, commits[-1], "1.md") == [(commits[1], "1.md")]
    assert cache.exists()


def test_a_revision_says_who_did_what(repository, history):
    trailers = [(ACTOR, "agent:ada"), (ACTION, "memoize")]
    first = commit(repository, None, {"é.md": "1"}, trailers=trailers, message="Why", seconds=9)
    gone, made = history.revisions(commit(repository, first, {"é.md": None}), "é.md")
    assert (made.time, made.actor, made.action) == (at(9), "agent:ada", "memoize")
    assert (made.message, made.blob) == ("Why", blob_id(b"1"))
    assert (gone.actor, gone.blob) == ("human:Test", None)
    assert [*history.revisions(None, None), *history.revisions(first, "absent.md")] == []


def test_a_long_log_comes_whole_and_in_order(repository, history):
    commits = chain(repository, *({"a.md": str(number)} for number in range(70)))[::-1]
    for path in ("a.md", None):
        assert [each.commit for each in history.revisions(commits[0], path)] == commits


def test_renames_are_followed_as_git_follows_them(repository, history):
    commits = chain(
        repository,
        {"a.md": PROSE},
        {"a.md": None, "b.md": PROSE},
        {"a.md": "Another page takes the old name."},
        {"b.md": None, "c/d.md": PROSE + "Then watch.\n"},
    )
    found = log(history, commits[3], "c/d.md")
    assert found == [(commits[3], "c/d.md"), (commits[1], "b.md"), (commits[0], "a.md")]
    by_git = git(repository.root, "log", "--follow", "--format=%H", commits[3], "--", "c/d.md")
    assert [name for name, _ in found] == by_git.split()


def test_a_stated_move_is_followed_there_and_back(repository, history):
    first = commit(repository, None, {"a.md": "one"})
    there, back = ([(MOVED, json_value(pair))] for pair in (["a.md", "b.md"], ["b.md", "a.md"]))
    second = commit(repository, first, {"a.md": None, "b.md": "two"}, trailers=there)
    third = commit(repository, second, {"b.md": None, "a.md": "three"}, trailers=back)
    assert log(history, third, "a.md") == [(third, "a.md"), (second, "b.md"), (first, "a.md")]
    assert next(history.revisions(third, "a.md")).paths == ["a.md", "b.md"]


def test_an_edit_made_elsewhere_under_the_old_name_is_listed(repository, history):
    first, moved = chain(repository, {"a.md": PROSE}, {"a.md": None, "b.md": PROSE})
    edited = commit(repository, first, {"a.md": PROSE + "More."})
    merged = commit(repository, [moved, edited], {"b.md": PROSE + "More."})
    assert {name for name, _ in log(history, merged, "b.md")} == {first, moved, edited, merged}


def test_the_past_is_what_this_machine_held(repository, history):
    first = commit(repository, None, {"a.md": "1"}, seconds=100)
    ours = commit(repository, first, {"b.md": "2"}, seconds=200)
    theirs = commit(repository, first, {"c.md": "3"}, seconds=250)
    merged = commit(repository, [ours, theirs], {"c.md": "3"}, seconds=251)
    assert [history.commit_at(merged, at(t)) for t in (99, 100, 300)] == [None, first, merged]

    for old, new, seconds in ((None, ours, 200), (ours, merged, 400)):
        repository.refs.swap("refs/heads/main", old, new, Author("A", "a", at(seconds)), "test")
    assert [history.commit_at(merged, at(t)) for t in (150, 300, 400)] == [first, ours, merged]
    assert history.commit_at(theirs, at(300)) == theirs


def test_activity_counts_by_local_day_and_actor(repository, history):
    head = None
    for hour, actor in ((1, "agent:a"), (12, "agent:a"), (13, "agent:a"), (23, "agent:b")):
        head = commit(repository, head, {}, seconds=hour * 3600, trailers=[(ACTOR, actor)])
    since = at(7200).astimezone(timezone(timedelta(hours=2)))
    assert history.activity(head, since) == [
        Activity(date(1970, 1, 1), "agent:a", 2),
        Activity(date(1970, 1, 2), "agent:b", 1),
    ]


def outdate(cache):
    with closing(sqlite3.connect(cache)) as database:
        database.execute("PRAGMA user_version = 0")


@pytest.mark.parametrize(
    "damage",
    [
        lambda cache: cache.unlink(),
        lambda cache: cache.write_bytes(b"not a database" * 99),
        lambda cache: cache.write_bytes(cache.read_bytes()[:9000]),
        lambda cache: (cache.unlink(), cache.mkdir()),
        outdate,
    ],
)
def test_a_lost_or_damaged_cache_changes_no_answer(repository, history, cache, damage):
    commits = chain(repository, {"a.md": "1"}, {"a.md": "2"})
    history.catch_up(commits[1])
    before = log(history, commits[1], "a.md")
    damage(cache)
    assert log(history, commits[1], "a.md") == before
    history.close()


def test_several_users_share_one_file(repository, cache):
    commits = chain(repository, *({"a.md": str(number)} for number in range(24)))
    with ThreadPoolExecutor(6) as pool:
        logs = pool.map(lambda head: log(History(repository, cache), head, "a.md"), commits)
    assert [len(each) for each in logs] == list(range(1, 25))
