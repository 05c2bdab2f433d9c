import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.record.messages.envelope import Envelope, parse_packet
from cyborg.record.messages.mailbox import Mailbox, cursor_after
from cyborg.record.messages.room import Synced
from tests.support import of_kind


def talk(sender, listener, rng, steps, posts):
    """Return the envelopes that the listener takes, over a stream that loses and repeats."""

    def carry(packets):
        copies = [p for p in packets for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        return [parse_packet(packet.model_dump_json()) for packet in copies]

    taken = []
    for step in steps:
        now = step / 10
        fresh = [sender.post(Synced(trial=step), now)] if step in posts else []
        for packet in carry([*fresh, *sender.due(now)]):
            taken += filter(None, [listener.accept(packet, now)])
        for packet in carry(listener.due(now)):
            sender.accept(packet, now)
    return taken


@given(st.integers(0, 1000))
def test_messages_arrive_once_and_in_order_however_the_stream_loses_and_repeats(seed):
    sender, listener = Mailbox("s", "a", ["b"]), Mailbox("s", "b", ["a"])
    taken = talk(sender, listener, random.Random(seed), range(600), range(40))
    assert [each.body.trial for each in taken] == list(range(40))
    assert not of_kind(sender.due(60.6), Envelope) and listener.in_step("a")


@given(st.integers(0, 1000), st.integers(0, 20))
def test_a_listener_that_restarts_gets_all_that_the_record_lacks(seed, recorded):
    sender, rng = Mailbox("s", "a", ["b"]), random.Random(seed)
    taken = talk(sender, Mailbox("s", "b", ["a"]), rng, range(300), range(20))
    record = taken[:recorded] + taken[recorded + 1 :]  # a hole, as a power cut leaves one
    again = Mailbox("s", "b", ["a"], start=2, cursor=cursor_after(record))
    assert not again.in_step("a")
    assert talk(sender, again, rng, range(300, 600), ()) == taken[recorded:]


def test_after_one_loss_a_listener_catches_up_with_a_sender_that_keeps_talking():
    sender, listener, delays = Mailbox("s", "a", ["b"]), Mailbox("s", "b", ["a"]), []
    for step in range(100):
        now = step / 10
        fresh = [sender.post(Synced(trial=step), now)] * (step != 20)
        taken = filter(None, (listener.accept(each, now) for each in [*fresh, *sender.due(now)]))
        delays += [now - each.sent for each in taken]
        for packet in listener.due(now):
            sender.accept(packet, now)
    assert len(delays) == 100 and delays[20] >= 0.5 and not any(delays[32:])


def test_nothing_is_repeated_for_a_listener_that_has_died():
    sender = Mailbox("s", "a", ["b"])
    talk(sender, Mailbox("s", "b", ["a"]), random.Random(0), range(30), ())
    sender.post(Synced(trial=1), 3)
    assert of_kind(sender.due(3.6), Envelope) and not of_kind(sender.due(9), Envelope)


def test_another_session_s_messages_and_receipts_change_nothing():
    ours, theirs = Mailbox("here", "b", ["a"]), Mailbox("next door", "a", ["b"])
    assert ours.accept(theirs.post(Synced(trial=7), 0), 0) is None
    theirs.accept(Mailbox("next door", "b", []).post(Synced(trial=1), 0), 0)
    for packet in theirs.due(1):
        assert ours.accept(packet, 1) is None
    assert ours.cursor == {"a": (0, 0)} and not ours.in_step("a")


def test_a_restarted_sender_counts_anew_and_its_former_self_is_ignored():
    listener, old, new = Mailbox("s", "b", ["a"]), Mailbox("s", "a", []), Mailbox("s", "a", [], 2)
    assert listener.accept(old.post(Synced(trial=1), 0), 0)
    assert listener.accept(new.post(Synced(trial=2), 0), 0)
    assert not listener.accept(old.post(Synced(trial=3), 0), 0)


@pytest.mark.parametrize("text", ["", "{}", "scene", '{"version": 2}'])
def test_what_is_no_message_is_refused(text):
    with pytest.raises(ValueError):
        parse_packet(text)
