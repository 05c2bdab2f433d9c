"""A live session through the real command, run from its console alone."""

import re

from playwright.sync_api import expect

from cyborg.record.messages.room import Alarm, BadChannels, Command, Note, Unplug
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from tests.support import finish, of_kind, read_until, start, write_protocol, write_yaml

NOTE = "<script>document.title = 'x'</script> =SUM(A1) ../x"
TRIALS = 10


def test_an_operator_takes_a_session_through_trouble_to_its_end(tmp_path, visit):
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": TRIALS}})
    out = tmp_path / "session"
    seats = [{"name": f"seat{n}", "eeg": {"source_id": f"pc{n}", "rate_hz": 256}} for n in (1, 2)]
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": seats})  # a slow one, to spare the CPU
    people = ("--participants", "P1", "P2")
    process = start("run", protocol, "--rig", rig, *people, "--simulate", "--out", out)
    try:
        url = re.search(r"Console: (\S+)", read_until(process, "Console: "))[1]
        page = visit(url)

        def press(name, phase=None):
            page.get_by_role("button", name=name, exact=True).first.click()
            if phase:
                expect(page.get_by_role("status")).to_have_text(phase)

        expect(page.locator(".activity")).to_have_text("Ready: press Start", timeout=120_000)
        press("Start", "Running")
        page.get_by_role("tab", name="seat2").click()
        press("Unplug", "Waiting")
        alarm = page.get_by_role("alert")
        expect(alarm).to_contain_text("seat2 (P2): No EEG is arriving")
        expect(alarm.get_by_role("button", name="Go on without its EEG")).to_be_visible()
        press("Plug in", "Running")
        expect(alarm).to_have_count(0)
        press("Pause", "Paused")
        page.locator(".trace", has_text=re.compile("^Cz")).click()
        page.get_by_placeholder("Note").fill(NOTE)
        press("Add")
        expect(page.locator(".is-note")).to_contain_text(NOTE)

        page.close()
        page = visit(url)
        expect(page.locator(".is-note")).to_contain_text(NOTE)
        press("Resume")
        expect(page.get_by_role("status")).to_have_text("Complete", timeout=120_000)
        finish(process)
    finally:
        process.kill()
    expect(page.locator(".progress")).to_contain_text(f"{TRIALS} of {TRIALS} trials")
    expect(page.locator("#popup")).to_have_attribute("aria-hidden", "true")

    page.reload()
    expect(page.locator(".pay")).to_contain_text(re.compile(r"P1: GBP \d\d\.\d\d P2: GBP"))
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the report").click()
    expect(opened.value.get_by_role("heading").first).to_contain_text("session")

    folder = SessionFolder.open(out)
    record = RecordedSession(folder)
    diary = [envelope.body for envelope in record.envelopes]
    assert record.complete
    assert len(record.closed()) == TRIALS
    assert of_kind(diary, Command | BadChannels | Note) == [
        Command(action="start"),
        Command(action="pause"),
        BadChannels(seat="seat2", channels=("Cz",)),
        Note(text=NOTE, seat="seat2"),
        Command(action="resume"),
    ]
    plugs = of_kind([envelope.body for envelope in record.envelopes], Unplug)
    assert plugs == [Unplug(seat="seat2"), Unplug(seat="seat2", unplugged=False)]
    alarms = [alarm for alarm in of_kind(diary, Alarm) if alarm.about == "amplifier-seat2"]
    assert [alarm.over for alarm in alarms] == [False, True]
    assert record.closed()[-1].state.confidences["seat2"].bad == ("Cz",)
    log = folder.log("console")
    assert not log.exists(), log.read_text()
