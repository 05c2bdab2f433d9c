from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import Ready
from cyborg.runtime.roster import Roster


def test_a_role_that_was_ready_before_a_resume_is_not_until_it_says_so_again():
    roster = Roster(lambda body: None, dict, ["fusion"], None)

    def ready(start):
        header = {"session": "s", "sender": "fusion", "sequence": 0, "sent": 0}
        roster.hear(Envelope(**header, start=start, body=Ready(role="fusion")))
        return roster.is_ready("fusion")

    assert not ready(1)
    assert ready(roster.ticket("fusion").start)
