"""The page in a real browser, on recorded messages and simulated caps."""

import re
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from cyborg.decoding.health.blinks import WATCH_S
from cyborg.record.messages.conductor import Closed, End, Page
from cyborg.record.messages.results import Decision
from cyborg.record.messages.room import (
    Alarm,
    BadChannels,
    Check,
    Command,
    Drop,
    Finished,
    Note,
    Presence,
)
from cyborg.record.messages.seat import Done
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from tests.room.console.stage import DISK, Stage
from tests.support import wait_for

MARKUP = "<script>window.hit = 1</script><img src=x onerror='window.hit = 1'> {{ 7 * 7 }} `${1}`"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def said(stage, *bodies):
    wait_for(lambda: len(stage.said) >= len(bodies))
    assert stage.said == list(bodies)
    stage.said.clear()


def test_before_the_start_caps_are_mended_and_checks_bar_the_way(stage, visit):
    rng = np.random.default_rng(0)
    stage.caps.spoil["seat2"] = {
        "Cz": lambda x: 0 * x,
        "O1": lambda x: 0 * x + 262_143,
        "T8": lambda x: x + rng.normal(0, 80, len(x)),
        "P3": lambda x: x * np.nan,
    }
    stage.caps.run(3)
    stage.checks = [DISK, Check(seat="seat1", name="rate", level="pending", text="Measuring.")]
    page = visit(stage.console.url)
    expect(page.locator(".data")).to_have_text("simulated data")
    expect(button(page, "Start")).to_be_disabled()
    card = page.locator(".card", has_text="seat2")
    expect(card).to_contain_text(re.compile(r"25\d\.\d of 256 Hz.*50 Hz", re.DOTALL))
    expect(card.locator("g.trouble")).to_have_text(["?", "R", "F", "N"])

    card.locator(".map").click()
    expect(page.locator(".part-seat .advice")).to_contain_text("Cz is flat; check the electrode")
    expect(page.locator(".trace")).to_have_count(66)
    page.locator(".trace", has_text=re.compile("^Cz")).click()
    page.locator(".map g", has_text=re.compile(r"^O1 \(A27\)")).press("Enter")
    page.locator(".trace.bad", has_text="Cz").click()
    said(stage, *(BadChannels(seat="seat2", channels=c) for c in (["Cz"], ["O1", "Cz"], ["O1"])))

    stage.checks = [DISK]
    for blinker, level in (("seat1", "failed"), ("seat2", "ok")):
        button(page, "Blink test").click()
        expect(page.locator(".notice")).to_contain_text("Ask the person at seat2 to blink")
        expect(button(page, "Start")).to_be_disabled()
        stage.caps.run(WATCH_S, {blinker: (1, 2, 3, 4, 5)})
        expect(page.locator(f".check.{level}", has_text="blink test")).to_contain_text(blinker)
        expect(button(page, "Start")).to_be_enabled(enabled=level == "ok")
        assert stage.said.pop().level == level
    button(page, "Start").click()
    said(stage, Command(action="start"))
    expect(page.get_by_role("tab", name="Trials")).to_have_attribute("aria-selected", "true")


def test_a_trial_shows_its_truth_only_once_closed_and_the_end_stays_readable(stage, visit):
    record = RecordedSession(stage.folder, checked=False)
    trial = record.closed_trial(2)
    stage.recorded.sort(key=lambda e: (e.sent, isinstance(e.body, Closed)))
    stage.start()
    stage.play_until(Decision, trial=2)
    page = visit(stage.console.url)
    word = {True: "present", False: "absent"}
    for seat, response in trial.state.first.responses.items():
        row = page.locator("tr", has_text=seat)
        expect(row.locator(".said")).to_have_text(word[response.present])
        expect(row).to_contain_text(f"{response.rt_ms:.0f} ms")
    vote = trial.state.machines["machine"]
    row = page.locator(".part-members tr", has_text="machine")
    expect(row.locator(".confidence")).to_have_text(f"{vote.weight:.2f}")
    box = {name: float(page.locator(".match").get_attribute(name)) for name in ("x", "width")}
    assert round(2 * box["x"] + box["width"], 3) == round(vote.box_px[0] + vote.box_px[2], 3)
    expect(page.locator(".now .truth")).to_have_text("not before the trial closes")
    expect(page.locator(".vote i")).to_have_count(0)
    weights = trial.decision.outcomes["bayes"].weights
    expect(page.locator(".weights")).to_contain_text(f"machine {weights['machine']:+.2f}")
    page.set_viewport_size({"width": 960, "height": 700})
    assert page.locator(".part-members tbody th").first.bounding_box()["width"] > 100
    stage.play_until(Closed, trial=2)
    expect(page.locator(".now .truth")).to_contain_text(word[trial.truth])
    expect(page.locator(".progress")).to_contain_text("2 of 4 trials")

    for envelope in stage.recorded:
        stage.console.hear(envelope)
    stage.tell(Finished(role="recorder"))
    stage.console.close()
    page.wait_for_function("!window.socket.connected")
    expect(page.locator(".phase")).to_have_text("Complete")
    scores = summarise(stage.folder, record).scores.rules.values()
    expect(page.locator(".rules .number")).to_have_text([f"{s.accuracy:.0%}" for s in scores])
    expect(page.locator(".pay")).to_contain_text(re.compile(r"sim02: GBP \d\d.*report.html", re.S))
    expect(page.locator(".latencies tr")).to_have_count(3)
    expect(page.locator("#popup")).to_have_attribute("aria-hidden", "true")
    expect(page.get_by_role("button")).to_have_count(0)


def test_alarms_offer_the_way_out_and_the_last_seat_stays(stage, visit):
    stage.start()
    page = visit(stage.console.url)
    alarms = page.get_by_role("alert")
    stage.tell(*[Alarm(text="Once.")] * 2, Alarm(text="A", about="x"), Alarm(text="B", about="x"))
    expect(alarms.locator("p")).to_have_text(["B", "Once."])
    expect(page).to_have_title(re.compile("ALARM"))
    button(page, "Dismiss").click()
    stage.tell(Alarm(text="Mended.", about="x", over=True))
    expect(alarms).to_have_count(0)

    stage.state("waiting", "amplifier-seat1", "display-seat2")
    expect(alarms).to_have_count(2)
    button(page, "Go on without seat1").click()
    button(page, "Cancel").click()
    button(page, "Go on without seat2").click()
    button(page, "Go on without").click()
    said(stage, Drop(seat="seat2", part="seat"))
    expect(button(page, "Go on without seat1")).to_have_count(0)
    button(page, "Go on without its EEG").click()
    button(page, "Go on without").click()
    said(stage, Drop(seat="seat1", part="eeg"))
    expect(alarms).to_have_count(0)
    page.get_by_role("tab", name="seat2").click()
    button(page, "Take seat back").click()
    button(page, "Abort").click()
    page.get_by_label("Why?").fill("too tired")
    page.get_by_role("dialog").get_by_role("button", name="Abort").click()
    back = Drop(seat="seat2", part="seat", dropped=False)
    said(stage, back, Note(text="too tired"), Command(action="abort"))
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_placeholder("Note").fill("too late")
    button(page, "Add").click()
    expect(page.locator("input:invalid")).to_have_value("too late")
    assert stage.said == []


def test_pause_keeps_the_focus_and_a_recorder_that_takes_up_a_seat_is_no_alarm(stage, visit):
    stage.start()
    page = visit(stage.console.url)
    button(page, "Pause").click()
    stage.state("paused")
    expect(button(page, "Resume")).to_be_focused()
    stage.state("waiting", "recorder")
    expect(page.locator(".activity")).to_have_text("Waiting for the recorder")
    assert page.get_by_role("alert").count() == 0
    stage.caps.run(11)
    expect(page.get_by_role("alert")).to_contain_text("waits for the recorder")


def test_a_blink_test_in_a_pause_bars_resume_shows_each_result_and_can_be_dismissed(stage, visit):
    stage.start()
    stage.state("paused")
    page = visit(stage.console.url)
    page.get_by_role("tab", name="seat1").click()
    for times in (1, 2):
        button(page, "Blink test").click()
        expect(button(page, "Resume")).to_be_disabled()
        stage.caps.run(WATCH_S)
        expect(page.locator(".part-log li", has_text="blink test")).to_have_count(times)
    button(page, "Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(button(page, "Resume")).to_be_enabled()


def test_notes_keep_every_key_their_draft_and_the_seat_whose_tab_is_open(stage, visit):
    page = visit(stage.console.url)
    page.get_by_placeholder("Note").press_sequentially("first\nsecond note\nhalf a thou")
    said(stage, Note(text="first"), Note(text="second note"))
    page.reload()
    page.wait_for_function("window.did_handshake")
    page.get_by_placeholder("Note").press("End")
    page.get_by_placeholder("Note").press_sequentially("ght\n")
    page.get_by_role("tab", name="seat2").click()
    expect(page.get_by_label("The note is about")).to_have_value("seat2")
    page.get_by_placeholder("Note").press_sequentially("sneezed\n")
    said(stage, Note(text="half a thought"), Note(text="sneezed", seat="seat2"))
    page.get_by_label("The note is about").select_option("seat1")
    page.get_by_placeholder("Note").press_sequentially("one\ntwo\n")
    said(stage, Note(text="one", seat="seat1"), Note(text="two", seat="seat1"))


def test_a_resumed_session_is_back_in_the_lobby_with_its_past(stage, visit):
    stage.start()
    stage.play_until(Closed, trial=2)
    stage.tell(Alarm(text="Old."), Drop(seat="seat2", part="eeg"), Command(action="abort"))
    stage.tell(End(status="aborted"), Finished(role="recorder"))
    page = visit(stage.console.url)
    expect(page.locator(".notice").first).to_contain_text("cyborg resume")
    expect(page.get_by_role("alert")).to_have_count(0)
    stage.tell(Presence(role="operator", state="up"))
    expect(button(page, "Start")).to_be_enabled()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator(".progress")).to_contain_text("2 of 4 trials")
    expect(page.locator(".card", has_text="seat2")).to_contain_text("EEG dropped")
    stage.tell(Command(action="abort"))
    stage.console.close()
    expect(page.locator(".pay")).to_contain_text("Pay so far")


def test_notes_and_names_stay_text(recorded, visit):
    info = recorded.info.model_copy(update={"data": "pilot"})
    protocol = recorded.protocol.model_copy(update={"name": MARKUP})
    stage = Stage(replace(recorded, info=info, protocol=protocol))
    try:
        recent = stage.caps.recent_eeg["seat1"]
        montage, stream = recent.binding.montage, recent.binding.stream
        recent.binding = replace(
            recent.binding,
            stream=replace(stream, name=f'">{MARKUP}'),
            montage=replace(montage, names=(f'">{MARKUP}', *montage.names[1:])),
        )
        stage.checks = [Check(seat=None, name=MARKUP, level="warning", text=MARKUP)]
        stage.tell(Alarm(text=MARKUP))
        page = visit(stage.console.url)
        notes = (MARKUP, "=SUM(A1)", "../x")
        for count, text in enumerate(notes, 1):
            page.get_by_placeholder("Note").fill(text)
            page.get_by_placeholder("Note").press("Enter")
            expect(page.locator(".is-note")).to_have_count(count)
        said(stage, *(Note(text=text) for text in notes))
        page.reload()  # the first drawing travels inside the page's own script
        expect(page.locator(".is-note > span")).to_have_text(notes[::-1])
        page.get_by_role("tab", name="seat1").click()
        for part in (".name", ".banner", ".check", ".part-seat dl", ".map", ".traces"):
            expect(page.locator(part)).to_contain_text(MARKUP)
        page.locator(".trace").first.click()
        said(stage, BadChannels(seat="seat1", channels=[f'">{MARKUP}']))
        expect(page.locator(".data")).to_have_text("pilot data")
        expect(button(page, "Unplug")).to_have_count(0)
        assert page.locator("#app img, #app script").count() == 0
        assert page.evaluate("window.hit") is None
    finally:
        stage.console.close()


def test_the_console_tells_who_is_still_at_a_form_and_when_eyes_may_open(stage, visit):
    stage.start()
    page, seats = visit(stage.console.url), ("seat1", "seat2")
    stage.tell(Page(step=1, page="form", part=0, voters=seats), Done(seat="seat1", step=1))
    expect(page.locator("body")).to_contain_text("Form: waiting for seat2 to finish")
    stage.tell(Page(step=2, page="after_rest", part=1, voters=seats))
    expect(page.get_by_role("alert")).to_contain_text("Tell everyone to open their eyes")
    stage.tell(Page(step=3, page="instructions", voters=seats))
    expect(page.get_by_role("alert")).to_have_count(0)
