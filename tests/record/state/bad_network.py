"""A virtual session whose messages are delayed, for the tests of what all roles make of them."""

import heapq
import math
from collections import defaultdict
from itertools import count
from types import SimpleNamespace

from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import NEW_RUN
from cyborg.runtime import virtual_shell

SMALL_CAP = {
    "cap": "custom",
    "rate_hz": 128,
    "channels": {s: s for s in ("Fp1", "Fp2", "Cz", "Pz")},
}


class PowerCut(Exception):
    pass


def over_a_bad_network(rng):
    """Return a virtual session in which each link keeps its order, and now and then stalls."""

    class Delayed(virtual_shell.VirtualSession):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self._underway, self._free_at, self._order = [], defaultdict(float), count()
            wire = SimpleNamespace(wake_at=self._next_arrival, close=lambda: None)
            self.actors["wire"] = SimpleNamespace(core=wire, begin=list, tick=self._arrive)

        def _next_arrival(self):
            return self._underway[0][0] if self._underway else math.inf

        def _arrive(self, now):
            _, _, role, envelope = heapq.heappop(self._underway)
            return self.actors[role].receive(envelope, now)

        def _spread(self, items):
            for item in items:
                if not isinstance(item, Envelope):
                    self._spread_samples(item)
                    continue
                if item.body == NEW_RUN:  # no live role begins before it has heard that
                    super()._spread([item])
                    continue
                for role in self._peers[item.sender]:
                    stalls = role == "fusion" and rng.random() < 0.06
                    delay_s = rng.uniform(1, 3) if stalls else rng.expovariate(100)
                    at = max(self._free_at[item.sender, role], self._now + delay_s)
                    self._free_at[item.sender, role] = at
                    heapq.heappush(self._underway, (at, next(self._order), role, item))

        def _spread_samples(self, chunk):
            for binding in (b for b in self._bindings if b.stream.source_id == chunk.source):
                for role in ("recorder", "decoder"):
                    self._spread(self.actors[role].receive(binding.pick(chunk), self._now))

    return Delayed
