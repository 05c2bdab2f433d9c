"""Builds each role's core from a session's folder. A role imports only what it needs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cyborg.arrays import Pixels
from cyborg.protocol.rig import Seat
from cyborg.record.messages import roles
from cyborg.record.messages.core import Core
from cyborg.record.messages.eeg import StreamDescription
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.labels import LabelQueue
from cyborg.runtime import starting_models
from cyborg.runtime.recorded_roles import RecordedAmplifiers, RecordedConductor, RecordedDisplay
from cyborg.runtime.topology import peers, remembers
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession, history
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import write_whole

if TYPE_CHECKING:
    from cyborg.experiment.screens import InputDevice, Renderer
    from cyborg.simulation.amplifier import Amplifiers

VIRTUAL_CHUNK_S = 0.25
_SIMULATED_CHUNK_S = 0.9  # few chunks are quick, and a second without any would raise an alarm


class CoreBuilder:
    """Makes the core of a role, and has it recall the session so far.

    With a `source`, that session's conductor, displays and amplifiers are played back.
    """

    def __init__(
        self,
        folder: SessionFolder,
        source: SessionFolder | None,
        clock: Callable[[], float],
        stream_fault: Callable[[str], str | None] = lambda seat: None,
    ) -> None:
        self._folder, self._source, self._clock = folder, source, clock
        self._stream_fault = stream_fault
        self._live = folder.info.clock == "live"

    def amplifiers(self) -> "Amplifiers | RecordedAmplifiers":
        folder = self._folder
        if self._source:
            return RecordedAmplifiers(self._source, 0.0 if self._live else VIRTUAL_CHUNK_S)
        from cyborg.simulation.amplifier import CHUNK_S, Amplifiers

        return Amplifiers(
            folder.rig.seats,
            folder.protocol,
            folder.schedule,
            folder.info.simulation_seed,
            CHUNK_S if self._live else _SIMULATED_CHUNK_S,
        )

    def core(self, role: str) -> tuple[Core, Sequence[Envelope]]:
        """Return the core of any role but the amplifiers and the operator, and what it recalls."""
        if role == roles.DECODER:
            record = RecordedSession(self._folder, checked=False)
            core, past = self._decoders(record), record.envelopes
        else:
            core = self._fresh(role)  # first, since a new recorder cuts off torn ends
            past = history(self._folder) if remembers(role) else []
        core.recall(past)
        return core, past

    def _fresh(self, role: str) -> Core:
        folder, seats = self._folder, list(self._folder.members)
        match role:
            case roles.CONDUCTOR if self._source:
                return RecordedConductor(self._source, folder, peers(folder, role))
            case roles.CONDUCTOR:
                from cyborg.experiment.conductor import Conductor

                room = seats, folder.eeg_seats, peers(folder, role), list(folder.teammates)
                return Conductor(folder.protocol, folder.schedule, *room)
            case roles.FUSION:
                from cyborg.aggregation.fusion import FusionRole

                crowd, recorded = starting_models.expected_crowd(folder), list(folder.teammates)
                return FusionRole(folder.protocol, seats, folder.eeg_seats, crowd, recorded)
            case roles.TEAMMATES:
                from cyborg.aggregation.teammates import RecordedAnswers, Teammates

                files = {seat: folder.answers_file(seat).read_bytes() for seat in folder.teammates}
                people = {
                    seat: RecordedAnswers.model_validate_json(file) for seat, file in files.items()
                }
                return Teammates(folder.protocol, people)
            case roles.RECORDER:
                from cyborg.decoding.health.amplifier_watch import AmplifierWatch
                from cyborg.storage.recorder import Recorder

                watch = AmplifierWatch(folder.rig, None if self._source else self._stream_fault)
                return Recorder(folder, peers(folder, role), watch, self._clock())
            case roles.VISION:
                from cyborg.vision.vision_role import Vision

                return Vision(
                    starting_models.machines(folder, folder.protocol.machines),
                    self._label_queue(),
                    self._read,
                    folder.protocol,
                )
        seat = roles.seat_of(role)
        assert seat is not None
        return RecordedDisplay(self._source, seat) if self._source else self.display(seat)[0]

    def _label_queue(self) -> LabelQueue:
        return LabelQueue(self._folder.protocol.learning.when)

    def _read(self, key: str) -> Pixels:
        from cyborg.stimuli.images import read_rgb

        return read_rgb(self._folder.images[key])

    def _decoders(self, record: RecordedSession) -> Core:
        from cyborg.decoding.decoder_role import Decoders, Recorded
        from cyborg.decoding.engines import Model, refit_threads
        from cyborg.decoding.seat import SeatDecoder
        from cyborg.runtime.overlapped_refits import OverlappedDecoders, ThreadTrainer
        from cyborg.runtime.refit_worker import BackgroundTrainer
        from cyborg.storage.eeg import montage_of, recorded_answers, recorded_streams
        from cyborg.storage.models import Description, Prior, encode

        folder, settings = self._folder, self._folder.protocol.decoder
        trainer = BackgroundTrainer() if self._live else ThreadTrainer(refit_threads(settings))

        def keep(seat: str, decoder: SeatDecoder, model: Model) -> None:
            code = folder.members[seat].participant
            description = Description(
                data=folder.info.data,
                sessions=(folder.info.recording_id,),
                decoder=settings,
                sites=decoder.montage.row_sites,
                decoded=(code,),
                reference=decoder.montage.reference,
            )
            write_whole(folder.model_file(seat), encode(Prior(description, {code: model})))

        def make(seat: str, stream: StreamDescription | None) -> SeatDecoder:
            montage = montage_of(folder, seat, stream)
            # In a live session, the checks before the start say so.
            if not self._live and (misfit := starting_models.prior_misfit(folder, seat, montage)):
                raise refusal(misfit)
            earlier = starting_models.earlier_decoder(folder, seat, montage)
            return SeatDecoder(seat, montage, settings, trainer, earlier)

        recorded = {
            seat: Recorded(stream, recorded_answers(folder, record, seat, settings))
            for seat, stream in recorded_streams(folder).items()
        }
        role = Decoders if self._live else OverlappedDecoders
        return role(make, trainer, self._label_queue(), keep, recorded)

    def display(self, name: str) -> tuple[Core, "Renderer"]:
        from cyborg.experiment.display import Display
        from cyborg.experiment.screens import Renderer

        folder, protocol = self._folder, self._folder.protocol
        member, people = folder.members[name], len(folder.members)
        place = list(folder.members).index(name)
        seat, renderer = folder.rig.seats[place], Renderer()
        device = self._simulated_device(seat) if member.simulated else None
        if member.window:
            from cyborg.runtime.desktop import open_window

            renderer = window = open_window(protocol, seat, self._read, self._clock, place)
            if folder.info.for_real:
                window.count_frames()
            from cyborg.experiment.mouse import Mouse

            device = Mouse(window.handle, self._clock, device)
        assert device is not None
        core: Core = Display(
            protocol, name, people, renderer, device, seat.keys, member.simulated, bool(seat.eeg)
        )
        if seat.triggers:
            from cyborg.experiment.triggers import Triggered

            core = Triggered(core, seat.triggers)
        return core, renderer

    def _simulated_device(self, seat: Seat) -> "InputDevice":
        from cyborg.simulation.device import SimulatedDevice
        from cyborg.simulation.people import SimulatedPerson

        folder = self._folder
        schedule, seed = None if seat.host else folder.schedule, folder.info.simulation_seed
        visit = schedule.visit if schedule else 1
        person = SimulatedPerson(folder.protocol.simulation, seed, seat.name, visit)
        return SimulatedDevice(person, folder.protocol, schedule)
