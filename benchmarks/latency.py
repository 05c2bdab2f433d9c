"""How soon the live decoder and fusion answer over real LSL, with mne-lsl on the same stream.

    python benchmarks/latency.py

The roles run as they do in a session; this script plays all the others, on loopback. Simulated
data. It takes about four minutes, and needs an otherwise idle machine.
"""

import argparse
import queue
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import cyborg.cli  # noqa: F401  # sets the environment that the command gives its roles
from cyborg.decoding import engines
from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.trials import Trials
from cyborg.protocol.engines import Decoder
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.simulation import Simulation
from cyborg.record.messages import roles
from cyborg.record.messages.conductor import Closed, Start
from cyborg.record.messages.mailbox import Mailbox
from cyborg.record.messages.results import Confidence, Decision, Filtering, Model, Provisional
from cyborg.record.messages.room import START, Flowing, Ready
from cyborg.record.messages.seat import Response, Shown
from cyborg.runtime.child_process import Child, Ticket
from cyborg.runtime.processes import stop
from cyborg.runtime.streams.bus import Bus
from cyborg.runtime.streams.network import Network, configuration, now
from cyborg.runtime.streams.outlet import Outlet
from cyborg.runtime.topology import peers
from cyborg.simulation.amplifier import Amplifier
from cyborg.storage.folder import SessionFolder
from cyborg.study.create import describe, seat_members, simulated_rig

SESSION = "benchmark" + str(psutil.Process().pid)
RATE_HZ, CHUNK, TRIAL_CHUNKS = 2048, 27, 120
LEARNT_FROM, TRIALS, ROUNDS = 8, 36, 150
# Placed so that the epoch's last sample is in the middle of a chunk for both, whose epochs differ
# by the 32 samples between 31/64 s and the half second.
OUR_LAST, THEIR_LAST, INTO_CHUNK = 992, 1024, 13


class Others:
    """Every role but the one that is measured."""

    def __init__(self, network, folder, role):
        self.heard, self._inbox = [], queue.SimpleQueue()
        names = peers(folder, role)
        self._boxes = {name: Mailbox(SESSION, name, [role]) for name in names}
        self._buses = {
            name: Bus(network, SESSION, name, [role] * (name == names[0]), self._inbox.put)
            for name in names
        }

    def say(self, role, body):
        envelope = self._boxes[role].post(body, now())
        self._buses[role].send(envelope)
        return envelope.sent

    def listen(self):
        while not self._inbox.empty():
            packet = self._inbox.get()
            taken = [box.accept(packet, now()) for box in self._boxes.values()]
            self.heard += [taken[0]] if taken[0] else []
        for name, box in self._boxes.items():
            for receipt in box.due(now()):
                self._buses[name].send(receipt)

    def sent(self, kind):
        return [envelope for envelope in self.heard if isinstance(envelope.body, kind)]

    def wait_for(self, kind, count=1, meanwhile=lambda: time.sleep(0.002)):
        deadline = now() + 60
        while len(self.sent(kind)) < count:
            assert now() < deadline, f"no {kind.__name__} came"
            meanwhile()
            self.listen()

    def close(self):
        for bus in self._buses.values():
            bus.close()


@contextmanager
def running(network, role, seats, protocol):
    rig = simulated_rig(seats)
    members = seat_members(rig, [f"p{n}" for n in range(seats)], True, False)
    info = describe("simulated", "live", members, 0, protocol, 0).model_copy(update={"id": SESSION})
    with tempfile.TemporaryDirectory() as scratch:
        folder = SessionFolder(Path(scratch) / "session", info, protocol, rig)
        folder.create(Schedule(blocks=()), {}, {})
        others = Others(network, folder, role)
        others.say(roles.OPERATOR, START)
        child = Child(folder, role, Ticket(start=1)).process
        try:
            yield others, psutil.Process(child.pid)
        finally:
            stop([child])
            others.close()


class Feed:
    """Pushes one amplifier's chunks at their pace, and notes when."""

    def __init__(self, network, loop_s):
        eeg = simulated_rig(1).seats[0].eeg
        amplifier = Amplifier({"seat1": eeg}, Simulation(), 0)
        amplifier.until(0)
        self._samples = amplifier.until(loop_s).samples
        self._outlet = Outlet(network, amplifier.description)
        self.montage = bind("seat1", eeg, amplifier.description).montage
        self.begin, self.pushed = now(), []

    def time_of(self, sample):
        return self.begin + sample / RATE_HZ

    def push(self, trigger_at=None):
        numbers = len(self.pushed) * CHUNK + np.arange(CHUNK)
        samples = self._samples[numbers % len(self._samples)]
        samples[:, 0] = numbers == trigger_at
        time.sleep(max(0, self.time_of(numbers[-1]) - now()))
        self.pushed.append(now())
        self._outlet.push(samples, self.time_of(numbers))


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def trials(feed, process, numbers, last_step, at_click=lambda *_: None):
    """Return when each epoch's last sample was pushed, and the process's share of a core."""
    pushes, began, used = [], now(), cpu_s(process)
    for trial in numbers:
        last_chunk = len(feed.pushed) + TRIAL_CHUNKS - 10
        click = last_chunk * CHUNK + INTO_CHUNK - last_step
        for _ in range(TRIAL_CHUNKS):
            feed.push(click)
            at_click(trial, click, len(feed.pushed) == click // CHUNK + 1)
        pushes.append(feed.pushed[last_chunk])
    return np.array(pushes), (cpu_s(process) - used) / (now() - began)


def our_decoder(network, feed, count):
    with running(network, roles.DECODER, 1, Protocol(machines="none")) as (others, process):
        others.wait_for(Ready, meanwhile=feed.push)
        first_stamp = feed.time_of(len(feed.pushed) * CHUNK)
        others.say(roles.RECORDER, Flowing(seat="seat1", first_stamp=first_stamp))
        others.wait_for(Filtering, meanwhile=feed.push)

        def at_click(trial, click, is_now):
            others.listen()
            if is_now:
                marker, display = {"seat": "seat1", "trial": trial}, roles.display("seat1")
                time_s = feed.time_of(click)
                others.say(display, Shown(**marker, time=time_s - 0.6))
                others.say(display, Response(**marker, time=time_s, present=True, rt_ms=600))

        # A model is learnt first, so that no refit runs during the timing.
        numbers = range(1, LEARNT_FROM + count + 1)
        trials(feed, process, numbers[:LEARNT_FROM], OUR_LAST, at_click)
        others.wait_for(Confidence, LEARNT_FROM, feed.push)
        for trial in numbers[:LEARNT_FROM]:
            others.say(roles.CONDUCTOR, Closed(trial=trial, present=(trial + 1) % 3 > 0))
        while not any(len(each.body.trials) == LEARNT_FROM for each in others.sent(Model)):
            others.wait_for(Model, len(others.sent(Model)) + 1, feed.push)
        pushed, share = trials(feed, process, numbers[LEARNT_FROM:], OUR_LAST, at_click)
        others.wait_for(Confidence, len(numbers), feed.push)
        confidences = others.sent(Confidence)[LEARNT_FROM:]
        assert {each.body.status for each in confidences} == {"decoded"}
        return np.array([each.sent for each in confidences]) - pushed, share


def peer_process(scope):
    import mne_lsl

    mne_lsl.lsl.set_config_content(configuration(scope=scope))
    mne_lsl.set_log_level("ERROR")
    stream = mne_lsl.stream.StreamLSL(bufsize=4, name="BioSemi")
    stream.connect(acquisition_delay=0.001, timeout=20)
    stream.set_channel_types({"Trig1": "stim"}, on_unit_change="ignore")
    stream.filter(0.15, 40, picks="eeg")
    epochs = mne_lsl.stream.EpochsStream(
        stream, bufsize=4, event_id=1, event_channels="Trig1", tmin=-1, tmax=0.5, baseline=None
    ).connect(acquisition_delay=0.001)
    print("ready", flush=True)
    # Its acquisition thread notes the time itself, so that no polling of ours counts against it.
    acquire = epochs._acquire

    def noting():
        acquire()
        if epochs.n_new_epochs:
            print(now(), flush=True)
            epochs.get_data()

    epochs._acquire = noting
    time.sleep(300)


def their_epochs(feed, count):
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "peer.log")
        with log.open("w") as file:
            peer = subprocess.Popen([sys.executable, __file__, "--peer", SESSION], stdout=file)
        try:
            process, deadline = psutil.Process(peer.pid), now() + 120

            def ready():
                assert peer.poll() is None and now() < deadline, "mne-lsl cut no epoch"
                return np.array(log.read_text().partition("ready")[2].split("\n")[1:-1], float)

            while not len(ready()):
                trials(feed, process, range(1), THEIR_LAST)
            deadline = now() + 120
            pushed, share = trials(feed, process, range(count), THEIR_LAST)
            while (times := ready())[-1] < pushed[-1]:
                feed.push()
        finally:
            stop([peer])
    return times[np.searchsorted(times, pushed)] - pushed, share


def fusion(network, rounds):
    seats = [f"seat{n}" for n in range(1, 11)]
    protocol = Protocol(machines="none", rating={"window_ms": 0})
    rng, delays = np.random.default_rng(0), []
    with running(network, roles.FUSION, len(seats), protocol) as (others, _):
        others.wait_for(Ready)
        for trial in range(1, rounds + 1):
            start = Start(step=0, trial=trial, block="1", scene="", target="", at=now())
            others.say(roles.CONDUCTOR, start)
            for seat in seats:
                time.sleep(0.005)
                known = len(others.sent(Provisional))
                click = Response(
                    seat=seat, trial=trial, time=now(), present=rng.random() < 0.4, rt_ms=700
                )
                sent = others.say(roles.display(seat), click)
                others.wait_for(Provisional, known + 1)
                delays.append(others.sent(Provisional)[known].sent - sent)
            for seat in seats:
                time.sleep(0.002)
                values = {"weight": 0.7, "eeg_evidence": rng.normal(), "status": "decoded"}
                sent = others.say(roles.DECODER, Confidence(seat=seat, trial=trial, **values))
            others.wait_for(Decision)
            final = others.sent(Decision)[0].sent - sent
            others.heard.clear()
            yield delays[-len(seats) :], final
            others.say(roles.CONDUCTOR, Closed(trial=trial, present=rng.random() < 0.25))
            time.sleep(0.05)


def refit_s(montage):
    rng = np.random.default_rng(0)
    data = Trials.of(rng.normal(0, 10, (288, 64, 96)), rng.lognormal(6.5, 0.3, 288))
    times = []
    for _ in range(4):
        began = now()
        engines.fit(data, rng.random(288) < 0.72, montage, Decoder())
        times.append(now() - began)
    return np.median(times[1:])


def decoder_part(network, tiny):
    feed, count = Feed(network, 20 if tiny else 120), 2 if tiny else TRIALS
    results = {"cyborg, to the confidence": our_decoder(network, feed, count)}
    results["mne-lsl, to the epoch"] = their_epochs(feed, count)
    for name, (delays, share) in results.items():
        median, p95 = 1e3 * np.percentile(delays, [50, 95])
        print(f"{name}: median {median:.2f} ms, p95 {p95:.2f} ms, {share:.1%} of a core")
    (ours, our_share), (theirs, their_share) = results.values()
    sooner = np.median(theirs) / np.median(ours)
    print(f"{sooner:.1f}x sooner, on {our_share / their_share:.2f} of its CPU")
    print(f"Refit on 288 trials: {refit_s(feed.montage):.2f} s")


def fusion_part(network, tiny):
    provisional, final = zip(*fusion(network, 3 if tiny else ROUNDS), strict=True)
    for name, delays in (("vote to provisional", provisional), ("last input to final", final)):
        median, p99 = 1e3 * np.percentile(delays, [50, 99])
        print(f"10 seats, {name} decision, LSL included: median {median:.2f} ms, p99 {p99:.2f} ms")


PARTS = {"decoder": decoder_part, "fusion": fusion_part}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, help="Instead of both.")
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    given = parser.parse_args()
    threadpool_limits(1)
    if given.peer:
        peer_process(given.peer)
    elif given.part:
        PARTS[given.part](Network(scope=SESSION), given.tiny)
    else:
        # A role's outlet lasts as long as its process, and a process has one session's scope. In
        # one process, the second part's role would listen to the first part's silent outlets.
        for part in PARTS:
            subprocess.run([sys.executable, __file__, "--part", part, *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
