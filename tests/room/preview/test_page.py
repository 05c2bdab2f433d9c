"""The preview in Chromium, served by the real command while its files are edited."""

import re
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from tests.own_pictures import fruit
from tests.support import cyborg, read_until, start

CONDITIONS = "conditions: [{name: short, scene_ms: 100}, {name: long, scene_ms: 1000}]\n"


@pytest.fixture
def study(tmp_path, visit):
    fruit(tmp_path / "fruit", 24)
    cyborg("init", tmp_path / "study", "--stimuli", tmp_path / "fruit")
    file = tmp_path / "study/protocol.yaml"
    text = file.read_text()
    with start("preview", file) as process:
        try:
            url = re.search(r"http://\S+", read_until(process, "It follows"))[0]
            page = visit(url, "document.images.length")
            yield SimpleNamespace(
                page=page,
                url=url,
                text=text,
                file=file,
                add=lambda more: file.write_text(text + more),
            )
        finally:
            process.terminate()


def test_it_follows_a_save_and_keeps_the_last_good_view_through_a_fault(study):
    page = study.page
    study.add("texts: {response: Is it ripe}\n")
    expect(page.get_by_alt_text("Is it ripe").first).to_be_visible()
    study.add("texts: {respons: Is it red}\n")
    line = study.text.count("\n") + 1
    expect(page.get_by_role("alert")).to_contain_text(f"protocol.yaml:{line}: respons is not a")
    expect(page.get_by_role("alert").locator("pre")).to_have_text("texts: {respons: Is it red}")
    expect(page.get_by_alt_text("Is it ripe").first).to_be_visible()
    study.add("texts: {response: Is it red}\n")
    expect(page.get_by_alt_text("Is it red").first).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.wait_for_function("[...document.images].every(i => i.complete && i.naturalWidth == 1920)")


def test_it_follows_the_manifest_and_shows_any_scene(study):
    manifest = study.file.parent / "stimuli/manifest.csv"
    rows = manifest.read_text().splitlines()
    manifest.write_text("\n".join(rows[:-2]))
    expect(study.page.locator("form")).to_contain_text("of 22")
    study.page.get_by_label("Scene").fill("7")
    study.page.keyboard.press("Enter")
    expect(study.page.locator("main")).to_contain_text(f"Scene 7 is {rows[7].split(',')[0]}")


def test_each_condition_has_its_own_timeline_which_fits_a_narrow_window(study):
    page = study.page
    study.add(CONDITIONS)
    expect(page.get_by_label("The trial's timeline")).to_contain_text("scene 100 ms")
    page.get_by_label("long").check()
    expect(page.get_by_label("The trial's timeline")).to_contain_text("scene 1000 ms")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    box = page.locator("img").first.bounding_box()
    assert box["width"] / box["height"] == pytest.approx(16 / 9, abs=0.01)


def test_markup_in_a_text_or_a_fault_stays_text(study):
    markup = "<img src=x onerror=alert(1)><b>"
    study.add(f"texts: {{response: '\">{markup}'}}\n")
    expect(study.page.get_by_alt_text(markup).first).to_be_visible()
    study.add(f"'{markup}': 1\n")
    expect(study.page.get_by_role("alert")).to_contain_text(markup)
    assert study.page.locator("img[onerror]").count() == 0


def test_it_answers_only_under_its_secret_address_to_its_own_page(study):
    def status(url, **headers):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(url, headers=headers, timeout=10).status_code

    assert status(study.url + "view") == 200
    assert status(study.url.rsplit("/", 2)[0] + "/view") == 403
    assert status(study.url, Host="lab.example") == 403
    assert status(study.url, Origin="http://lab.example") == 403
