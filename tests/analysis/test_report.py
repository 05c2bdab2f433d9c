import csv
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from cyborg.analysis.analyse import Options, analyse
from cyborg.analysis.report.analysis_report import AnalysisReport
from cyborg.analysis.report.folder import ResultFolder
from cyborg.analysis.results import Results
from cyborg.util.errors import InputError
from tests.analysis.tables import answers_of, crowd, rows_of, words_of

NAMES = ["<script>document.title='run'</script>", "=SUM(A1)", "../x", r"$\frac$ 名", "gone"]
_QUIET = ("background-networking", "component-update", "sync", "quic")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A result in which people, trials and levels have names that could do harm."""
    home = tmp_path_factory.mktemp("hostile")
    signs, truth, _ = crowd(np.random.default_rng(0), len(NAMES), 24)
    with (home / "votes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("participant", "trial", "vote", "truth", "=room"), ("gone", "", "", "", "")]
            + [
                (NAMES[p], f"{NAMES[t % 3]} {t}", int(sign > 0), int(truth[t]), NAMES[t % 3])
                for (p, t), sign in np.ndenumerate(signs)
            ]
        )
    analyse([home / "votes.csv"], home / "out", Options(by="=room", exclude=("GONE",)))
    return home / "out"


def test_names_stay_text_in_tables_and_figures_and_never_become_paths(hostile):
    assert {file.name for file in hostile.parent.iterdir()} == {"votes.csv", "out"}
    assert not [file for file in hostile.rglob("*") if not file.stem.isidentifier()]
    cells = {c for f in hostile.rglob("*.csv") for r in rows_of(f) for c in (*r, *r.values())}
    assert {NAMES[0], "'=SUM(A1)", "../x", "'=room"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]
    trees = {file.stem: ElementTree.parse(file) for file in hostile.glob("figures/*.svg")}
    assert not [each for tree in trees.values() for each in tree.iter() if "script" in each.tag]
    assert set(NAMES[1:4]) <= set(trees["hamming"].getroot().itertext())


def test_someone_who_is_excluded_is_in_no_result_but_the_comparison(hostile):
    assert "gone" not in [row["member"] for row in rows_of(hostile / "tables/members.csv")]
    assert max(int(row["size"]) for row in rows_of(hostile / "groups.csv")) == 4
    variants = {
        (r["variant"], r["people"]) for r in rows_of(hostile / "tables/with_and_without.csv")
    }
    assert {("Everyone", "5"), ("As reported", "4")} <= variants
    assert "Left out of every result: 1 person by name" in words_of(hostile / "report.html")
    assert (
        "gone" not in words_of(hostile / "report.html").split("Methods")[1].split("Differences")[0]
    )


def test_a_bare_vote_table_s_page_says_how_it_was_read_and_nothing_on_what_it_lacks(hostile):
    page = re.sub('src="[^"]*"', "", (hostile / "report.html").read_text(encoding="utf-8"))
    assert not re.search("EEG|[Dd]ecode|[Mm]achine|rating|the paper", page)
    assert "vote or truth are left out: 1" in page
    assert not [file for file in hostile.rglob("*.csv") if "-0.0000000" in file.read_text("utf-8")]


def test_a_short_session_does_not_take_over_the_headline():
    signs, truth, _ = crowd(np.random.default_rng(0), 5, 48)
    shown = np.arange(48) < np.array([48, 48, 48, 6, 6])[:, None]
    results = Results(answers_of(signs, truth, shown=shown))
    assert list(results.curves.sizes) == [1, 2, 3, 4, 5] and results.curves.main_sizes == [1, 2, 3]
    sizes = [results.curves.accuracy("majority", size).value for size in (2, 3)]
    said = " ".join(AnalysisReport(results, [], [], [], None).terminal_lines())
    assert re.search(f"Groups of 2 to 3 people, .* right {np.mean(sizes):.1%} of the time", said)


def test_where_a_coin_chose_the_truth_only_accuracy_is_given():
    answers = replace(answers_of(*crowd(np.random.default_rng(0), 3, 24)[:2]), sides_known=False)
    files = AnalysisReport(Results(answers), [], [], [], None).files("")
    page = re.sub('src="[^"]*"', "", files["report.html"].decode())
    assert not re.search("[Ss]ensitivity|[Ss]pecificity|[Bb]ias|commoner", page)
    row = next(csv.DictReader(files["groups.csv"].decode().splitlines()))
    assert row["accuracy"] and not row["sensitivity"] and not row["specificity_low"]


def test_the_page_stands_alone_in_a_browser_and_runs_nothing(hostile, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    alone, asked = shutil.copyfile(hostile / "report.html", tmp_path / "report.html"), []
    with sync_playwright() as playwright:
        arguments = [*(f"--disable-{each}" for each in _QUIET), "--no-first-run"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: asked.append(request.url))
        page.goto(alone.as_uri())
        widths = page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)")
        links = page.eval_on_selector_all("figcaption a", "all => all.map(each => each.text)")
        assert page.title().startswith("votes.csv") and not page.locator("script").count()
        captions = page.locator("figcaption b")
        numbers, folded = captions.all_text_contents(), page.locator(".folded").first
        assert not folded.is_visible()
        page.locator("summary").first.click()
        assert folded.is_visible() and captions.all_text_contents() == numbers
        page.emulate_media(media="print")
        assert all(each.is_visible() for each in captions.all())
        page.emulate_media(media="screen")
        assert NAMES[0] in page.inner_text("body") and page.inner_text("h2").strip() == "Result"
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        browser.close()
    assert len(widths) == len(list(hostile.glob("figures/*"))) and all(widths)
    assert [url for url in asked if not url.startswith("data:")] == [alone.as_uri()]
    assert all((hostile / link).is_file() for link in links)


def test_a_new_result_replaces_the_old_one_and_nothing_else(tmp_path):
    ResultFolder(tmp_path).write({"report.html": b"1", "tables/old.csv": b"1"}, "real", {})
    (tmp_path / "tables/mine.csv").write_text("mine")
    ResultFolder(tmp_path).write({"report.html": b"2", "figures/new.svg": b"2"}, "real", {})
    names = {file.name for file in tmp_path.rglob("*.*")}
    assert names == {"report.html", "analysis.json", "new.svg", "mine.csv"}
    with pytest.raises(InputError, match=r"mine.csv: this exists and is no earlier result"):
        ResultFolder(tmp_path).write({"report.html": b"3", "tables/mine.csv": b"3"}, "real", {})
    assert (tmp_path / "report.html").read_bytes() == b"2"
    (tmp_path / "figures/new.svg").write_text("touched up for the journal")
    with pytest.raises(InputError, match=r"new.svg: this exists and was edited"):
        ResultFolder(tmp_path)
