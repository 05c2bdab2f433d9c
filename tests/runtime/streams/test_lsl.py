"""The shells against real liblsl, on loopback."""

import itertools
import queue
import secrets

import numpy as np
import pytest

from cyborg.decoding.preprocessing.binding import bind_all
from cyborg.protocol.rig import Eeg, Seat, cap_labels
from cyborg.record.messages.eeg import StreamDescription
from cyborg.record.messages.envelope import Receipt
from cyborg.record.messages.mailbox import Mailbox
from cyborg.record.messages.room import Synced
from cyborg.runtime.streams.bus import Bus
from cyborg.runtime.streams.inlet import Finder, _first_true_stamp
from cyborg.runtime.streams.network import Network, now
from cyborg.runtime.streams.outlet import Outlet
from cyborg.util.errors import InputError
from tests.support import wait_for

LABELS = (*cap_labels("biosemi64").values(), "EX1", "EX2")


def test_two_amplifiers_of_one_name_each_reach_their_own_seat(network):
    name = f"BioSemi{secrets.token_hex(2)}"
    outlets = {
        pc: Outlet(network, StreamDescription(name, pc, 2048, LABELS, ("microvolts",) * 66))
        for pc in ("PC-1", "PC-2")
    }
    inlets = Finder(network, [name]).look()
    streams = [inlet.description for inlet in inlets]
    with pytest.raises(InputError, match=r"2 streams fit.*PC-1.*PC-2"):
        bind_all([Seat(name="a", eeg=Eeg(stream=name))], streams)

    seats = [Seat(name=f"s{n}", eeg=Eeg(stream=name, source_id=f"pc-{n}")) for n in (2, 1)]
    arrived = {seat.name: queue.SimpleQueue() for seat in seats}
    for binding in bind_all(seats, streams):
        inlets[streams.index(binding.stream)].start(arrived[binding.seat].put)
    stamps = now() + np.arange(-26, 1) / 2048
    for number, outlet in enumerate(outlets.values(), start=1):
        outlet.push(np.full((27, 66), number, np.float32), stamps)
    for number in (1, 2):
        chunk = arrived[f"s{number}"].get(timeout=5)
        assert set(chunk.samples.ravel()) == {number}
        assert (chunk.stamps[0], chunk.offset_s) == (stamps[0], 0)
    for inlet in inlets:
        inlet.close()


def test_a_role_hears_its_own_session_and_logs_what_is_no_message(network, caplog):
    ours, theirs, heard = secrets.token_hex(4), secrets.token_hex(4), queue.SimpleQueue()
    listener = Bus(network, ours, "fusion", ["conductor"], heard.put)
    next_door = Bus(network, theirs, "conductor", [], print)
    speaker = network.outlet(network.info("c", "cyborg", 1, 0, "string", f"{ours}/conductor"), 1)
    wait_for(speaker.have_consumers)
    next_door.send(Mailbox(theirs, "conductor", []).post(Synced(trial=9), 0))
    envelope = Mailbox(ours, "conductor", []).post(Synced(trial=1), 0)
    for text in ("", "{", b"\xff", envelope.model_dump_json()):
        speaker.push_sample([text])
    assert heard.get(timeout=5) == envelope and heard.empty()
    assert caplog.text.count("A packet from conductor was dropped.") == 3
    listener.close()


def test_a_seat_gets_nothing_but_receipts_from_a_role_that_it_is_not_to_hear(network):
    session, heard, box = (
        secrets.token_hex(4),
        queue.SimpleQueue(),
        Mailbox("s", "fusion", ["seat"]),
    )
    seat = Bus(network, session, "seat", ["fusion"], heard.put, unheard=["fusion"])
    fusion, clock = Bus(network, session, "fusion", [], print, deaf_peers=True), itertools.count()

    def has_heard_thrice():
        for packet in (box.post(Synced(trial=1), 0), *box.due(next(clock))):
            fusion.send(packet)
        return heard.qsize() >= 3

    wait_for(has_heard_thrice)
    seat.close()
    assert {(type(each := heard.get()), each.said) for _ in range(3)} == {(Receipt, 0)}


def test_channel_types_travel_with_a_stream(network):
    name, types = secrets.token_hex(4), ("EEG", "", "Trigger")
    stream = StreamDescription(name, "pc", 100, LABELS[:3], ("",) * 3, channel_types=types)
    outlet = Outlet(network, stream)
    (inlet,) = wait_for(Finder(network, [name]).look)
    assert inlet.description.channel_types == types and not outlet.heard


def test_stamps_that_count_up_from_zero_are_dropped():
    counted, true = np.arange(1, 9) / 2048, 812.3 + np.arange(27) / 2048
    assert [
        _first_true_stamp(np.hstack(s), 2048) for s in ([counted, true], [true], [counted])
    ] == [
        8,
        0,
        8,
    ]


def test_a_configuration_that_would_be_ignored_is_an_error(network):
    with pytest.raises(RuntimeError):
        Network(scope="another")
