"""The report of an analysis: all its tables, its page, and what the terminal says of it."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import pandas as pd

from cyborg.analysis.eeg.scores import CONTROLS
from cyborg.analysis.findings import Finding
from cyborg.analysis.groups.machines import Refit
from cyborg.analysis.measures.outcomes import outcome_named
from cyborg.analysis.report import drawing, words
from cyborg.analysis.report.figures import Figures
from cyborg.analysis.report.page import Page, as_csv
from cyborg.analysis.report.report import Report, Tables, is_grouped, live_tables, quality_tables
from cyborg.analysis.results import Results
from cyborg.analysis.table.sessions import Reading, Session, differences
from cyborg.analysis.tables import of_confidence, of_designs, of_groups, of_live, of_members
from cyborg.protocol.analysis import PEOPLE
from cyborg.record.state.trial import JOINT
from cyborg.util.plugins import RULE
from cyborg.util.words import capital

_FIXED = ("findings", "contrasts")  # their columns are all that they may have
_OF_GROUPS_THAT_NEVER_MET = ("group", "eeg", "machine")
_ONLY_IF_FOUND = ("matching", *CONTROLS)
_LEFT_TO_THE_FILE = ("first_d_prime", "first_bias", "first_rating", "confidence_auc", "gain")


class AnalysisReport(Report):
    """The report of `analyse`: its tables, figures and page."""

    def __init__(
        self,
        results: Results,
        sessions: Sequence[Session],
        readings: Sequence[Reading],
        refits: Sequence[Refit],
        by: str | None,
    ) -> None:
        first = sessions[0].folder.protocol if sessions else None
        self.basis = (
            "offline, as recorded" if sessions and not results.by_folds else "offline, 8 folds"
        )
        self._lock = "scene" if first and first.decoder.lock == "scene" else "answer"
        damaged = any(reading.damaged for reading in readings)
        graded = [
            by,
            results.everything.plan.level,
            first.simulation.difficulty_column if first else None,
        ]
        self._by_basis = {
            self.basis: _offline_tables(results, refits, by, with_everyone=not damaged),
            "as recorded": _recorded_tables(results, graded),
            "": _eeg_tables(results, readings, self._lock),
        }
        if sessions:
            self._by_basis[of_live.basis(sessions)] = _all_live_tables(results, sessions)
            self._by_basis[""] |= quality_tables(results.everything, sessions)
        changes = {s.name: differences(first, s.folder.protocol) for s in sessions if first}
        super().__init__(
            results,
            sessions,
            {name: table for each in self._by_basis.values() for name, table in each.items()},
            readings=readings,
            sizes=[size for size in results.curves.main_sizes if size > 1],
            differing={name: text for name, text in changes.items() if text},
            unscored=_unscored_rules(results),
            defined={*(f.outcome for f in results.findings), *(f.against for f in results.findings)}
            | {"accuracy", *(["d_prime", "bias"] if results.everything.sides_known else [])}
            | {contrast.outcome for contrast in results.contrasts},
        )
        if results.offline.has("eeg_evidence"):
            self.tables["decoders"]["verdict"] = self.decoder_verdicts(results.decoders)

    @cached_property
    def first_screen(self) -> list[Finding]:
        """The findings that answer what a referee asks first. The others stand further down."""
        results, found = self.results, self.results.findings
        quiet = {f.name for f in found if f.name in _ONLY_IF_FOUND and f.verdict != "better"}
        hidden = {"group_offline", "group_live", *quiet}
        if results.advised and not results.in_groups:
            hidden |= set(_OF_GROUPS_THAT_NEVER_MET)
        elif results.curves.main_sizes[1:] and quiet >= {f.name for f in found} & CONTROLS.keys():
            hidden.add("decoder")
        if not results.offline.has("confidence"):
            hidden.add("eeg")
        planned = {(f.outcome, f.of, f.against) for f in found if f.name == "planned"}
        repeats = {f.name for f in found if (f.outcome, f.of, f.against) in planned} - {"planned"}
        return [f for f in found if f.name not in hidden | repeats]

    def files(self, title: str) -> dict[str, bytes]:
        """Return everything by its path. Each row says what it rests on, since tables travel."""
        first = self.results.contrasts[0].outcome if self.results.contrasts else "accuracy"
        share = outcome_named(first).share
        measure = capital(self.say("terms.measure", first)) + (", %" if share else "")
        figures = Figures(self.results.rule, self.label, measure, 100 if share else 1)
        given = {"first_screen": self.first_screen, "shown_contrasts": self._shown_contrasts()}
        given |= {"title": f"{title}: results", "basis": self.basis, "lock": self._lock}
        given["tiles"] = self._tiles()
        files = dict(self.render("analysis.html", partial(self._draw, figures), **given))
        for basis, tables in self._by_basis.items():
            marks = ({"basis": basis} if basis else {}) | {"data": self.results.everything.data}
            for name, table in ((name, table) for name, table in tables.items() if len(table)):
                own = {} if name in _FIXED else {k: v for k, v in marks.items() if k not in table}
                files[Page.path_of(name)] = as_csv(table.assign(**own))
        return files

    def _tiles(self) -> pd.DataFrame:
        """Return the figures that open the page: the groups' own, if their people conferred."""
        if self.results.has_joint and not self.sessions:
            return of_live.live_headline(self.results.answers, self.tables["members"], grouped=True)
        return self.tables["live_headline" if self.results.advised else "headline"]

    def _draw(self, figures: Figures, name: str, table: pd.DataFrame) -> bytes:
        if (draw := getattr(figures, name, None)) is None:
            from cyborg.analysis.report import scalp

            draw = getattr(scalp, name)
        return drawing.drawn(self.results.everything.data, lambda figure: draw(figure, table))

    def _shown_contrasts(self) -> pd.DataFrame:
        """Return the first contrast, then those of the people and of what spoke for the group."""
        results, table = self.results, self.tables["contrasts"]
        spoke = [PEOPLE, JOINT if results.has_joint else results.rule if results.in_groups else ""]
        wanted = table["of"].isin(spoke) & ~table["outcome"].isin(_LEFT_TO_THE_FILE)
        wanted &= table["p"].notna() & (table["of"] != table["a"])
        wanted &= (table["outcome"] != "answered_accuracy") | self.tables["members"][
            "no_vote"
        ].any()
        table = table[wanted | (table.index == 0)]

        def worded(row: pd.Series) -> dict[str, str]:
            shown = words.amount(row["difference"], row["outcome"], "+")
            ends = (words.amount(row[end], row["outcome"], unit=False) for end in ("low", "high"))
            return {
                "words": self.say("terms.outcome", row["outcome"], row["of"]).removeprefix("the "),
                "between": f"{self.label(row['a'])} less {self.label(row['b'])}",
                "shown": shown if pd.isna(row["p"]) else f"{shown} ({' to '.join(ends)})",
            }

        return table.join(pd.DataFrame([worded(row) for _, row in table.iterrows()], table.index))

    def terminal_lines(self) -> Iterator[str]:
        """Yield the first screen's sentences, and the table of any groups that it speaks of."""
        results, people = self.results, self.tables["members"].query("kind == 'person'")
        yield (
            f"Data: {results.everything.data}. People: {len(people):,}. A person's accuracy: "
            f"{people['accuracy'].mean():.1%}. Answers missing: {people['no_vote'].sum():,} of "
            f"{people['trials'].sum():,}."
        )
        yield from self.say.paragraphs("cautions.of_analysis")
        for finding in self.first_screen:
            question, answer = (self.say(f"findings.{n}", finding) for n in ("question", "answer"))
            yield f"\n{question} {answer}"
        if not results.advised:
            table = self.tables["groups"].pivot(index="size", columns="rule", values="accuracy")
            table = table[results.rules].rename(columns=self.label).rename_axis(columns=None)
            yield f"\nAccuracy of groups ({self.basis}); a rule's tie counts half:"
            yield table.reset_index().to_string(index=False, float_format="{:.1%}".format)


def _offline_tables(
    results: Results, refits: Sequence[Refit], by: str | None, with_everyone: bool
) -> Tables:
    offline, members = results.offline, of_members.members(results.offline)
    alone = {"figure": [PEOPLE], "value": [members["accuracy"][members["kind"] == "person"].mean()]}
    tables = {
        "groups": of_groups.groups(offline, results.curves, results.rules),
        "groups_by": of_groups.groups_by(results, by) if by else pd.DataFrame(),
        "headline": pd.concat([of_groups.headline(results), pd.DataFrame(alone)]),
        "leads": of_groups.leads(results),
        "comparisons": of_groups.comparisons(results),
        "sources": of_groups.sources(results),
        "with_and_without": of_groups.with_and_without(results, with_everyone),
        "members": members,
        "thresholds": of_members.thresholds(refits, offline.sides_known),
        "hamming": of_members.hamming(results.pools, offline.machines),
        "scenes": of_members.scenes(offline),
        "decoders": results.decoders.copy(),
    }
    tables["confidence"], tables["confidence_counts"] = of_confidence.by_correctness(offline)
    claims = [*of_confidence.claims(offline), *of_confidence.claim_of_everyone(results)]
    tables["calibration"], tables["calibration_curves"] = of_confidence.calibration(claims)
    return tables


def _recorded_tables(results: Results, graded: Sequence[str | None]) -> Tables:
    answers, contrasts = results.answers, results.contrasts
    leading = contrasts and (answers.plan.primary or contrasts[0].of_conditions)
    return {
        "findings": results.findings_table,
        "contrasts": results.contrasts_table,
        "units": of_designs.units(answers, contrasts[0]) if leading else pd.DataFrame(),
        "exclusions": of_members.exclusions(results),
        "forms": of_designs.forms(answers),
        "second_answers": of_designs.second_answers(answers),
        "following": of_designs.following(answers),
        "best_member": of_designs.best_member(answers),
        "slopes": of_designs.slopes(answers),
        "rating_gaps": of_designs.rating_gaps(answers),
        "metacognition": of_designs.metacognition(answers),
        "by_scene": of_designs.by_scene(answers, graded),
    }


def _all_live_tables(results: Results, sessions: Sequence[Session]) -> Tables:
    answers = results.answers
    tables = live_tables(answers, sessions, is_grouped(results, sessions))
    tables["live_blocks"] = of_live.live_by(answers, "block")
    calibration = of_confidence.calibration(list(of_confidence.claims(answers)))
    tables["live_calibration"], tables["live_calibration_curves"] = calibration
    return tables


def _eeg_tables(results: Results, readings: Sequence[Reading], lock: str) -> Tables:
    tables = dict.fromkeys(("averages", "scalp_maps", "patterns"), pd.DataFrame())
    kept = results.answers.people["member"].unique()
    if decoded := [
        reading for reading in readings if reading.member in kept and reading.averages is not None
    ]:
        from cyborg.analysis.eeg import averages
        from cyborg.analysis.report.scalp import mappable

        tables["averages"] = averages.grand_averages(pd.concat(e.averages for e in decoded))
        tables["scalp_maps"] = mappable(averages.scalp_maps(tables["averages"], lock))
        tables["patterns"] = mappable(
            averages.grand_patterns(pd.concat(e.patterns for e in decoded))
        )
    return tables


def _unscored_rules(results: Results) -> dict[str, str]:
    """Return why, for each plugin that the sessions ask for and this PC cannot run."""
    return {
        rule: RULE.why_not(rule) or "its plugin fails, or lacks an input"
        for rule in results.everything.rules
        if RULE.is_plugin(rule) and rule not in results.rules
    }
