"""Which stream, and which of its channels, belong to each seat. Never just the first found."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cyborg.decoding.preprocessing.labels import is_site, reference_sites, scalp_sites
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.firewall import firewall_advice
from cyborg.protocol.rig import FEWEST_SITES, FOREHEAD, MICROVOLTS, Eeg, FurtherStream, Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.util.errors import Fault, InputError, refusal

IN_BOX = re.compile(r"(.*)_box(\d+)", re.IGNORECASE)
_RATE_TOLERANCE = 0.001


@dataclass(frozen=True)
class Binding:
    """One seat's part of an amplifier's stream."""

    seat: str
    stream: StreamDescription
    columns: tuple[int, ...]
    """The seat's share of the stream: its own box, and what belongs to no box (the trigger)."""
    montage: Montage
    description: StreamDescription
    """Of those columns. The rig adds the reference, and types where the sender has none."""

    def pick(self, chunk: Chunk) -> Chunk:
        whole = len(self.columns) == len(self.stream.labels)
        samples = chunk.samples if whole else chunk.samples[:, self.columns]
        return replace(chunk, source=self.seat, samples=samples, stream=self.description)


def bind_all(
    seats: Sequence[Seat], streams: Sequence[StreamDescription], others: Sequence[str] = ()
) -> list[Binding]:
    """Bind each seat that has EEG, or list every fault. `others` name streams no seat asks for."""
    bindings, faults = [], []
    for seat in seats:
        try:
            if seat.eeg:
                stream = choose(seat.eeg, streams, others)
                bindings.append(bind(seat.name, seat.eeg, stream, seat.monitor.lag_ms))
        except InputError as error:
            faults += [Fault(f"{seat.name}: {fault.message}") for fault in error.faults]
    if faults:
        raise InputError(*faults)
    return bindings


def choose(
    eeg: Eeg | FurtherStream, streams: Sequence[StreamDescription], others: Sequence[str]
) -> StreamDescription:
    """Return the one stream that a seat's settings name, or refuse with those that there are."""
    fitting = [
        stream
        for stream in streams
        if stream.name.lower() == eeg.stream.lower()
        and (eeg.source_id is None or stream.source_id.lower() == eeg.source_id.lower())
    ]
    if len(fitting) > 1:
        raise refusal(
            f"{len(fitting)} streams fit: {'; '.join(sorted(map(str, fitting)))}. Put this seat's "
            "source_id in the rig, or stop the other stream"
        )
    if not fitting:
        wanted = eeg.stream + (f" with source_id {eeg.source_id}" if eeg.source_id else "")
        found = "; ".join(sorted([*map(str, streams), *others])) or "none"
        raise refusal(
            f"no stream {wanted} was found (streams seen: {found}). Start the amplifier's LSL "
            "app. If that is on another PC, list it under hosts. If it is listed, the "
            f"{firewall_advice('either PC')}. An lsl_api.cfg on its PC can hide it too, which "
            "`cyborg doctor` there would find"
        )
    return fitting[0]


def bind(seat: str, eeg: Eeg, stream: StreamDescription, monitor_lag_ms: float = 0) -> Binding:
    """Find a seat's electrodes among its stream's channels, or refuse with what does not fit."""
    boxed = [IN_BOX.fullmatch(label) for label in stream.labels]
    boxes = sorted({int(match[2]) for match in boxed if match})
    if (eeg.box not in boxes) if eeg.box else boxes:
        has = f"boxes {', '.join(map(str, boxes))}" if boxes else "no boxes"
        raise refusal(f"{stream} has {has}; correct this seat's box in the rig")
    if abs(stream.rate_hz / eeg.rate_hz - 1) > _RATE_TOLERANCE:
        raise refusal(
            f"{stream} is not at {eeg.rate_hz:g} Hz; turn off resampling in its app, or correct "
            "rate_hz in the rig"
        )
    own = {
        column: (match[1] if match else stream.labels[column]).strip().lower()
        for column, match in enumerate(boxed)
        if match is None or int(match[2]) == eeg.box
    }
    share = stream.only(list(own))
    share = replace(share, reference=eeg.reference or share.reference)
    montage = replace(
        _montage(eeg, list(own.values()), share),
        scene_lag_s=(monitor_lag_ms + eeg.lag_ms) / 1e3,
        click_lag_s=eeg.lag_ms / 1e3,
    )
    given = share.channel_types or ("",) * len(own)
    types = _channel_types(given, list(own.values()), eeg, montage)
    return Binding(seat, stream, tuple(own), montage, replace(share, channel_types=types))


def _channel_types(
    given: Sequence[str], labels: Sequence[str], eeg: Eeg, montage: Montage
) -> tuple[str, ...]:
    used = {n: "Trigger" for n, label in enumerate(labels) if label == eeg.trigger.strip().lower()}
    used |= dict.fromkeys(montage.eyes, "EOG")
    used |= dict.fromkeys((*montage.scalp, *montage.earlobes), "EEG")
    # Readers find the scalp by the word EEG, whatever a sender prefers to call electrodes.
    if not any(given[column].lower() == "eeg" for column in montage.scalp):
        given = ["" if column in montage.scalp else kind for column, kind in enumerate(given)]
    return tuple(kind or used.get(column, "Misc") for column, kind in enumerate(given))


def _sites(eeg: Eeg, labels: list[str], stream: StreamDescription) -> dict[str, str]:
    """Return the label of each site to decode. The reference's own channel is flat, and is none."""
    sites = eeg.sites
    if eeg.cap == "labelled":
        taken = {each.lower() for each in (*sites.values(), *eeg.earlobes, *eeg.eye_labels)}
        taken |= set(map(str.lower, sites))
        free = ((s, label) for s, label in scalp_sites(labels) if not {s.lower(), label} & taken)
        sites = dict(free) | sites
    # Decided for the cap as a whole: under 10-20 names, A1 and A2 are earlobes, not Fp1 and AF7.
    elif 2 * sum(site.lower() in labels for site in sites) > len(sites):
        mapped = {site.lower() for site in eeg.channels}
        sites = {site: label if site.lower() in mapped else site for site, label in sites.items()}
    sites = {s: label for s, label in sites.items() if s.lower() != stream.reference.lower()}
    if len(sites) < FEWEST_SITES:
        raise refusal(
            f"{stream} has {len(sites)} labels such as Cz, among {', '.join(stream.labels[:4])}, "
            f"...; label them in its app, or list them as in channels: {{Cz: {stream.labels[0]}}}"
        )
    return sites


def _faults(
    eeg: Eeg, sites: Mapping[str, str], labels: list[str], stream: StreamDescription
) -> Iterator[str]:
    counts, in_app = Counter(labels), "turn them on in its app"
    for what, wanted, remedy in (
        ("electrodes", [*sites.values()], "set the channel count in its app, or the rig's cap"),
        ("earlobe channels", eeg.earlobes, f"{in_app}, or correct earlobes, which may be []"),
        ("eye channels", eeg.eye_labels, f"{in_app}, or correct eyes"),
    ):
        if missing := [label for label in wanted if not counts[label.lower()]]:
            listed = ", ".join(missing[:4]) + (", ..." if len(missing) > 4 else "")
            yield (
                f"{stream} lacks {len(missing)} of the {len(wanted)} {what} ({listed}); {remedy}. "
                "`cyborg streams` prints the lines that fit it"
            )
        if repeated := [label for label in wanted if counts[label.lower()] > 1]:
            yield f"{stream} has several channels labelled {repeated[0].upper()}"
    uses = Counter(label.lower() for label in (*sites.values(), *eeg.earlobes, *eeg.eye_labels))
    if twice := [label.upper() for label, count in uses.items() if count > 1]:
        yield f"{twice[0]} is already an electrode of the cap; give it one purpose"
    if not eeg.eyes and not {*FOREHEAD} <= {*map(str.lower, sites)}:
        yield f"{stream} lacks Fp1 or Fp2; name the eye electrodes as eyes, or write eyes: none"
    if eeg.reference and not is_site(eeg.reference):
        yield f"the reference {eeg.reference} is no 10-05 site, such as FCz, or M1 for a mastoid"


def _montage(eeg: Eeg, labels: list[str], stream: StreamDescription) -> Montage:
    sites = _sites(eeg, labels, stream)
    if faults := list(_faults(eeg, sites, labels, stream)):
        raise InputError(*map(Fault, faults))
    scalp, earlobes, eyes = (
        tuple(labels.index(label.lower()) for label in own)
        for own in (sites.values(), eeg.earlobes, eeg.eye_labels)
    )
    if not eeg.eyes:
        eyes = tuple(scalp[[*map(str.lower, sites)].index(site)] for site in FOREHEAD)
    if len(scales := {stream.scale(column) for column in (*scalp, *earlobes, *eyes)}) > 1:
        raise refusal(f"the electrodes of {stream} have several scaling factors; give them one")
    return Montage(
        rate_hz=stream.rate_hz,
        scalp=scalp,
        earlobes=earlobes,
        eyes=eyes,
        gap_s=eeg.gap_ms / 1e3,
        names=(*sites, *eeg.eye_labels, *eeg.earlobes),
        microvolts=MICROVOLTS[eeg.unit] * scales.pop(),
        reference=() if earlobes else reference_sites(stream.reference),
        range_mv=eeg.range_mv,
        biosemi=eeg.is_biosemi,
    )
