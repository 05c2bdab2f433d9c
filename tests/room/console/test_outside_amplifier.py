"""What the console shows of real EEG from an outside sender that suffers mishaps."""

import re

import pytest
from playwright.sync_api import expect

from tests.real.lab import Lab
from tests.support import write_protocol


@pytest.fixture
def room(tmp_path, visit, real_eeg):
    """The lab, the amplifiers of ann and bob, and the console of their rehearsal."""
    with Lab(tmp_path) as lab:
        amplifiers = {name: lab.amplifier("biosemi", real_eeg) for name in ("ann", "bob")}
        lab.stand_ins(amplifiers)
        protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 40}})
        options = "--rig", "rig.yaml", "--rehearsal", "--out", "session"
        run = lab.cyborg("run", protocol, "--participants", "P1", "P2", *options)
        run.says("Console: ")
        yield lab, *amplifiers.values(), visit(re.search(r"Console: (\S+)", run.output)[1])


def test_each_mishap_of_a_cap_is_shown_with_its_remedy(room):
    lab, ann, bob, page = room
    checks, start = page.locator(".check"), page.get_by_role("button", name="Start", exact=True)
    expect(start).to_be_enabled(timeout=120_000)
    page.get_by_role("tab", name="ann").click()
    results = {
        "No cap showed five even blinks": [],
        "The cap of bob blinked instead": [bob],
        "Several caps blinked: ": [ann, bob],
        "The cap of ann blinked, and no other": [ann],
    }
    for result, blinking in results.items():
        # The person's own eye movements spoil one test in a hundred. It is then repeated.
        for _ in range(2):
            page.get_by_role("button", name="Blink test").first.click()
            request = page.locator(".notice").filter(has_text="blink hard five times")
            expect(request).to_have_count(1)
            for amplifier in blinking:
                lab.mishap(amplifier, "blinks")
            expect(request).to_have_count(0)
            page.wait_for_timeout(1000)
            if checks.filter(has_text=result).count():
                break
        expect(checks.filter(has_text=result)).to_have_count(1)

    lab.mishap(ann, "railed A5", "flat B16", "noisy A15", "battery")
    for advice in ("F3 is railed; plug", "Cz is flat; check", "T7 is noisy; give it more gel"):
        expect(page.locator(".advice")).to_contain_text(advice)
    expect(checks.filter(has_text="battery is low")).to_have_count(1)

    lab.mishap(ann, "mended")
    start.click()
    expect(page.get_by_role("status")).to_have_text("Running")
    lab.mishap(bob, "dead")
    lab.mishap(ann, "battery")
    alerts = page.get_by_role("alert")
    expect(alerts.filter(has_text="bob (P2): The EEG is dead")).to_contain_text("CMS and DRL")
    expect(alerts.filter(has_text="ann (P1): The amplifier's battery is low")).to_have_count(1)
    lab.mishap(bob, "mended")
    expect(alerts.filter(has_text="dead")).to_have_count(0)
