import copy
import json
import tomllib

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import GitmemError
from gitmem.clients import jsonc
from gitmem.clients.settings_files import SettingsFile

COMMENTED = [
    '// top\n{\n  // why\n  "a": 1, /* b */ "url": "http://x//y" // last\n}\n// end',
    '{\n\t"a": [1, 2,], // beside\n\t"hooks": {"Stop": [/* none */]},\n}',
    '{"hooks": {"Stop": [{"x": 1e+21} // theirs\n]}, "é": "\\u00e9"}',
    "{ // nothing yet\n}",
    '{"a":1}',
    "{}",
]
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(["", "//", "é\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@pytest.mark.parametrize("text", COMMENTED)
def test_adding_and_removing_gives_back_the_same_json(text):
    old = json5.loads(text)
    new = copy.deepcopy(old)
    new.setdefault("hooks", {}).setdefault("Stop", []).append({"command": "x"})
    new["servers"] = {"gitmem": {"args": ["mcp"]}}
    added = jsonc.rewrite(text, old, new)
    assert json5.loads(added) == new
    assert jsonc.rewrite(added, new, old) == text


@given(VALUES, VALUES, st.sampled_from([None, 1]))
def test_any_change_holds_the_new_value_and_the_outer_comments(old, new, indent):
    text = f'{{ // one\n"v": {json.dumps(old, indent=indent)} // two\n}}'
    changed = jsonc.rewrite(text, {"v": old}, {"v": new})
    assert json5.loads(changed) == {"v": new}
    assert "// one" in changed and "// two" in changed


def saved(path, change):
    file = SettingsFile(path)
    change(file)
    file.save(file.new_bytes(), new_mode=0o600)
    return path.read_text()


@pytest.mark.parametrize(
    "text",
    [
        'model = "o" # mine',
        '[mcp_servers.a]\ncommand = "a"\n\n# About profiles\n[profiles.x]\nmodel = "o"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n\n\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\nmodel = "o"\n',
        "# only a comment\n",
    ],
)
def test_adding_and_removing_gives_back_the_same_toml(tmp_path, text):
    def remove(file):
        file.data = tomllib.loads(text)

    path = tmp_path / "config.toml"
    path.write_text(text)
    added = saved(path, lambda file: file.table("mcp_servers").update(gitmem={"args": ["é"]}))
    assert tomllib.loads(added)["mcp_servers"]["gitmem"] == {"args": ["é"]}
    assert saved(path, remove) == text


def test_a_comment_written_after_our_table_outlives_it(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text('[mcp_servers.gitmem]\ncommand = "g"\n\n# My profile\n[profiles.x]\na = 1\n')
    assert saved(path, lambda file: file.data.pop("mcp_servers")).startswith("# My profile\n[prof")


def test_a_file_that_its_client_changes_meanwhile_is_left_to_it(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text("{}")
    file = SettingsFile(path)
    file.data["ours"] = 1
    path.write_text('{"theirs": 1}')
    with pytest.raises(GitmemError, match="another program"):
        file.save(file.new_bytes(), new_mode=0o600)
    assert path.read_text() == '{"theirs": 1}'
