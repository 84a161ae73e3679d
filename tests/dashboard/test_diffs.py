"""The script's own diff, called in the browser."""

from gitmem.merge.unified import unified_diff

CALL = """async ([file, name, calls]) => {
  const module = await import(`/static/js/diff/${file}.js`);
  return calls.map((values) => module[name](...values));
}"""

WORDS = [
    (["The port is 80."], ["The port is 8080."], ["80"], ["8080"]),
    (["one two", "three four"], ["one", "two three four"], [], []),
    (["我们使用数据库缓存"], ["我们使用内存缓存"], ["数据库"], ["内存"]),
    (["naïve 🚢 café"], ["naïve 🛟 café"], ["🚢"], ["🛟"]),
    (["nothing in common"], ["quite another line"], [], []),
    (["", "a b"], ["a c", ""], ["b"], ["c"]),
]


def test_words_are_marked_and_no_text_is_lost(tab):
    tab.go("nowhere")
    results = tab.page.evaluate(CALL, ["words", "wordChanges", [case[:2] for case in WORDS]])
    for case, sides in zip(WORDS, results, strict=True):
        texts = [["".join(piece["text"] for piece in line) for line in side] for side in sides]
        marks = [[p["text"] for line in side for p in line if p["changed"]] for side in sides]
        assert (*texts, *marks) == case


def test_lines_that_look_like_headers_are_lines(tab):
    diff = unified_diff("-- a/x\nsame", "++ b/y\n@@ -1,1 +1,1 @@\nsame", "a/one", "b/one")
    diff += unified_diff("", "new\n", "a/two", "b/two")
    tab.go("nowhere")
    [files] = tab.page.evaluate(CALL, ["rows", "parseUnified", [[diff]]])
    assert {
        file["path"]: [row["sign"] + row["text"] for row in file["rows"]] for file in files
    } == {
        "one": ["--- a/x", "+++ b/y", "+@@ -1,1 +1,1 @@", " same"],
        "two": ["+new"],
    }
