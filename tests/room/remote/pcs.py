"""PCs as network namespaces, each with its own name and clock, on a switch that is one too.

Run as a program, it is an amplifier whose last channel holds each sample's true time.
"""

import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from cyborg.record.messages.eeg import StreamDescription
from cyborg.runtime.streams.network import Network, now
from cyborg.runtime.streams.outlet import Outlet
from tests.support import wait_for

SITES = ("Fp1", "Fp2", "Cz", "Pz")
RATE_HZ, CHUNK, WRAP_S = 2048, 27, 16


class Lab:
    """Nothing here can reach, or be reached from, any other network."""

    def __init__(self, stack, scratch):
        self._stack, self._scratch, self._prefix = stack, scratch, f"cyborg{secrets.token_hex(3)}"
        self.addresses, self.skews_s = {}, {}
        self._namespace("switch")
        self._bridge("lan")

    def _namespace(self, name):
        subprocess.run(["ip", "netns", "add", f"{self._prefix}{name}"], check=True)
        self._stack.callback(subprocess.run, ["ip", "netns", "del", f"{self._prefix}{name}"])
        self.do(name, "ip link set lo up")

    def _in(self, name):
        return ["ip", "netns", "exec", f"{self._prefix}{name}"]

    def do(self, name, command, **options):
        return subprocess.run([*self._in(name), *command.split()], check=True, text=True, **options)

    def _bridge(self, name, *links):
        self.do("switch", f"ip link add {name} up type bridge")
        for link in links:
            self.do("switch", f"ip link set {link} up master {name}")

    def _keep(self, command, **options):
        process = self._stack.enter_context(subprocess.Popen(command, **options))
        self._stack.callback(process.kill)
        return process

    def add(self, pc, skew_s, delay_ms=None):
        """`delay_ms`, such as 20+20 for anything from 0 to 40, holds in each direction."""
        self._namespace(pc)
        self.addresses[pc], self.skews_s[pc] = f"192.0.2.{len(self.addresses) + 1}", skew_s
        self.do("switch", f"ip link add {pc} type veth peer eth0 netns {self._prefix}{pc}")
        self.do(pc, f"ip addr add {self.addresses[pc]}/24 dev eth0")
        self.do(pc, "ip link set eth0 up")
        onward = pc
        if delay_ms:
            near, onward, hub = f"{pc}near", f"{pc}far", self._scratch / f"{pc}hub"
            for tap in (near, onward):
                self.do("switch", f"ip tuntap add {tap} mode tap")
            self._bridge(f"{pc}cable", pc, near)
            quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
            self._keep([*self._in("switch"), "vde_switch", "-x", "-t", near, "-s", hub], **quiet)
            wait_for((hub / "ctl").exists)
            wire = ["wirefilter", "-v", f"{hub}:tap://{onward}", "-d", delay_ms]
            self._keep([*self._in("switch"), *wire], **quiet)
        self.do("switch", f"ip link set {onward} up master lan")

    def filter(self, pc, rule):
        """Drop the packets from other PCs that fit an nftables rule. None lifts that."""
        chain = "chain in { type filter hook input priority 0; iif eth0 %s drop; }"
        table = f"table inet lab {{ {chain % rule}\n}}" if rule is not None else ""
        self.do(pc, "nft -f -", input=f"flush ruleset\n{table}\n")

    def start(self, pc, *arguments):
        own = ["unshare", "--uts", "--time", f"--monotonic={self.skews_s[pc]}", "--kill-child"]
        named = ["sh", "-c", f'hostname {pc} && exec "$@"', "sh", sys.executable, "-m"]
        environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*self._in(pc), *own, *named, *map(str, arguments)]
        return self._keep(command, env=environment | {"COLUMNS": "200"}, text=True, **pipes)

    def amplifier(self, pc, source_id):
        return self.start(pc, "tests.room.remote.pcs", source_id, self.skews_s[pc])


@contextmanager
def lab_of_namespaces(scratch):
    for program in ("ip", "nft", "unshare", "vde_switch", "wirefilter"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    if os.geteuid():
        pytest.skip("only root can make network namespaces")
    with ExitStack() as stack:
        yield Lab(stack, scratch)


def amplify(source_id, skew_s):
    labels, rng = (*SITES, "EX1", "EX2", "Time"), np.random.default_rng(0)
    stream = StreamDescription("BioSemi", source_id, RATE_HZ, labels, ("microvolts",) * len(labels))
    outlet, began = Outlet(Network(), stream), now()
    for first in range(0, 400 * RATE_HZ, CHUNK):
        times = began + np.arange(first, first + CHUNK) / RATE_HZ
        samples = rng.normal(0, 10, (CHUNK, len(labels))).astype(np.float32)
        samples[:, -1] = (times - skew_s) % WRAP_S
        time.sleep(max(0, times[-1] - now()))
        outlet.push(samples, times + rng.uniform(-0.003, 0.003))


if __name__ == "__main__":
    amplify(sys.argv[1], float(sys.argv[2]))
