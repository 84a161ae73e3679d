from gitmem.recall.query import read_query


def test_a_word_that_the_query_repeats_counts_for_more(base):
    base.commit({"a.md": "kiln", "b.md": "queue"})
    assert (
        base.found("The kiln feeds the queue. The queue is full, so drain the queue.")[0] == "b.md"
    )


def test_the_lines_of_a_log_count_once(base):
    base.commit({"a.md": "timeout 17", "b.md": "kiln glaze"})
    log = "".join(f"12:00:{n} worker-{n} timeout\n" for n in range(50))
    assert base.found(f"{log}Which glaze suits the kiln?")[0] == "b.md"


def test_quotes_and_dashes_in_a_paragraph_are_punctuation():
    query = read_query('They call it "the big one" -really. ' + "It goes on and on. " * 10)
    assert (query.phrases, query.excluded) == ([], [])


def test_a_longer_query_keeps_more_terms(base):
    words = [f"w{n}x" for n in range(100)]
    base.commit({"rare.md": " ".join(words), "a.md": "kiln", "b.md": "kiln"})
    assert len(base.found(" and then ".join([*words, "kiln"]))) == 3
