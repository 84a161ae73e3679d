from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.server.markup import to_html
from gitmem.server.rendering import RENDERED_CHARS
from tests.serving import failure, ok


def plain_html(text):
    return to_html(
        text, lambda link, anchor: f"#/{link.kind}/{link.target}/{anchor}", lambda link: link.target
    )


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def addresses(client, path, text):
    html = ok(client.post("/api/render", json={"path": path, "text": text}))["html"]
    return [attributes["href"] for tag, attributes in elements(html) if tag == "a"]


@pytest.mark.parametrize(
    ("text", "tag", "attributes"),
    [
        ("| a |\n| -: |\n| 1 |", "td", {"align": "right"}),
        ("- [x] done", "input", {"checked": "", "disabled": "", "type": "checkbox"}),
        ("# A\n## Café `x`, y!", "h2", {"id": "user-content-café-x-y"}),
        ("##\xa0Cafe\u0301", "h2", {"id": "user-content-café"}),
        ("# A\n## A", "h2", {"id": "user-content-a-1"}),
        ("> [!WARNING]\n> Ice", "blockquote", {"class": "callout warning"}),
        ("[[A b#The End|label]]", "a", {"href": "#/wiki/A b/the-end"}),
        ("| a |\n| - |\n| [[b\\|c]] |", "a", {"href": "#/wiki/b/"}),
        ("[x](../a%20b.md#top)", "a", {"href": "#/markdown/../a b.md/top"}),
        ("[[1]](https://example.invalid)", "a", {"href": "https://example.invalid"}),
        ("See https://example.invalid/a?b=1.", "a", {"href": "https://example.invalid/a?b=1"}),
        ("![[a b.png|200]]", "img", {"data-src": "file:a b.png"}),
        ("![[a.png|200]]", "img", {"width": "200", "alt": "a.png"}),
        ("![[a.png|A pier|20x10]]", "img", {"width": "20", "height": "10", "alt": "A pier"}),
        ("![A pier|90](a.png)", "img", {"width": "90", "alt": "A pier"}),
        ("![[b#Part]]", "a", {"class": "embed", "href": "#/wiki/b/part"}),
        ("[[b#Part#Detail]]", "a", {"href": "#/wiki/b/detail"}),
        ("[[b#^Ab-1]]", "a", {"href": "#/wiki/b/^ab-1"}),
        ("[x](b.md#%5Eab)", "a", {"href": "#/markdown/b.md/^ab"}),
        ("Words ^Ab-1", "p", {"id": "user-content-^ab-1"}),
        ("- one ^ab", "li", {"id": "user-content-^ab"}),
        ("| a |\n| - |\n\n^ab", "table", {"id": "user-content-^ab"}),
        ("> [!tip]+ Open\n> x", "details", {"open": ""}),
        ("```py title=a\nreturn\n```", "span", {"class": "code-k"}),
        ("$$\nx\n$$", "math", {"display": "block"}),
        ("```math\nx\n```", "math", {"display": "block"}),
        ("$\\color{red}x$", "mrow", {"data-style": "color:#FF0000;"}),
        ("a[^n]\n\n[^n]: Note", "li", {"id": "user-content-fn-note-1"}),
        ("<IMG SRC='//example.invalid/a'>", "img", {"data-src": "//example.invalid/a"}),
    ],
)
def test_markdown_as_github_and_obsidian_show_it(text, tag, attributes):
    assert attributes.items() <= dict(elements(plain_html(text)))[tag].items()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("==a **b**== c", "<p><mark>a <strong>b</strong></mark> c</p>"),
        ("a == b, c === d == e", "<p>a == b, c === d == e</p>"),
        ("`==a== $b$ %%c%%`", "<p><code>==a== $b$ %%c%%</code></p>"),
        ("a %%aside%% b\n\n%%\n# Later\n%%\n", "<p>a b</p>"),
        ("$5 or $6, and US$7", "<p>$5 or $6, and US$7</p>"),
        ("$x^2$", "<p><math><msup><mi>x</mi><mn>2</mn></msup></math></p>"),
        ("$\\nosuch<b>$", "<p>$\\nosuch&lt;b&gt;$</p>"),
        ("List<String>, Set<Object>", "<p>List&lt;String&gt;, Set&lt;Object&gt;</p>"),
        ("<!-- open\n\n*b*", "<p>&lt;!-- open</p><p><em>b</em></p>"),
        ("<!-- a\n\nb -->\n\n<kbd>c</kbd>", "<p><kbd>c</kbd></p>"),
        ("2^10", "<p>2^10</p>"),
        ("```nosuch\n<b>\n```", "<pre><code>&lt;b&gt;\n</code></pre>"),
        (
            "> [!faq]- Why *so*?\n> Ice",
            '<blockquote class="callout warning"><details><summary class="callout-title">'
            "Why <em>so</em>?</summary><p>Ice</p></details></blockquote>",
        ),
    ],
)
def test_the_whole_of_a_short_text(text, html):
    assert plain_html(text).replace(">\n", ">").strip() == html.replace(">\n", ">")


def test_a_formula_that_the_converter_cannot_bear_shows_as_written():
    endless, deep = r"\newcommand{\a}[1]{\a{#1#1}}\a{x}", "x^{" * 1200 + "x" + "}" * 1200
    html = plain_html(f"$y$ ${endless}$ ${deep}$ The end")
    assert "<mi>y</mi>" in html and endless in html and "The end" in html


def test_code_holds_no_links():
    assert "<a" not in plain_html("`[[a]]`\n\n```\n[[b]] https://example.invalid\n```")


PIECES = [
    *("<script>", "</script>", "<img ", "<a ", "<svg ", "<form>", "<style>", "<iframe ", "<input "),
    *("<h1 ", "src=", "href=", "srcset=", "data-src=", "onerror=", "style=", "id=", "class=top"),
    *("javascript:x", "java\tscript:x", "data:text/html,x", "//example.invalid", "wiki:", "#"),
    *("[", "]", "[[", "]]", "(", ")", "!", "|", '"', "'", ">", " ", "\n", "\n\n", "- ", "`", "x"),
    *("<math ", "<mtext>", "<annotation-xml ", "data-style=position:fixed", "==", "[^", "```js\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_nothing_in_a_page_runs_loads_or_passes_for_the_dashboard(text):
    for tag, attributes in elements(plain_html(text)):
        assert tag not in ("script", "svg", "form", "style", "iframe")
        assert not {"src", "srcset", "onerror", "style"} & attributes.keys()
        assert attributes.get("href", "#/").startswith(("#/", "//"))
        assert attributes.get("id", "user-content-").startswith("user-content-")
        assert "position" not in attributes.get("data-style", "")
        assert "top" not in attributes.get("class", "")


def test_links_are_resolved_for_the_caller(site):
    text = "[[deploy#Steps]] [r](../public/refunds.md) [f](../team/) [[#Top]] [n](../../x.md)"
    assert addresses(site.http, "public/a.md", text) == [
        "#/page/runbooks/deploy.md?heading=steps",
        "#/page/public/refunds.md",
        "#/pages/team",
        "#/page/public/a.md?heading=top",
        "#/new/x.md",
    ]
    guest = site.client("guest")
    assert addresses(guest, "public/a.md", text + " [y](/gitmem.yaml)") == [
        "#/new/deploy",
        "#/page/public/refunds.md",
        "#/new/team",
        "#/page/public/a.md?heading=top",
        "#/new/x.md",
        "#/new/gitmem.yaml",
    ]
    failure(guest.post("/api/render", json={"path": "runbooks/deploy.md"}), 404, "not_found")


def test_tags_in_the_journal_are_text(site):
    draft = {"path": "journal/agent.md", "text": "Use <b>. <!-- a <!-- key=12ab -->"}
    html = ok(site.http.post("/api/render", json=draft))["html"]
    assert html == "<p>Use &lt;b&gt;. &lt;!-- a</p>\n"


def test_a_very_long_page_is_cut_and_says_so(site):
    text = "```\n" + "a" * RENDERED_CHARS + "\n```\nThe end"
    rendered = ok(site.http.post("/api/render", json={"path": "a", "text": text}))
    assert rendered["truncated"] and "The end" not in rendered["html"]


def test_validation_names_a_secret_without_repeating_it(site):
    secret = site.kb.get("services/keys.md").text.split()[1]
    reply = site.http.post("/api/validate", json={"path": "a", "text": f"\n[[{secret}]]"})
    assert [(p["line"], p["code"]) for p in ok(reply)["problems"]] == [(2, "secret_detected")]
    assert secret not in reply.text


def test_edits_that_clash_are_both_kept_between_markers(site):
    rivals = {"path": "a", "base": "six\n", "current": "seven\r\n", "edited": "eight\n"}
    merged = ok(site.http.post("/api/merge", json=rivals))
    assert not merged["clean"]
    assert merged["text"].splitlines()[1::2] == ["seven", "eight"]


def test_only_the_clash_is_between_markers(site):
    text = "---\nn: {}\n---\n{}\n\nport {}\n".format
    rivals = {"base": text(1, "a", 80), "current": text(2, "a", 81), "edited": text(1, "b", 82)}
    merged = ok(site.http.post("/api/merge", json={"path": "a", **rivals}))
    assert merged["text"].startswith("---\nn: 2\n---\nb\n\n<<<<<<< current\nport 81\n=======\n")
