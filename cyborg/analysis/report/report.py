"""What the two pages share: a session's own, and that of an analysis."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from cyborg.analysis.findings import of_decoder
from cyborg.analysis.report.methods import Procedure
from cyborg.analysis.report.page import Page
from cyborg.analysis.report.words import Terms
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.sessions import Session
from cyborg.analysis.tables import of_live, of_members, of_quality

Tables = dict[str, pd.DataFrame]
_RESNETS = ("paper", "default")


class Report:
    """The tables of some results, with all that the templates need in order to word them."""

    def __init__(
        self, results: Results, sessions: Sequence[Session], tables: Tables, **context: Any
    ) -> None:
        self.results, self.sessions, self.tables = results, sessions, tables
        terms = Terms.of_answers(results.everything)
        self._context = context | {
            "r": results,
            "t": tables,
            "sessions": sessions,
            "p": Procedure(sessions, results.everything),
            "data": results.everything.data,
            "refitted": results.by_folds,
            "grouped": is_grouped(results, sessions),
            "live_basis": of_live.basis(sessions),
        }
        self.say = terms.prose(**self._context)
        self._context |= vars(terms)

    def label(self, name: str) -> str:
        """Return a rule's name for a reader. The paper's call any machine a ResNet."""
        machines = [m for session in self.sessions for m in session.folder.protocol.machines]
        if all(machine.engine in _RESNETS for machine in machines):
            return name
        return name.replace("_resnet", "+machine")

    def decoder_verdicts(self, scores: pd.DataFrame) -> list[str]:
        """Return, for each row of `decoder_scores`, whether the EEG tells right from wrong."""
        found = (of_decoder(row)[0] for row in scores.to_dict("records"))
        return [self.say("findings.decoder_briefly", each) for each in found]

    def render(
        self, template: str, draw: Callable[[str, pd.DataFrame], bytes] | None = None, **more: Any
    ) -> Mapping[str, bytes]:
        """Return report.html and its figures, by their paths."""
        page = Page(self.tables, self.say, self.label, draw)
        return {"report.html": page.render(template, **self._context | more)} | page.figures


def is_grouped(results: Results, sessions: Sequence[Session]) -> bool:
    """Whether a group's decision meant anything in the room: people sat together, or saw it."""
    protocols = (
        variant for session in sessions for _, variant in session.folder.protocol.variants()
    )
    return results.in_groups or any("group" in each.shown_as_feedback for each in protocols)


def live_tables(answers: Answers, sessions: Sequence[Session], grouped: bool) -> Tables:
    """Return the tables of what was decided live."""
    if answers.rows.empty:
        return dict.fromkeys(("live", "live_headline", "live_conditions"), pd.DataFrame())
    return {
        "live": of_live.live(answers, sessions),
        "live_headline": of_live.live_headline(answers, of_members.members(answers), grouped),
        "live_conditions": of_live.live_by(answers, "condition")
        if answers.conditions
        else pd.DataFrame(),
    }


def quality_tables(answers: Answers, sessions: Sequence[Session]) -> Tables:
    """Return the tables of how the sessions went. No exclusion applies to them."""
    counts = of_quality.quality(sessions)
    return {
        "quality": counts,
        "verdicts": of_quality.verdicts(sessions, answers, counts),
        "timing": of_quality.timing(sessions),
        "notes": of_quality.notes(sessions),
        "engines": of_quality.engines(sessions),
    }
