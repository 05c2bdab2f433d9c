"""The tutorial's own commands and code, on a study of a few trials."""

import contextlib
import html
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from scipy import stats
from typer.testing import CliRunner

import cyborg
from cyborg.cli.app import app
from tests.support import merged, write_yaml

pytestmark = pytest.mark.slow
PAGE = (Path(__file__).parents[2] / "docs/tutorials/plan-to-sentence.md").read_text(
    encoding="utf-8"
)
SHRUNK = {
    "blocks": {"names": ["1", "2"], "trials": 8, "practice_blocks": 0},
    "learning": {"when": "block"},
    "simulation": {"error_potential_uv": 60},
}


def run(command):
    result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def edit(changes):
    path = Path("protocol.yaml")
    write_yaml(path, merged(yaml.safe_load(path.read_text(encoding="utf-8")), changes))


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """Return the study's folder, and what each command printed."""
    said = {}
    with (
        contextlib.chdir(tmp_path_factory.mktemp("tutorial")),
        pytest.MonkeyPatch.context() as patch,
    ):
        for kind, text in re.findall(r"(?s)```(\w+)\n(.*?)```", PAGE):
            if kind == "yaml":
                edit(yaml.safe_load(text))
            elif kind == "python":
                exec(text, {})
            for line in text.splitlines() if kind == "console" else ():
                if line.startswith("cd "):
                    patch.chdir(line[3:])
                    edit(SHRUNK)
                else:
                    said[line.split()[1]] = run(line.replace("--studies 400", "--studies 10"))
        return Path.cwd(), said


def test_the_plan_on_the_page_is_the_template_s(followed):
    shown = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1])["analysis"]
    template = cyborg.protocol.reference.config_folder() / "templates/advice.yaml"
    assert shown == yaml.safe_load(template.read_text(encoding="utf-8"))["analysis"]
    assert (
        "informed less that in alone" in followed[1]["check"] and "200 ms" in followed[1]["check"]
    )


def test_power_writes_its_table_and_plot(followed):
    table = pd.read_csv(followed[0] / "power.csv")
    assert ",".join(table) == "groups,trials,power,low,high"
    assert table[["groups", "trials"]].values.tolist() == [[12, 16], [24, 16]]
    assert "16 trials" in (followed[0] / "power.svg").read_text(encoding="utf-8")


def test_analyse_prints_the_sentence_and_the_report_opens_with_it(followed):
    form = " ".join(re.findall(r"(?m)^> (.*)", PAGE))
    sentence = re.search(".+?".join(map(re.escape, form.split("…"))), followed[1]["analyse"])[0]
    page = html.unescape((followed[0] / "results/report.html").read_text(encoding="utf-8"))
    assert sentence in page.split("</section>")[0].replace("\N{MINUS SIGN}", "-")


def test_the_planned_row_follows_from_the_sessions_own_tables(followed):
    right = {
        path: pd.read_csv(path, sep="\t").query("kind == 'person'")
        for path in followed[0].glob("rehearsal/*/trials.tsv")
    }
    shares = (
        pd.concat(right)
        .rename_axis(["path", None])
        .groupby(["condition", "path"])["correct_2"]
        .mean()
    )
    test = stats.ttest_rel(shares["informed"], shares["alone"])
    written = pd.read_csv(followed[0] / "results/tables/contrasts.csv")
    assert list(written.iloc[0, :4]) == ["accuracy", "people", "informed", "alone"]
    assert list(written.iloc[0, 5:8]) == pytest.approx(
        [*test.confidence_interval(), test.pvalue], abs=1e-6
    )
    opened = cyborg.open_study(followed[0] / "rehearsal").contrasts
    pd.testing.assert_frame_equal(opened, written, atol=1e-6)


def test_the_tidy_table_has_each_person_s_trials_once_and_marks_exclusions(followed, tmp_path):
    shutil.copytree(followed[0] / "rehearsal", tmp_path / "sessions")
    for path in tmp_path.glob("sessions/*/protocol.yaml"):
        path.write_text(
            path.read_text("utf-8").replace("fastest_ms: 200", "fastest_ms: 1000"), "utf-8"
        )
    study = cyborg.open_study(tmp_path)
    trials, decisions = study.trials, study.decisions
    assert len(trials) == 3 * 3 * 16 and trials["group"].nunique() == 3
    assert (trials["excluded"] == (trials["rt_ms"] < 1000)).all() and trials["excluded"].any()
    assert (trials["last_correct"] == trials["correct_2"]).all()
    touched = trials.groupby(["session", "trial"])["excluded"].max()
    assert touched.equals(decisions.groupby(["session", "trial"])["excluded"].min())
    assert set(study.advice["condition"]) == {"informed"}


def test_a_decoder_is_scored_on_people_whom_it_has_not_seen(followed):
    sessions = " ".join(shlex.quote(str(path)) for path in followed[0].glob("rehearsal/group[12]"))
    said = run(f"cyborg train {sessions} --leave-one-out")
    assert float(re.search(r"mean over [56] people: ([\d.]+)", said)[1]) > 0.7
