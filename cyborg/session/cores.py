"""Builds each role's core from a session's folder. A role imports only what it needs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cyborg.arrays import Pixels
from cyborg.decoding.binding import Binding
from cyborg.messages import roles
from cyborg.messages.core import Core
from cyborg.messages.lessons import Lessons
from cyborg.session import learners
from cyborg.session.cast import peers
from cyborg.session.playback import RecordedAmplifiers, RecordedConductor, RecordedDisplay
from cyborg.storage.folder import SessionFolder

if TYPE_CHECKING:
    from cyborg.experiment.screens import Hand
    from cyborg.simulation.amplifier import Amplifiers

VIRTUAL_CHUNK_S = 0.25


class Builder:
    """With a `source`, that session's conductor, displays and amplifiers are played back."""

    def __init__(
        self, folder: SessionFolder, source: SessionFolder | None, clock: Callable[[], float]
    ) -> None:
        self._folder, self._source, self._clock = folder, source, clock
        self._live = folder.info.clock == "live"

    def amplifiers(self) -> "Amplifiers | RecordedAmplifiers":
        folder = self._folder
        if self._source:
            return RecordedAmplifiers(self._source, 0.0 if self._live else VIRTUAL_CHUNK_S)
        from cyborg.simulation.amplifier import CHUNK_S, Amplifiers

        return Amplifiers(
            folder.rig.seats,
            folder.protocol.simulation,
            folder.schedule.items,
            folder.info.simulation_seed,
            CHUNK_S if self._live else VIRTUAL_CHUNK_S,
        )

    def core(self, role: str, bindings: Sequence[Binding]) -> Core:
        """Return the core of any role but the amplifiers and the operator."""
        folder, seats = self._folder, list(self._folder.members)
        match role:
            case roles.CONDUCTOR if self._source:
                return RecordedConductor(self._source, folder.schedule, peers(folder, role))
            case roles.CONDUCTOR:
                from cyborg.experiment.conductor import Conductor

                others = peers(folder, role)
                return Conductor(folder.protocol, folder.schedule, seats, folder.eeg_seats, others)
            case roles.FUSION:
                from cyborg.aggregation.fusion import Fusion

                return Fusion(
                    folder.protocol, seats, folder.eeg_seats, learners.expected_crowd(folder)
                )
            case roles.RECORDER:
                from cyborg.storage.recorder import Recorder

                streams = {binding.seat: binding.description for binding in bindings}
                return Recorder(folder, streams, peers(folder, role), self._clock())
            case roles.DECODER:
                return self._decoders(bindings)
            case roles.VISION:
                from cyborg.vision.core import Vision

                return Vision(learners.machines(folder), self._lessons(), self._read)
        seat = roles.seat_of(role)
        assert seat is not None
        return RecordedDisplay(self._source, seat) if self._source else self._display(seat)

    def _lessons(self) -> Lessons:
        return Lessons(self._folder.protocol.learning.when)

    def _read(self, key: str) -> Pixels:
        from cyborg.stimuli.images import read_rgb

        return read_rgb(self._folder.images[key])

    def _decoders(self, bindings: Sequence[Binding]) -> Core:
        from cyborg.decoding.core import Decoders
        from cyborg.decoding.engines import Model
        from cyborg.decoding.seat import SeatDecoder
        from cyborg.decoding.training import Trainer
        from cyborg.session.refits import BackgroundTrainer
        from cyborg.storage.models import Description, Prior, encode

        folder, settings = self._folder, self._folder.protocol.decoder
        montages = {binding.seat: binding.montage for binding in bindings}
        trainer, earlier = (
            BackgroundTrainer() if self._live else Trainer(),
            learners.earlier_decoders(folder),
        )

        def keep(seat: str, model: Model) -> None:
            code = folder.members[seat].participant
            description = Description(
                data=folder.info.data,
                sessions=(folder.info.recording_id,),
                decoder=settings,
                sites=montages[seat].row_sites,
                decoded=(code,),
            )
            path = folder.recording(seat).with_name("model.npz")
            path.write_bytes(encode(Prior(description, {code: model})))

        seats = {
            seat: SeatDecoder(seat, montage, settings, trainer, earlier[seat])
            for seat, montage in montages.items()
        }
        return Decoders(seats, trainer, self._lessons(), keep)

    def _display(self, name: str) -> Core:
        from cyborg.experiment.display import Display
        from cyborg.experiment.screens import Surface

        folder, protocol = self._folder, self._folder.protocol
        member, people = folder.members[name], len(folder.members)
        if not member.window:
            return Display(protocol, name, people, Surface(), self._simulated_hand(name))
        from cyborg.session.desktop import open_window

        place = list(folder.members).index(name)
        window = open_window(protocol, folder.rig.seats[place], self._read, self._clock, place)
        if folder.info.data == "real":
            window.count_frames()
        from cyborg.experiment.mouse import Mouse

        stand_in = self._simulated_hand(name) if member.simulated else None
        return Display(protocol, name, people, window, Mouse(window.handle, self._clock, stand_in))

    def _simulated_hand(self, seat: str) -> "Hand":
        from cyborg.simulation.people import Person, SimulatedHand

        folder = self._folder
        person = Person(folder.protocol.simulation, folder.info.simulation_seed, seat)
        return SimulatedHand(person, folder.protocol, folder.schedule.items)
