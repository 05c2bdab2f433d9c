"""A live session whose terminal is idle, blocked or interrupted."""

import json
import re
import subprocess
import sys

import pytest
import requests

from cyborg.cli.terminal.commands import HELP
from tests.support import finish, read_until, start, wait_for, write_protocol


def test_the_console_loads_and_the_session_ends_while_its_terminal_takes_no_output(tmp_path):
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 6}})
    options = "--participants", "P1", "--simulate", "--headless", "--out", tmp_path / "s"
    session = start("run", protocol, *options)
    try:
        url = re.search(r"Console: (\S+)", read_until(session, "Console: "))[1]
        read_until(session, "trial 1 ")
        # Each ? is answered with the help, which is far more than a pipe holds. Nobody reads it,
        # and the input stays open.
        session.stdin.write("p\n" + "?\n" * 1500)
        session.stdin.flush()
        with requests.Session() as http:
            http.trust_env = False
            page = http.get(url, timeout=120)
        assert page.status_code == 200 and "Abort" in page.text
        session.stdin.write("r\n")
        session.stdin.flush()
        wait_for((tmp_path / "s/report.html").exists, seconds=150)
        said = read_until(session, "Session complete")
        assert session.wait(30) == 0
        finish(session)
    finally:
        session.kill()
    assert said.count(f"{HELP} The seats are") == 1500
    assert re.findall(r"^trial (\d)", said, re.MULTILINE) == list("23456")
    assert json.loads((tmp_path / "s/session.json").read_text())["status"] == "complete"


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_typed_lines_arrive_whole_however_they_end(tmp_path, source):
    typed = b"note " + b"x" * 5000 + b"\r\n\nq"
    (tmp_path / "typed").write_bytes(typed)
    command = [
        sys.executable,
        "-c",
        "from cyborg.cli.terminal.keys import lines; print(list(lines()))",
    ]
    with (tmp_path / "typed").open("rb") as file:
        given = {"input": typed} if source == "pipe" else {"stdin": file}
        said = subprocess.check_output(command, **given)
    assert said.decode().strip() == repr(["note " + "x" * 5000, "", "q"])


def test_the_null_device_is_no_terminal_and_has_no_lines():
    code = "from cyborg.cli.terminal import keys\nprint(keys.has_terminal(), list(keys.lines()))"
    said = subprocess.check_output([sys.executable, "-c", code], stdin=subprocess.DEVNULL)
    assert said.strip() == b"False []"
