"""What a session's learners start from. The live roles and replay build them alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cyborg.aggregation.bayes import Crowd
from cyborg.protocol.protocol import Machine
from cyborg.storage.folder import PRIOR_FILE, SessionFolder, votes_file

if TYPE_CHECKING:
    from cyborg.decoding.engines import Earlier
    from cyborg.storage.models import Prior
    from cyborg.vision.engine import Engine
    from cyborg.vision.machines import Member


def ready_engine(machine: Machine, targets: Mapping[str, Path]) -> "Engine":
    from cyborg.vision.engine import create_engine, learn_targets

    engine = create_engine(machine.engine, Path(machine.weights) if machine.weights else None)
    learn_targets(engine, targets)
    return engine


def machines(folder: SessionFolder) -> list["Member"]:
    from cyborg.vision.machines import Recogniser, TableReader, VoteList

    def seat(machine: Machine) -> "Member":
        if machine.engine != "table":
            return Recogniser(machine, ready_engine(machine, folder.targets))
        table = VoteList.model_validate_json(folder.input(votes_file(machine.name)).read_bytes())
        return TableReader(machine.name, table, folder.protocol.fusion.target_share)

    return [seat(machine) for machine in folder.protocol.machines]


def expected_crowd(folder: SessionFolder) -> Crowd:
    prior, share = _prior(folder), folder.protocol.fusion.target_share
    codes = [member.participant for member in folder.voters.values()]
    return prior.crowd_for(codes, share) if prior else Crowd(share)


def earlier_decoders(folder: SessionFolder) -> dict[str, "Earlier | None"]:
    prior = _prior(folder)
    return {
        seat: prior.decoder_for(member.participant) if prior else None
        for seat, member in folder.members.items()
    }


def _prior(folder: SessionFolder) -> "Prior | None":
    if folder.protocol.learning.prior is None:
        return None
    from cyborg.storage.models import load_prior

    return load_prior(folder.input(PRIOR_FILE))
