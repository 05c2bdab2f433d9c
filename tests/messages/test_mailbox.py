import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.messages.bodies import Synced
from cyborg.messages.envelope import parse_packet
from cyborg.messages.mailbox import Mailbox


@given(st.integers(0, 1000))
def test_messages_arrive_once_and_in_order_however_the_stream_loses_and_repeats(seed):
    rng = random.Random(seed)
    sender, listener = Mailbox("s", "a", ["b"]), Mailbox("s", "b", ["a"])

    def carry(packets):
        copies = [p for p in packets for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        return [parse_packet(packet.model_dump_json()) for packet in copies]

    taken = []
    for step in range(600):
        now = step / 10
        fresh = [sender.post(Synced(trial=step), now)] if step < 40 else []
        for packet in carry([*fresh, *sender.due(now)]):
            taken += [e.body.trial for e in [listener.accept(packet, now)] if e]
        for packet in carry(listener.due(now)):
            sender.accept(packet, now)
    assert taken == list(range(40))
    assert sender.due(1000) == []


def test_another_session_s_messages_and_receipts_change_nothing():
    ours, theirs = Mailbox("here", "b", ["a"]), Mailbox("next door", "a", ["b"])
    posted = ours.post(Synced(trial=1), 0)
    assert ours.accept(theirs.post(Synced(trial=7), 0), 0) is None
    theirs.accept(Mailbox("next door", "b", []).post(Synced(trial=1), 0), 0)
    for packet in theirs.due(1):
        assert ours.accept(packet, 1) is None
    assert ours.due(2) == [posted]


def test_a_restarted_sender_counts_anew_and_its_former_self_is_ignored():
    listener, old, new = Mailbox("s", "b", []), Mailbox("s", "a", []), Mailbox("s", "a", [], 2)
    assert listener.accept(old.post(Synced(trial=1), 0), 0)
    assert listener.accept(new.post(Synced(trial=2), 0), 0)
    assert not listener.accept(old.post(Synced(trial=3), 0), 0)


@pytest.mark.parametrize("text", ["", "{}", "scene", '{"version": 2}'])
def test_what_is_no_message_is_refused(text):
    with pytest.raises(ValueError):
        parse_packet(text)
