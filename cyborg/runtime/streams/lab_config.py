"""A lab's own lsl_api.cfg. Amplifiers' apps obey it and cyborg does not, so they can miss
each other.
"""

import configparser
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from cyborg.protocol.firewall import LSL_BASE_PORT, LSL_PORTS

_NAME = "lsl_api.cfg"
_SYSTEM_FILE = Path("/etc/lsl_api", _NAME)
_THIS_PC = ("127.0.0.1", "localhost", "::1")
_USUAL_PORT_RANGE = 32  # liblsl's own


@dataclass(frozen=True)
class LabConfig:
    """One such file. Its words hold no name or address, since they go into records and reports."""

    place: str
    conflicts: tuple[str, ...]
    """Each setting that can keep a stream from cyborg, with its remedy."""

    def __str__(self) -> str:
        ignored = f"cyborg does not use {self.place}"
        if not self.conflicts:
            return f"{ignored}; nothing in it keeps a stream from cyborg."
        return f"{ignored}, but amplifiers' apps may. {' '.join(self.conflicts)}"


def lab_configs(hosts: Collection[str] = ()) -> list[LabConfig]:
    """Return every file that liblsl could read on this PC. `hosts` are those of the rig."""
    found = {path.resolve(): place for place, path in _places() if os.access(path, os.R_OK)}
    return [LabConfig(place, tuple(_conflicts(path, hosts))) for path, place in found.items()]


def _places() -> Iterator[tuple[str, Path]]:
    """liblsl takes the first of these, but an app may start in another folder or environment."""
    environment = os.environ
    if named := environment.get("LSLAPICFG"):
        yield "the file that LSLAPICFG names", Path(named)
    yield f"the {_NAME} in the working folder", Path(_NAME)
    drive_home = environment.get("HOMEDRIVE", "") + environment.get("HOMEPATH", "")
    for home in filter(None, (environment.get("HOME"), environment.get("USERPROFILE"), drive_home)):
        yield f"the {_NAME} in your home's folder lsl_api", Path(home, "lsl_api", _NAME)
    yield f"the system's {_NAME}, in the folder lsl_api of etc", _SYSTEM_FILE


def _conflicts(path: Path, hosts: Collection[str]) -> Iterator[str]:
    settings = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        settings.read_file(line.strip() for line in lines)  # liblsl allows indented lines
        base = settings.getint("ports", "BasePort", fallback=LSL_BASE_PORT)
        count = settings.getint("ports", "PortRange", fallback=_USUAL_PORT_RANGE)
    except (OSError, ValueError, configparser.Error):
        yield "It cannot be read as LSL's settings; correct it, or remove it."
        return
    remove = "remove that line, on the amplifiers' PCs too, and restart their apps."
    if settings.get("lab", "SessionID", fallback="default") != "default":
        yield f"Its SessionID hides their streams from cyborg; {remove}"
    ports = f"cyborg looks only on ports {LSL_PORTS[0]}-{LSL_PORTS[-1]}"
    if base not in LSL_PORTS:
        yield f"Its BasePort is {base}, and {ports}; {remove}"
    elif base + count - 1 > LSL_PORTS[-1]:
        yield f"Its PortRange reaches {base + count - 1}, and {ports}; {remove}"
    if settings.get("ports", "IPv6", fallback="") in ("force", "forced"):
        yield f"It forces IPv6, and cyborg uses IPv4; {remove}"
    peers = settings.get("lab", "KnownPeers", fallback="").strip("{}").split(",")
    searched = {host.lower() for host in ("", *_THIS_PC, *hosts)}
    if others := {peer.strip().lower() for peer in peers} - searched:
        yield (
            f"cyborg does not look on {len(others)} of its KnownPeers unless the rig names them; "
            "list those that have an amplifier under hosts."
        )
