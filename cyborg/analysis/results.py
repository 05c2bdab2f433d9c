"""All that follows from a tidy table, each part worked out once and only when it is asked for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from cyborg.aggregation.rules import EEG, MACHINE, RATINGS, find_rule
from cyborg.analysis import findings
from cyborg.analysis.contrasts.compare import CONTRAST_COLUMNS, Contrast, contrasts
from cyborg.analysis.eeg.scores import decoder_scores, telling_controls
from cyborg.analysis.findings import Finding
from cyborg.analysis.groups.curves import Curves, Variant
from cyborg.analysis.groups.pools import Pool, pools_of
from cyborg.analysis.table.answers import TABLE, Answers
from cyborg.analysis.table.exclusions import reasons
from cyborg.record.state.trial import JOINT
from cyborg.util.errors import InputError


@dataclass(frozen=True)
class Results:
    """`everything` is the table as it was recorded, before any exclusion."""

    everything: Answers
    refitted: Answers | None = None
    """The same people's rows and the machines', with decoders and thresholds fitted by folds."""
    by_folds: bool = False
    """Whether they were; if not, `refitted` only gives a machine one vote on a scene."""
    named: Sequence[str] = ()
    """The people who are left out by name."""
    seed: int = 0
    threads: int = 1

    @cached_property
    def reasons(self) -> pd.Series:
        """Why each row of `everything` is left out; empty if it is not."""
        return reasons(self.everything, self.everything.plan.exclude, self.named)

    @cached_property
    def answers(self) -> Answers:
        """What is kept, as it was recorded."""
        return self.everything.only(self.reasons == "")

    @cached_property
    def offline(self) -> Answers:
        """What is kept, as groups that are formed afterwards take it."""
        return self.offline_without(self.reasons)

    def offline_without(self, why: pd.Series) -> Answers:
        whole = self.refitted or self.everything
        kept = whole.only(why[whole.rows.index] == "")
        voted = kept.rows.dropna(subset="vote")["of"].unique()
        return replace(kept, machines=tuple(name for name in kept.machines if name in voted))

    @cached_property
    def rules(self) -> list[str]:
        """The listed rules, as far as their inputs were recorded and this PC has their plugins."""
        usable: list[str] = []
        for rule in self.everything.rules:
            with suppress(InputError):
                usable += [] if lacking_inputs(rule, self.offline) else [rule]
        return usable or ["majority"]

    @cached_property
    def rule(self) -> str:
        """The one that was announced, or else `bayes`, so that none is picked in hindsight."""
        rows = self.everything.rows
        announced = rows.loc[rows["announced_first"] == 1, "of"].value_counts().index
        return next(rule for rule in (*announced, "bayes", *self.rules) if rule in self.rules)

    @cached_property
    def advised(self) -> bool:
        """Whether people acted on advice or answered twice: the room's own result then leads."""
        return self.everything.has("advice") or self.everything.has("switched")

    @cached_property
    def in_groups(self) -> bool:
        """Whether any two people sat together."""
        rows = self.everything.rows
        people = rows[rows["kind"].isin(["person", "recorded"])]
        withdrawn = (rows["withdrawn"] == 1).any()
        return bool(withdrawn or people.duplicated(["session", "trial"]).any())

    @property
    def live_leads(self) -> bool:
        """Whether the finding `group` is of the groups that sat there, and not of all subsets."""
        return self.advised and self.in_groups

    @cached_property
    def pools(self) -> list[Pool]:
        return pools_of(self.offline)

    @cached_property
    def curves(self) -> Curves:
        return Curves(self.offline, self.pools, self.variants, self.seed, threads=self.threads)

    @property
    def variants(self) -> dict[str, Variant]:
        """The rules, the baselines, and the main rule without what each finding asks about."""
        rule, machines = self.rule, ["majority_resnet"] if self.offline.machines else []
        found = {name: Variant(name) for name in ("majority", *machines, *self.rules)}
        if machines:
            found[f"{rule}_without_machines"] = Variant(rule, Pool.without_machines)
        if self.offline.has("eeg_evidence"):
            for name in {rule, "bci"} & found.keys():
                found[f"{name}_without_eeg"] = Variant(name, Pool.without_eeg)
            if len(self.decoders) and telling_controls(self.decoders.iloc[-1]):
                found[f"{rule}_with_clean_eeg"] = Variant(rule, Pool.with_clean_eeg)
        return found

    @cached_property
    def decoders(self) -> pd.DataFrame:
        """A vote table's evidence may come from folds too, so its test allows for that."""
        folded = self.by_folds or self.everything.data == TABLE
        return decoder_scores(self.offline.people, folded)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return contrasts(self.answers)

    @cached_property
    def findings(self) -> list[Finding]:
        return list(self._findings())

    @property
    def contrasts_table(self) -> pd.DataFrame:
        rows = [contrast.row(self.answers.unit) for contrast in self.contrasts]
        return pd.DataFrame(rows, columns=CONTRAST_COLUMNS)

    @property
    def findings_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            [finding.row for finding in self.findings], columns=findings.FINDING_COLUMNS
        )

    def _findings(self) -> Iterator[Finding]:
        answers, test = self.answers, findings.over_groups(self.answers)
        yield from findings.of_conditions(answers)
        yield from findings.of_advice(answers, test)
        if self.live_leads:
            yield findings.of_live_group(answers, "group", test)
        if self.in_groups:
            yield from findings.of_best_member(answers, test)
        if self.has_joint and answers.has("level"):
            yield from findings.of_best_member(
                answers, findings.over_groups(answers, "slope"), "slope"
            )
        yield from findings.of_confidence_matching(answers)
        name = "group_offline" if self.live_leads else "group"
        yield from findings.of_offline_groups(self.offline, self.curves, self.rule, name)
        if self.in_groups and not self.advised and answers.data != TABLE:
            yield findings.of_live_group(answers, "group_live", test)
        if self.offline.has("eeg_evidence") and len(self.decoders):
            yield from findings.of_decoder(self.decoders.iloc[-1])

    @property
    def has_joint(self) -> bool:
        return bool(len(self.answers.of(JOINT)))


def lacking_inputs(rule: str, answers: Answers) -> list[str]:
    """Return what the rule needs and nobody has. Raises InputError without its plugin."""
    has = {
        EEG: answers.has("confidence"),
        MACHINE: answers.machines,
        RATINGS: answers.has("rating"),
    }
    return [need for need in find_rule(rule).needs if not has[need]]
