import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gitmem import KnowledgeBase
from tests.programs import require


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    with KnowledgeBase.init(tmp_path / """my "é" 100%h $HOME; it's <a> & b\\""") as kb:
        yield kb.root


@pytest.mark.parametrize("interpreter", ["python", 'py"th$on 100%'])
def test_systemd_accepts_the_unit(awkward, cli, tmp_path, monkeypatch, interpreter):
    (tmp_path / interpreter).symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(tmp_path / interpreter))
    line = ("-C", awkward, "service", "--format", "systemd", "--interval", "5")
    made = cli(*line, "--install", "--json").json
    file = Path(made["file"])
    assert file.parent == tmp_path / "config/systemd/user" and file.read_text() == cli(*line).out
    start = next(row for row in made["text"].splitlines() if row.startswith("ExecStart="))
    assert "%h" not in start.replace("%%", "") and "$" not in start.replace("$$", "")
    words = shlex.split(start.replace("%%", "%").replace("$$", "$"))
    assert words[-5:] == ["-C", str(awkward), "watch", "--interval", "5"]
    verify = [require("systemd-analyze"), "verify", "--man=no", file]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert done.returncode == 0 and file.name not in done.stderr, done.stderr


def test_a_launchd_job_serves_with_no_token_in_its_log(awkward, cli, tmp_path):
    options = ("serve", "--port", "7400", "--format", "launchd", "--install", "--json")
    file = Path(cli("-C", awkward, "service", *options).json["file"])
    job = plistlib.loads(file.read_bytes())
    assert file == tmp_path / "home/Library/LaunchAgents" / f"{job['Label']}.plist"
    assert job["ProgramArguments"][0] == sys.executable
    assert job["ProgramArguments"][-5:] == [str(awkward), "serve", "--port", "7400", "--no-link"]
    assert os.path.dirname(sys.executable) in job["EnvironmentVariables"]["PATH"]


def test_a_windows_task_starts_at_log_on_with_no_window_or_time_limit(tmp_path, cli):
    with KnowledgeBase.init(tmp_path / "it's é & more") as kb:
        made = cli("-C", kb.root, "service", "--format", "task", "--install", "--json").json
    task = ElementTree.parse(made["file"])
    assert Path(made["file"]).read_text("utf-16") == made["text"]
    assert task.findtext(".//{*}LogonTrigger/{*}UserId")
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"
    assert task.findtext(".//{*}Command").endswith('pythonw.exe"')
    assert task.findtext(".//{*}Arguments").endswith(f' -C "{kb.root.as_posix()}" watch')


def test_printing_installs_nothing_and_each_base_has_its_own_name(awkward, kb, cli):
    made = [cli("-C", root, "service", "--json").json for root in (awkward, kb.root)]
    assert made[0]["name"] != made[1]["name"]
    assert not any(os.path.exists(one["file"]) for one in made)


@pytest.mark.parametrize("words", ["search", "watch --port 1", "serve --port x", "--interval 0"])
def test_a_command_that_would_not_start_is_refused(kb, cli, words):
    done = cli("-C", kb.root, "service", *words.split())
    assert (done.code, done.out) == (2, "")


def test_a_line_end_in_the_path_is_refused(tmp_path, cli):
    with KnowledgeBase.init(tmp_path / "a\nExecStartPre=b") as kb:
        assert cli("-C", kb.root, "service", "--json").json["error"]["code"] == "invalid_path"
