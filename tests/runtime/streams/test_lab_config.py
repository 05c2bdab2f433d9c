"""A lab's own lsl_api.cfg: what is said of it, and that real liblsl bears that out."""

import secrets
import subprocess
import sys

import pytest

from cyborg.runtime.streams import lab_config
from cyborg.runtime.streams.inlet import Finder
from cyborg.runtime.streams.lab_config import lab_configs
from tests.support import cyborg, read_until, write_protocol, write_yaml

# The amplifier's app of these tests must stay on this PC too.
CONFINED = """
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1}
"""
APP = """
import sys, pylsl
pylsl.set_config_content(open("lsl_api.cfg").read())
outlet = pylsl.StreamOutlet(pylsl.StreamInfo(sys.argv[1], "EEG", 1, 100, "float32", "a"))
print("sending", flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def bare_pc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("LSLAPICFG", "USERPROFILE", "HOMEDRIVE", "HOMEPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(lab_config, "_SYSTEM_FILE", tmp_path / "etc/lsl_api/lsl_api.cfg")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_every_place_of_liblsl_s_is_looked_at_and_each_file_told_once(tmp_path, monkeypatch):
    assert lab_configs() == []
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "own.cfg"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "profile"))
    places = ("", "home/lsl_api/", "profile/lsl_api/", "etc/lsl_api/")
    for count, name in enumerate(("own.cfg", *(f"{p}lsl_api.cfg" for p in places)), start=1):
        put(tmp_path / name, "")
        assert len(lab_configs()) == count
    monkeypatch.setenv("LSLAPICFG", "lsl_api.cfg")
    assert len(lab_configs()) == 4


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[lab]\nSessionID = default\nKnownPeers = {localhost, AMP-1}", "nothing in it keeps"),
        ("[ports]\nMulticastPort = 17000\nIPv6 = disable\nPortRange = 128", "nothing in it keeps"),
        ("\ufeff[lab]\r\n; ours\r\nKnownPeers = {}\r\n  SessionID=smith\r\n", "SessionID hides"),
        ("[lab]\nKnownPeers = {amp-1, smith, 192.0.2.7}", "on 2 of its KnownPeers"),
        ("[ports]\nBasePort = 17000", "BasePort is 17000, and cyborg looks only on ports 16572-"),
        ("[ports]\nPortRange = 200", "PortRange reaches 16771"),
        ("[ports]\nIPv6 = force", "forces IPv6"),
        ("[ports]\nBasePort = smith", "cannot be read"),
        ("smith\0", "cannot be read"),
    ],
)
def test_what_matters_in_it_is_named_and_no_name_or_address_is(tmp_path, text, said):
    put(tmp_path / "lsl_api.cfg", text)
    (config,) = lab_configs(["amp-1"])
    assert said in str(config) and bool(config.conflicts) != ("nothing" in said)
    assert "smith" not in str(config) and "192" not in str(config)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("section", "line"),
    [
        ("lab", "SessionID = ours"),
        # On its own PC, and only there, a stream is also asked for on the multicast port.
        ("ports", "BasePort = 17000\nMulticastPort = 16999"),
        ("ports", "MulticastPort = 17000"),
    ],
)
def test_a_setting_is_objected_to_if_it_hides_a_stream(network, tmp_path, section, line):
    def seen(line):
        sections = {"ports": "IPv6 = disable", "lab": "KnownPeers = {127.0.0.1}"}
        sections[section] += f"\n{line}"
        text = CONFINED + "".join(f"[{name}]\n{lines}\n" for name, lines in sections.items())
        put(tmp_path / "lsl_api.cfg", text)
        name, pipes = secrets.token_hex(4), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", APP, name], text=True, **pipes) as app:
            read_until(app, "sending")
            return any(Finder(network, [name]).look() for _ in range(2))

    assert seen(line) == (not lab_configs()[0].conflicts)
    assert seen("")  # the remedy


@pytest.mark.slow
def test_check_warns_of_it_and_finds_streams_as_before(biosemi_app, tmp_path, monkeypatch):
    put(tmp_path / "own.cfg", f"{CONFINED}[ports]\nIPv6 = disable\n[lab]\nSessionID = ours\n")
    seat = {"name": "a", "host": "127.0.0.1", "eeg": {"source_id": biosemi_app().source_id}}
    rig = {"operator": "127.0.0.1", "port": 16_873, "stream_wait_ms": 3000, "seats": [seat]}
    monkeypatch.setenv("LSLAPICFG", "own.cfg")
    options = "--rig", write_yaml(tmp_path / "rig.yaml", rig), "--rehearsal"
    output = " ".join(cyborg("check", write_protocol(tmp_path), *options, status=2).split())
    assert "WARNING room lsl_api.cfg cyborg does not use the file that LSLAPICFG names" in output
    assert "SessionID hides" in output and "ok a stream BioSemi" in output
    assert "ports 16572-16699 and TCP port 16873 on public networks too" in output
