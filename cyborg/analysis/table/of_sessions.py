"""Sessions as the tidy table, as their answers were counted and decided live."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import RULES, Setting
from cyborg.analysis.table.answers import COLUMNS, MOST_PEOPLE, Answers, numbers_in, units_of
from cyborg.analysis.table.moments import find_moments
from cyborg.analysis.table.sessions import Session
from cyborg.protocol.analysis import FORM, PEOPLE
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import COIN_COLUMN, Item
from cyborg.record.state.trial import JOINT
from cyborg.stimuli.authors import shot_of
from cyborg.storage.advice_rows import ADVICE_COLUMNS, advice_rows
from cyborg.storage.form_rows import SCORE_COLUMNS, score_rows
from cyborg.util.errors import refusal

_Showing = tuple[str, str, object]  # pictures, target, and which showing of the two
_RECORDED = "recorded"


def of_sessions(sessions: Sequence[Session]) -> Answers:
    """The sessions come earliest first, and the first one's protocol gives the plan and settings.

    One code is one person, in whichever session and letter case.
    """
    protocols = [session.folder.protocol for session in sessions]
    items, scenes = _match_scenes(sessions)
    rows = pd.concat(map(_rows, sessions, scenes), ignore_index=True).reindex(columns=COLUMNS)
    moments, moment_sources = find_moments([(item.key, item.image, item.extra) for item in items])
    rows["moment"] = moments[rows["scene"].to_numpy(int)]

    sat = pd.DataFrame(
        [(s.name, member.participant) for s in sessions for member in s.folder.info.members],
        columns=["session", "member"],
    )
    people = sat["member"].str.casefold()
    if people.nunique() > MOST_PEOPLE:
        raise refusal(f"these sessions have {people.nunique()} people; {MOST_PEOPLE:,} is the most")
    spelt = dict(zip(sat["member"], sat["member"].groupby(people).transform("first"), strict=True))
    units = dict(zip(sat["session"], units_of(sat["session"], people), strict=True))
    rows["group"] = rows["session"].map({s.name: s.name for s in sessions} | units)
    rows["member"] = rows["member"].mask(rows["of"] == PEOPLE, rows["member"].map(spelt))

    scores = ({"session": s.name} | row for s in sessions for row in score_rows(s.folder, s.record))
    forms = pd.DataFrame(list(scores), columns=["session", *SCORE_COLUMNS])
    forms = forms.assign(
        group=forms["session"].map(units),
        member=forms["member"].map(spelt),
        condition=forms["condition"].astype(object).fillna(""),
        of=forms["form"].map(lambda name: FORM + name),
    )
    further, first = _further_columns(sessions, rows), protocols[0]
    conditions = [condition.name for protocol in protocols for condition in protocol.conditions]
    fusions = [variant.fusion for protocol in protocols for _, variant in protocol.variants()]
    rules = [rule for fusion in fusions for rule in (*fusion.rules, fusion.announce)]
    neutral, fusion = first.decoder.neutral_weight, first.fusion
    answers = Answers(
        rows,
        groups=tuple(dict.fromkeys(units.values())),
        conditions=tuple(dict.fromkeys([*conditions, *filter(None, rows["condition"].unique())])),
        paired=first.conditions_assigned == "within",
        fixed=tuple(name for name in conditions if name not in first.between_conditions),
        forms=forms,
        plan=first.analysis,
        machines=tuple(rows.loc[rows["kind"] == "machine", "of"].unique()),
        rules=tuple(rule for rule in dict.fromkeys(rules) if rule != "auto"),
        setting=Setting(Crowd(fusion.target_share), neutral, neutral, fusion.miss_cost),
        data=" and ".join(sorted({session.folder.info.data for session in sessions})),
        answer_words=(first.answer_words[True], first.answer_words[False]),
        sides_known=COIN_COLUMN not in further,
        scene_names=[item.image for item in items],
        moment_sources=moment_sources,
        further=further.drop(columns=COIN_COLUMN, errors="ignore"),
    )
    levels = answers.column(first.analysis.level) if first.analysis.level else None
    return (
        answers if levels is None else replace(answers, rows=rows.assign(level=numbers_in(levels)))
    )


def machine_label(name: str) -> str:
    """Return what the column `of` calls a machine, whose name may be that of a rule."""
    return f"machine {name}" if name in (PEOPLE, _RECORDED, JOINT, *RULES) else name


def _rows(session: Session, scenes: dict[int, int]) -> pd.DataFrame:
    members = _members(session)
    rules = pd.DataFrame(
        _rules(session), columns=[*members, "announced", "announced_first", "withdrawn"]
    )
    numbers = dict.fromkeys(
        rules.columns.drop(["trial", "condition", "kind", "of", "member"]), float
    )
    rows = pd.concat([members, rules.astype(numbers)]) if len(rules) else members
    protocol = session.folder.protocol
    together = {
        condition: float(session.size > 1 and _tells_opinions(protocol.under(condition or None)))
        for condition in rows["condition"].unique()
    }
    return rows.assign(
        session=session.name,
        visit=session.folder.schedule.visit,
        scene=rows["trial"].map(scenes),
        together=rows["condition"].map(together),
    )


def _members(session: Session) -> pd.DataFrame:
    """What came after its deadline is recorded in trials.tsv, but does not count."""
    rows = session.rows[session.rows["truth"].notna() & (session.rows["status"] != "dropped")]
    vote, machine = rows["vote"], rows["kind"] == "machine"
    answered, last_vote = vote.notna(), rows["vote_2"].fillna(vote)
    rating = rows["rating"].where(answered & ~rows["late"].str.contains("rating"))
    decoded = answered & ~rows["late"].str.contains("confidence")
    advice = _advice(session, rows)
    kinds = rows["kind"].map({"person": PEOPLE, _RECORDED: _RECORDED})
    copied = ["trial", "condition", "kind", "member", "truth", "vote", "distance", "faces"]
    return rows[[*copied, "late_flip"]].assign(
        of=kinds.mask(machine, rows["member"].map(machine_label)),
        last_vote=last_vote,
        switched=(last_vote != vote).astype(float).where(answered & (rows["status_2"] != "")),
        missed_second=rows["status_2"].isin(["no_response", "late"]).astype(float),
        rt_ms=rows["rt_ms"].where(answered),
        rating=rating,
        last_rating=rows["rating_2"].fillna(rating),
        stated=(rating / 100).mask(machine, 1 - (vote - rows["p_present"]).abs()),
        confidence=rows["confidence"].where(decoded),
        eeg_evidence=rows["eeg_evidence"].where(decoded),
        rating_evidence=rows["rating_evidence"].where(decoded),
        advice=advice[1].where(rows["kind"] == "person"),
        advice_2=advice[2].where(answered & rows["vote_2"].notna()),
    )


def _advice(session: Session, rows: pd.DataFrame) -> pd.DataFrame:
    """Return, for each row and stage, what most of the others' opinions on that screen said."""
    shown = pd.DataFrame(list(advice_rows(session.folder, session.record)), columns=ADVICE_COLUMNS)
    if session.folder.info.withdrawn:
        # Among the teammates' opinions was one that has been erased.
        among_people = shown["source"].isin(["own", "teammate"])
        shown = shown[~among_people.groupby([shown["trial"], shown["stage"]]).transform("any")]
    others = shown[shown["source"] != "own"].astype({"advice": float})
    share = others.groupby(["trial", "member", "stage"])["advice"].mean().unstack("stage")
    own = share.reindex(index=pd.MultiIndex.from_frame(rows[["trial", "member"]]), columns=[1, 2])
    return (np.sign(own.astype(float) - 0.5) / 2 + 0.5).set_axis(rows.index)


def _rules(session: Session) -> Iterator[dict[str, object]]:
    for trial in (each for each in session.closed if each.truth is not None):
        for rule, last in trial.last_decisions.items():
            first = trial.decision.outcomes.get(rule)
            p_present = first.p_present if first else None
            yield {
                "trial": trial.number,
                "condition": session.showings[trial.number].condition or "",
                "kind": "rule",
                "of": rule,
                "member": rule,
                "truth": trial.truth,
                "vote": first and first.present,
                "last_vote": last,
                "stated": first and p_present and 1 - abs(first.present - p_present),
                "announced": rule == trial.group_rule,
                "announced_first": rule == trial.decision.rule,
                "withdrawn": bool(session.folder.info.withdrawn),
            }


def _tells_opinions(protocol: Protocol) -> bool:
    """Whether people learn what others said: as advice, as feedback, or to answer jointly."""
    line = protocol.timeline()
    advice = line.advice(2)
    told = {*protocol.shown_as_feedback, *(advice.sources if advice else ())}
    return bool(told & {"group", "teammates", "ratings"}) or line.answer(line.stages).by == "one"


def _match_scenes(sessions: Sequence[Session]) -> tuple[list[Item], list[dict[int, int]]]:
    """Return the scenes, and for each session the scene of each trial.

    They are in the order of the paper's folds: block by block, each as it was first shown.
    """
    found: dict[_Showing, tuple[Item, str, bool, Session]] = {}
    showings: list[dict[int, _Showing]] = []
    for session in sessions:
        seen: Counter[tuple[str, str]] = Counter()
        showings.append({})
        for trial in (each for each in session.closed if each.truth is not None):
            block, item = session.showings[trial.number].block, session.showings[trial.number].item
            shown = item.key, item.target
            # What a staircase shows depends on its person, so nobody shares those trials.
            occasion = session.folder.schedule.visit if item.height is None else session.name
            key = showings[-1][trial.number] = (*shown, (occasion, seen[shown]))
            seen[shown] += 1
            *_, truth, source = found.setdefault(key, (item, block, bool(trial.truth), session))
            if truth != trial.truth:
                message = f"{item.image} has another label in {source.folder.path}"
                remedy = "replay one of them with the corrected set"
                raise refusal(f"{message}; {remedy}", session.folder.path)

    def place(key: _Showing) -> tuple[int, int, str]:
        item, block, *_ = found[key]
        shot = shot_of(item.image.rpartition("/")[2].rpartition(".")[0])
        return (shot.sequence, shot.camera, block) if shot else (0, 0, block)

    numbers = {key: number for number, key in enumerate(sorted(found, key=place))}
    scenes = [{trial: numbers[key] for trial, key in own.items()} for own in showings]
    return [found[key][0] for key in numbers], scenes


def _further_columns(sessions: Sequence[Session], rows: pd.DataFrame) -> pd.DataFrame:
    returned = rows["visit"].max() > 1
    cells = {
        (session.name, number): {"session": session.name, "block": shown.block}
        | ({"visit": str(session.folder.schedule.visit)} if returned else {})
        | ({"condition": shown.condition} if shown.condition else {})
        | {name: cell for name, cell in shown.item.extra.items() if name not in shown.item.images}
        for session in sessions
        for number, shown in session.showings.items()
    }
    trials = pd.MultiIndex.from_frame(rows[["session", "trial"]])
    further = pd.DataFrame.from_dict(cells, orient="index").reindex(trials)
    return further.set_axis(rows.index).fillna("")
