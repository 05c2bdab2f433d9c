"""What practice tells, and how long it goes on."""

import pytest

from cyborg.experiment.conductor import Conductor
from cyborg.experiment.script import PageStep, write_script
from cyborg.protocol.schedule import Item
from cyborg.protocol.scheduling import build_schedule
from cyborg.record.messages.conductor import End, Page, Start
from cyborg.record.messages.results import Decision, Inputs, Outcome
from cyborg.record.messages.room import NEW_RUN, START, Synced
from cyborg.record.messages.seat import Response
from tests.experiment.test_conductor import ROLES, Room
from tests.support import protocol_with

SCORED = {"x": [Item(image=f"x{n}", scene=f"x{n}", target="t", present=True) for n in range(2)]}
OWN = [[Item(image=f"p{n}", scene=f"p{n}", target=f"t{n}", present=True) for n in range(2)]]
PRACTICE = {"practice_blocks": 1, "practice_trials": 2}


@pytest.mark.parametrize(
    ("own", "settings", "truths"),
    [
        ((), {}, []),
        ((), {"practice_as_published": True}, [False, False]),
        (OWN, {}, [True, True]),
        (OWN, {"practice_feedback": False}, [False, False]),
    ],
)
def test_practice_has_feedback_only_where_it_gives_no_scored_scene_away(own, settings, truths):
    protocol = protocol_with(blocks=PRACTICE | settings, feedback={"show": "group"})
    steps = write_script(protocol, build_schedule(protocol, SCORED, 0, own))
    pages = [s for s in steps if isinstance(s, PageStep) and s.page == "feedback"]
    assert [(p.trial > 0, p.tells_truth) for p in pages] == [
        *((False, truth) for truth in truths),
        *[(True, False)] * 2,
    ]


class Practising(Room):
    def new_conductor(self):
        protocol = protocol_with(blocks=PRACTICE | {"practice_pass_share": 0.75})
        schedule = build_schedule(protocol, SCORED, 0, OWN)
        self.conductor = Conductor(protocol, schedule, ["a", "b"], ["a"], [*ROLES, "operator"])
        self.conductor.recall(self.record)

    def sit_through(self, b_errs_on, restart_after):
        """Return all that the conductor says."""
        said = self.tell(NEW_RUN) + self.arrive(*ROLES, again=False) + self.tell(START)
        while not isinstance(last := said[-1], End):
            if isinstance(last, Start):
                said += self.tell(*self._answers(last.trial, last.trial not in b_errs_on))
                if last.trial in restart_after:
                    self.new_conductor()
            said += self.tell(*self.done())
        return said

    def _answers(self, trial, b_is_right):
        for seat, present in {"a": True, "b": b_is_right}.items():
            yield Response(seat=seat, trial=trial, time=self.now, present=present, rt_ms=500)
        inputs = Inputs(votes=("a", "b"), confidences=(), ratings=(), machines=())
        outcomes = {"majority": Outcome(present=True, margin=1)}
        yield Decision(trial=trial, rule="majority", outcomes=outcomes, inputs=inputs)
        yield Synced(trial=trial)


@pytest.mark.parametrize("restart_after", [(), (-5, -3, 1)], ids=["undisturbed", "restarted"])
@pytest.mark.parametrize(("errors", "last"), [((), -5), ((-6,), -3), ((-6, -4, -2), -1)])
def test_the_group_practises_until_all_pass_or_the_tries_are_used_up(errors, last, restart_after):
    said = Practising().sit_through(errors, restart_after)
    assert [b.trial for b in said if isinstance(b, Start)] == [*range(-6, last + 1), 1, 2]
    assert said[-1] == End(status="complete")
    first, *further, scored = (b for b in said if isinstance(b, Page) and b.page == "preview")
    assert [(p.further_try, p.block_number, p.block_count) for p in further] == [
        (True, n, n) for n in range(2, 2 + (last + 5) // 2)
    ]
    assert (first.target, first.scenes) == (None, ("p0", "p1", "t0", "t1"))
    assert scored.target == "t"
    assert all(b.told.truth for b in said if isinstance(b, Page) and b.page == "feedback")
