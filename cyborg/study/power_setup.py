"""From a checked protocol and the options of `power` to what it simulates."""

import math
from collections.abc import Sequence

from cyborg.aggregation.bayes import Crowd
from cyborg.analysis.power.assumptions import Assumptions
from cyborg.analysis.power.layout import StudyLayout
from cyborg.protocol.analysis import FORM, Primary
from cyborg.record.state.trial import JOINT
from cyborg.storage.folder import votes_file
from cyborg.study.plan import Plan
from cyborg.util.errors import refusal
from cyborg.vision.machines import VoteList

MOST_ANSWERS = 2_000_000
_LARGEST_EFFECT = 0.5


def assume(
    plan: Plan,
    people: int,
    effects: Sequence[str],
    effect_sd: float,
    decoder_auc: float,
    machine_accuracy: float,
) -> Assumptions:
    """Without a plan, people's accuracy is compared in two conditions, first any with an effect."""
    protocol, share = plan.protocol, plan.protocol.fusion.target_share
    names = [condition.name for condition in protocol.conditions]
    planned = protocol.analysis.primary
    if len(names) < 2 and not planned:
        raise refusal("there is nothing to test; list two conditions, or add analysis.primary")
    if planned and (planned.visits or planned.outcome.startswith(FORM)):
        raise refusal(
            "power simulates the trials of one visit, so it cannot try this plan; rehearse it with "
            "`cyborg simulate`, or use a calculator for a t-test with your pilot's figures"
        )
    if math.isnan(effect_sd + decoder_auc + machine_accuracy):
        raise refusal("an option is nan; give a number")
    movable = names + ([JOINT] if planned and planned.of == JOINT else [])
    given = dict(_effect(text, movable) for text in effects)
    if len(given) < len(effects):
        raise refusal("--effect names a condition twice; keep one")
    gains = dict(protocol.simulation.effects) | given
    likeliest = sorted(names, key=lambda name: name not in gains)[:2]
    primary = planned or Primary(contrast=tuple(likeliest))
    crowd = Crowd(share)
    if plan.inputs.prior_file:
        from cyborg.storage.models import load_prior

        crowd = load_prior(plan.inputs.prior_file).crowd_for([""] * people, share)
    gains = gains or {name: 0.0 for name in primary.sides[:1] if name in movable}
    return Assumptions(primary, people, gains, effect_sd, decoder_auc, machine_accuracy, crowd)


def _effect(text: str, conditions: Sequence[str]) -> tuple[str, float]:
    name, _, number = (part.strip() for part in text.partition("="))
    if name not in conditions:
        raise refusal(
            f"--effect {text} names no condition; there are {', '.join(conditions) or 'none'}"
        )
    try:
        gain = float(number)
    except ValueError:
        gain = math.nan
    if not abs(gain) <= _LARGEST_EFFECT:
        limits = f"from -{_LARGEST_EFFECT} to {_LARGEST_EFFECT}"
        raise refusal(f"--effect {text} needs a fraction {limits}; {name}=0.05 is 5 points")
    return name, gain


def lay_out(plan: Plan, assumed: Assumptions, groups: int, trials: int = 0) -> StudyLayout:
    """The groups get the schedules that the study's sessions would. 0 trials are the protocol's."""
    schedules = [plan.schedule(row) for row in range(groups)]
    scored = [block for block in schedules[0].blocks if not block.practice]
    items = [item for block in scored for item in block.trials.values()]
    if any(item.present is None for item in items):
        raise refusal("some scenes have no label, so nobody could be right; fill in present")
    if 0 < trials < len(scored):
        raise refusal(f"--trials {trials} is fewer than the {len(scored)} blocks; raise it")
    if groups * assumed.people * (trials or len(items)) > MOST_ANSWERS:
        raise refusal(
            f"a study would have over {MOST_ANSWERS:,} answers; lower --groups or --trials"
        )
    tables = {
        machine.name: VoteList.model_validate_json(plan.inputs.files[votes_file(machine.name)])
        for machine in plan.protocol.machines
        if machine.engine == "table" and plan.stimuli
    }
    return StudyLayout.of(plan.protocol, schedules, tables, trials)
