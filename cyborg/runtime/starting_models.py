"""What a session's learners start from. The live roles and replay build them alike."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import find_rule
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.engines import Machine
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.yaml_tree import Location
from cyborg.storage.folder import PRIOR_FILE, SessionFolder, votes_file
from cyborg.util.errors import Fault, InputError
from cyborg.util.plugins import DECODER, RULE

if TYPE_CHECKING:
    from cyborg.decoding.engines import Earlier
    from cyborg.storage.models import Prior
    from cyborg.vision.engine import Engine
    from cyborg.vision.machines import MachineMember


def unusable_plugins(protocol: Protocol) -> Iterator[tuple[Location, str]]:
    """Import each plugin that the protocol names, and say where and why one will not do."""
    for place, kind, name in protocol.plugins():
        from cyborg.decoding.plugin import decoder_plugin
        from cyborg.vision.plugin import vision_plugin

        try:
            {RULE: find_rule, DECODER: decoder_plugin}.get(kind, vision_plugin)(name)
        except InputError as error:
            yield place, str(error)


def require_plugins(protocol: Protocol, session: Path) -> None:
    """Refuse to compute for a session without its plugins. Nothing else needs them."""
    named = [(kind, name) for _, kind, name in protocol.plugins()]
    if missing := dict.fromkeys(f"{k.noun} {n}" for k, n in named if n not in k.installed()):
        message = (
            f"this session needs the {' and the '.join(missing)}, which this PC lacks; "
            "install the packages that its session.json lists under software, or replay it with "
            "other engines and rules by `cyborg replay --protocol`"
        )
        raise InputError(Fault(message, session))
    if broken := dict.fromkeys(why for _, why in unusable_plugins(protocol)):
        raise InputError(*(Fault(why, session) for why in broken))


def require_models(protocol: Protocol) -> None:
    """Refuse to start machines whose models must be fetched, and are not here as published."""
    for machine in protocol.machines:
        if machine.engine == "sface":
            from cyborg.vision.sface.files import checked_folder

            checked_folder(_weights(machine))


def _weights(machine: Machine) -> Path | None:
    return Path(machine.weights) if machine.weights else None


def ready_engine(machine: Machine, targets: Mapping[str, Path]) -> "Engine":
    """Load a machine's face models, and show it the targets."""
    from cyborg.vision.catalogue import create_engine, learn_targets

    engine = create_engine(machine.engine, _weights(machine))
    learn_targets(engine, targets)
    return engine


def machines(folder: SessionFolder, wanted: Iterable[Machine]) -> list["MachineMember"]:
    """Return these machines, ready to vote in a session."""
    from cyborg.vision.machines import Recogniser, ScriptReader, TableReader, VoteList

    def seat(machine: Machine) -> "MachineMember":
        if machine.engine == "scripted":
            return ScriptReader(machine.name, folder.schedule.scripted.get(machine.name, {}))
        if machine.looks:
            return Recogniser(machine, ready_engine(machine, folder.targets))
        table = VoteList.model_validate_json(folder.input(votes_file(machine.name)).read_bytes())
        return TableReader(machine.name, table, folder.protocol.fusion.target_share)

    return [seat(machine) for machine in wanted]


def expected_crowd(folder: SessionFolder) -> Crowd:
    """Return what `bayes` believes of the members before any trial has closed."""
    for _, kind, name in folder.protocol.plugins():
        if kind is RULE:
            find_rule(name)  # or fusion would take it for a rule that lacks an input
    prior, share = _prior(folder), folder.protocol.fusion.target_share
    codes = [member.participant for member in folder.voters.values()]
    return prior.crowd_for(codes, share) if prior else Crowd(share)


def earlier_decoder(folder: SessionFolder, seat: str, montage: Montage) -> "Earlier | None":
    """Return the decoder that a seat starts from: that of the last visit, or else the prior's."""
    from cyborg.storage.models import load_prior, misfits

    if DECODER.is_plugin(engine := folder.protocol.decoder.engine):
        from cyborg.decoding.plugin import decoder_plugin

        decoder_plugin(engine)  # its import must not delay the first confidence
    prior, file = _prior(folder), folder.earlier_model_file(seat)
    if file.exists():
        own, cap = load_prior(file), (montage.row_sites, montage.reference)
        if misfit := next(misfits(own, folder.protocol.decoder, {seat: cap}), None):
            logging.getLogger(__name__).warning("The last visit's decoder is not used: %s", misfit)
        else:
            prior = own
    return prior.decoder_for(folder.members[seat].participant) if prior else None


def prior_misfit(folder: SessionFolder, seat: str, montage: Montage) -> str:
    """Return why the prior cannot serve the cap that this seat's stream has, if it cannot."""
    if (prior := _prior(folder)) is None:
        return ""
    from cyborg.storage.models import misfits

    cap = montage.row_sites, montage.reference
    reason = next(misfits(prior, folder.protocol.decoder, {seat: cap}), "")
    return reason and f"The protocol's prior does not fit: {reason}."


def _prior(folder: SessionFolder) -> "Prior | None":
    if folder.protocol.learning.prior is None:
        return None
    from cyborg.storage.models import load_prior

    return load_prior(folder.input(PRIOR_FILE))
