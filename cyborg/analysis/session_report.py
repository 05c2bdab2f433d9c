"""report.html in a session's own folder. People wait for it, so it reads no EEG."""

import math
from collections.abc import Iterator
from pathlib import Path

from cyborg.analysis import findings
from cyborg.analysis.continuous.trigger_lags import trigger_lags
from cyborg.analysis.report import words
from cyborg.analysis.report.report import Report, is_grouped, live_tables, quality_tables
from cyborg.analysis.results import Results
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.sessions import Reading, Session
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.util.files.drafts import write_beside


def write_session_report(folder: SessionFolder, record: RecordedSession) -> Path:
    """Write or replace the page, and return its path. An unchecked `record` will do.

    The page is the session as it went, so no plan's exclusion applies to it.
    """
    sessions = [Session(folder.path.resolve().name, folder, record)]
    recorded = of_sessions(sessions)
    results = Results(recorded.without_plan())
    grouped = is_grouped(results, sessions)
    tables = live_tables(recorded, sessions, grouped) | quality_tables(recorded, sessions)
    faults = [f"{f.file and f.file.name}: {f.message}" for f in record.altered + record.unfinished]
    lags = map(str, trigger_lags(folder, record))
    report = Report(
        results, sessions, tables, readings=[Reading(sessions[0].name, (*faults,), (*lags,))]
    )

    scores, verdicts = results.decoders, tables["verdicts"]
    decoders = {
        code: verdict if math.isnan(auc) else f"{verdict} (AUC {words.number(auc)})"
        for code, auc, verdict in zip(
            scores["participant"],
            scores["eeg_within"],
            report.decoder_verdicts(scores),
            strict=True,
        )
    }
    verdicts["decoder"] = [
        decoders.get(code, "Nothing was decoded") for code in verdicts["participant"]
    ]
    title = f"{folder.protocol.name}: session {sessions[0].name}"
    files = report.render(
        "session.html", title=title, first_screen=list(_findings(results, grouped))
    )
    return write_beside(folder.path / "report.html", files["report.html"])


def _findings(results: Results, grouped: bool) -> Iterator[findings.Finding]:
    answers, test = results.answers, findings.over_trials
    yield from findings.of_advice(answers, test)
    if grouped and (best := list(findings.of_best_member(answers, test))):
        yield from (findings.of_live_group(answers, "group", test), *best)
