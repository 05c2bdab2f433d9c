"""`cyborg analyse`: from sessions or a vote table to a report, with its figures and tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cyborg.analysis.groups.machines import Refit, offline_machines
from cyborg.analysis.report.analysis_report import AnalysisReport
from cyborg.analysis.report.folder import ResultFolder
from cyborg.analysis.results import Results, lacking_inputs
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.of_votes import read_votes
from cyborg.analysis.table.sessions import Reading, Session, open_sessions
from cyborg.analysis.table.vote_cells import ROLES, VoteOptions
from cyborg.storage.recorded import RecordedSession
from cyborg.util.errors import refusal
from cyborg.util.tables.csv_rows import named_columns

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True)
class Options:
    """The command's options, as analysis.json stores them."""

    by: str | None = None
    exclude: tuple[str, ...] = ()
    as_recorded: bool = False
    mix_protocols: bool = False
    mix_kinds: bool = False
    seed: int = 0
    rules: tuple[str, ...] = ()
    present: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    own_trials: bool = False
    no_rating: tuple[str, ...] = ()


@contextmanager
def _silently(_label: str, _total: int | None) -> Iterator[Callable[[], None]]:
    yield lambda: None


def analyse(
    inputs: Sequence[Path],
    out: Path,
    options: Options | None = None,
    workers: int = 1,
    progress: Progress = _silently,
) -> AnalysisReport:
    """Write the result into `out`. With several workers, a script needs its `__main__` guard."""
    options, folder = options or Options(), ResultFolder(out)
    sessions: list[Session] = []
    if len(inputs) == 1 and inputs[0].is_file():
        columns = named_columns(options.columns, ROLES)
        given = VoteOptions(
            options.present, columns, options.own_trials, options.by, options.no_rating
        )
        answers = read_votes(inputs[0], given)
    else:
        sessions = _read_sessions(inputs, options, progress)
        answers = _checked(of_sessions(sessions), sessions, options.by)
    answers = replace(answers, rules=tuple(dict.fromkeys((*answers.rules, *options.rules))))
    named = _named(answers, sessions, options.exclude)
    results, readings, refits = Results(answers, named=named), list[Reading](), list[Refit]()
    if sessions:
        # Only sessions pay for loading the decoders.
        from cyborg.analysis.eeg.recordings import jobs_for, read_all, with_decoded

        refit, machines = (
            not options.as_recorded,
            [m for s in sessions for m in s.folder.protocol.machines],
        )
        jobs = jobs_for(sessions, answers, refit, named)
        with progress("Reading recordings", len(jobs)) as advance:
            readings = read_all(jobs, workers, advance)
        refitted, refits = offline_machines(
            with_decoded(answers, readings) if refit else answers, machines, refit
        )
        results = replace(results, refitted=refitted, by_folds=refit)
    results = replace(results, seed=options.seed, threads=workers)
    if not results.answers.has("vote"):
        raise refusal("the exclusions leave no answer, so nothing can be scored")
    for rule in options.rules:
        if needs := lacking_inputs(rule, results.offline):
            raise refusal(f"{rule} needs {' and '.join(needs)}, which these votes lack")
    with progress("Forming groups, and drawing the report", None):
        report = AnalysisReport(results, sessions, readings, refits, options.by)
        files = report.files(sessions[0].folder.protocol.name if sessions else inputs[0].name)
    for session in sessions:
        session.folder.note_use("analysis", out)
    sources = [session.folder.info.id for session in sessions] or [inputs[0].name]
    folder.write(files, answers.data, {"inputs": sources, **asdict(options)})
    return report


def _read_sessions(inputs: Sequence[Path], options: Options, progress: Progress) -> list[Session]:
    if options.present or options.columns or options.own_trials or options.no_rating:
        raise refusal(
            "--present, --column, --own-trials and --no-rating explain a vote table, not sessions"
        )
    folders, sessions = open_sessions(inputs, options.mix_protocols, options.mix_kinds), []
    with progress("Reading sessions", len(folders)) as advance:
        for name, folder in folders.items():
            sessions.append(Session(name, folder, RecordedSession(folder, checked=False)))
            advance()
    return sessions


def _checked(answers: Answers, sessions: Sequence[Session], by: str | None) -> Answers:
    if answers.people.empty:
        raise refusal(
            "nobody has a closed trial with a label beyond practice, so nothing can be scored",
            sessions[0].folder.path if len(sessions) == 1 else None,
        )
    if by and answers.column(by) is None:
        known = ", ".join(answers.further)
        raise refusal(f"--by {by} names no column of these sessions; there are {known}")
    return answers


def _named(answers: Answers, sessions: Sequence[Session], names: Sequence[str]) -> list[str]:
    """Return the codes as the table spells them. A damaged file may have left someone no row."""
    seated = [member.participant for session in sessions for member in session.folder.info.members]
    people = {code.casefold(): code for code in (*seated, *answers.people["member"].unique())}
    for name in names:
        if name.casefold() not in people:
            raise refusal(f"--exclude {name} names nobody; there are {', '.join(people.values())}")
    return [people[name.casefold()] for name in names]
