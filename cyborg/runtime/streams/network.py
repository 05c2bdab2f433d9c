"""liblsl's configuration. Left alone, it multicasts its searches to the whole site."""

from collections.abc import Sequence
from typing import Any

import pylsl

from cyborg.protocol.firewall import LSL_PORTS

_CONFIGURATION = """
[ports]
IPv6 = disable
BasePort = {ports.start}
PortRange = {count}
[multicast]
ResolveScope = machine
MachineAddresses = {{127.0.0.1}}
[lab]
KnownPeers = {{{peers}}}
SessionID = {scope}
[tuning]
MulticastMinRTT = 0.05
UnicastMinRTT = 0.25
[log]
level = -3
"""


def now() -> float:
    """Return the time on LSL's clock, which all processes of one PC share."""
    return float(pylsl.local_clock())


def configuration(hosts: Sequence[str] = (), scope: str = "default") -> str:
    """Return liblsl's settings for searching only this PC and these hosts."""
    peers = ", ".join(("127.0.0.1", *hosts))
    return _CONFIGURATION.format(peers=peers, scope=scope, ports=LSL_PORTS, count=len(LSL_PORTS))


class Network:
    """The way to every stream, so that no LSL call can come before the configuration.

    Streams are sought on this PC and on `hosts`. Those of another `scope` are invisible; other
    programs' streams are in "default". liblsl reads its configuration once in a process.
    """

    _in_force: str | None = None

    def __init__(self, hosts: Sequence[str] = (), scope: str = "default") -> None:
        self.hosts = ("127.0.0.1", *hosts)
        content = configuration(hosts, scope)
        if Network._in_force is None:
            pylsl.set_config_content(content)
            Network._in_force = content
        elif content != Network._in_force:
            raise RuntimeError("LSL is configured otherwise in this process; start a new one")

    def find(self, query: str, wait_s: float, enough: int = 1024) -> list[Any]:
        """Return the streams that match an XPath query, early once there are `enough`."""
        return list(pylsl.resolve_bypred(query, minimum=enough, timeout=wait_s))

    def outlet(self, info: Any, buffer_s: int) -> Any:
        return pylsl.StreamOutlet(info, max_buffered=buffer_s)

    def library_version(self) -> int:
        """Return liblsl's, such as 117 for 1.17."""
        return int(pylsl.library_version())

    def info(self, *fields: object) -> Any:
        return pylsl.StreamInfo(*fields)
