"""Who may reach the console, and what it costs the session."""

import http.client
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil

from cyborg.record.messages.room import Note
from tests.support import wait_for

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}
SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport="


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse()
    finally:
        connection.close()


def test_only_this_pc_with_the_secret_and_from_the_page_itself_gets_in(stage):
    url = stage.console.url
    address = urlsplit(url)
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [each.ip for each in listening if each.port == address.port] == ["127.0.0.1"]
    root, own = address.path, f"http://{address.netloc}"
    for path, headers, status in (
        ("", {}, 200),
        (SOCKET + "polling", {}, 200),
        (SOCKET + "websocket", UPGRADE, 101),
    ):
        assert get(url, root + path, Origin=own, **headers).status == status
        for wrong in ("/", root[:-2] + "/", root[:-1] + "x/", "/%C3%A9/"):
            assert get(url, wrong + path, Origin=own, **headers).status == 403
        for origin in ("http://example.invalid", "null", f"http://127.0.0.1:{address.port - 1}"):
            assert get(url, root + path, Origin=origin, **headers).status == 403
        rebound = f"example.invalid:{address.port}"
        named = {"Host": rebound, "Origin": f"http://{rebound}"}
        assert get(url, root + path, **named, **headers).status == 403
    page = get(url, root)
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "Set-Cookie" not in page.headers


def test_the_address_for_a_command_line_gives_no_secret_away_and_works_once(stage):
    url, launch = stage.console.url, urlsplit(stage.console.launch_url).path
    assert launch not in url
    assert get(url, launch, Origin="http://example.invalid").status == 403
    assert get(url, launch).headers["Location"] == urlsplit(url).path
    assert get(url, launch).status == 403


def test_after_its_close_the_port_is_free_and_hearing_is_harmless(stage):
    stage.console.close()
    port = urlsplit(stage.console.url).port
    wait_for(lambda: all(c.laddr.port != port for c in psutil.Process().net_connections()))
    socket.create_server(("127.0.0.1", port)).close()
    stage.tell(Note(text="late"))
    stage.console.close()


GUEST = """
import signal, sys, time, urllib.request
from pathlib import Path
import psutil
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.server import Console
from cyborg.storage.folder import SessionFolder

handlers = lambda: [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
before, said = handlers(), []
folder = SessionFolder.open(Path(sys.argv[1]))
console = Console(ConsoleContext(folder, said.append, dict, lambda: 1 / 0, time.time))
time.sleep(0.3)
assert "nicegui" not in sys.modules
page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(console.url).read()
assert b"could not be drawn" in page and "logs/console.log" in said[0].text
assert handlers() == before and not psutil.Process().children()
console.close()
"""


def test_even_a_failing_console_leaves_its_process_as_it_was(recorded, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", GUEST, recorded.path], cwd=tmp_path, capture_output=True, text=True
    )
    log = recorded.log("console").read_text()
    recorded.log("console").unlink()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []
    assert "ZeroDivisionError" in log
