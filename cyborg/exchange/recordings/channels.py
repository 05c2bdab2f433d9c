"""Which of any recording's channels are scalp, earlobes and eyes, and why the others are not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.health.quality import check_scale, is_eeg_scale
from cyborg.decoding.preprocessing.labels import (
    EXTERNAL,
    TRIGGER,
    is_eye,
    is_site,
    microvolts_in,
    purpose_of,
    reference_sites,
    site_names,
)
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.exchange.recordings.behaviour import CODES, COUNTS, FLAT, Behaviour, behaviour_of
from cyborg.exchange.recordings.track import Track
from cyborg.protocol.rig import BIOSEMI_RANGE_MV, FOREHEAD, MICROVOLTS, WIDEST_RANGE_MV
from cyborg.util.errors import refusal

_EARLOBES = (("a1", "a2"), ("m1", "m2"), ("ex1", "ex2"), ("exg1", "exg2"))
_EYE = "an eye electrode"
_MOST_FLAT = 0.25  # of the cap; more would make every epoch count as dead


@dataclass(frozen=True)
class Channels:
    """A stream's channels, sorted into those that the decoder takes and the others."""

    track: Track
    """With all its electrodes in the montage's unit."""
    montage: Montage
    """A few flat electrodes at known sites stay in it, to be made up from their neighbours."""
    left_out: Mapping[int, str]
    """The reason, by column."""
    guessed_unit: str | None = None
    """What the samples were taken for, where the file names no unit."""

    @property
    def scalp(self) -> dict[int, str]:
        """The site of each column that is decoded."""
        sites = zip(self.montage.scalp, self.montage.row_sites, strict=False)
        return {column: site for column, site in sites if column not in self.left_out}

    @property
    def triggers(self) -> list[int]:
        return [column for column, why in self.left_out.items() if why in (TRIGGER, CODES)]


def with_sites(track: Track, sites: Mapping[str, str]) -> Track:
    """Name channels as the user says, by site: label. Whatever type they had no longer counts."""
    stream = track.description
    new = {label.strip().lower(): site for site, label in sites.items()}
    old = [label.strip().lower() for label in stream.labels]
    if missing := [label for label in sites.values() if label.strip().lower() not in old]:
        raise refusal(f"there is no channel {missing[0]}; there are {', '.join(stream.labels)}")
    if len(new) < len(sites) or len(taken := set(map(str.lower, sites))) < len(sites):
        raise refusal("give each channel one name, and each name to one channel")
    labels = tuple(
        new.get(key, f"{label} (former)" if key in taken else label)
        for key, label in zip(old, stream.labels, strict=True)
    )
    kinds = zip(old, stream.channel_types, strict=True)
    types = tuple("EEG" if key in new else kind for key, kind in kinds)
    return replace(track, description=replace(stream, labels=labels, channel_types=types))


def choose_channels(
    track: Track,
    earlobes: Sequence[str] | None = None,
    eyes: Sequence[str] | None = None,
    unit: str | None = None,
    remedy: str = "give the unit {}",
    reference: str | None = None,
) -> Channels:
    """Refuse a stream that is nowhere EEG.

    `earlobes` and `eyes` are labels; None looks for them. `unit` is that of the file's numbers,
    and `remedy` says how to state it. `reference` is the site against which it was recorded.
    """
    if reference and not is_site(reference):
        raise refusal(f"the reference {reference} is no 10-05 site, such as FCz")
    reference = reference or track.description.reference
    track = replace(track, description=replace(track.description, reference=reference))
    labels, names = track.description.labels, site_names(track.description.labels)
    lowered, claims = [name.lower() for name in names], _claims(track, names)
    sizes = np.array([microvolts_in(each) or 1.0 for each in track.description.units])
    seen = behaviour_of(track, sizes, np.array([not claim for claim in claims]))

    def columns(wanted: Sequence[str]) -> list[int]:
        own = [label.lower() for label in labels]
        if missing := [label for label in wanted if label.lower() not in (*own, *lowered)]:
            raise refusal(f"there is no channel {missing[0]}; there are {', '.join(labels)}")
        found = [(own if n.lower() in own else lowered).index(n.lower()) for n in wanted]
        if unfit := [n for n in found if seen.faults[n] in (CODES, COUNTS)]:
            raise refusal(f"{labels[unfit[0]]} is no electrode: it {seen.faults[unfit[0]]}")
        return found

    if earlobes is None:
        living = {name: n for n, name in enumerate(lowered) if not seen.faults[n]}
        # BioSemi's A1 and A2 are on the scalp, and come with an A3.
        pairs = (p for p in _EARLOBES["a3" in lowered :] if living.keys() >= set(p))
        ears = [living[name] for name in next(pairs, ())]
    else:
        ears = columns(earlobes)
    ocular = [n for n, claim in enumerate(claims) if claim == _EYE and not seen.faults[n]]
    ocular = ocular if eyes is None else columns(eyes)
    reasons = {
        n: _reason(claims[n], seen, n, is_site(name))
        for n, name in enumerate(names)
        if n not in (*ears, *ocular)
    }
    reasons |= {n: "the reference" for n in reasons if lowered[n] == reference.lower()}
    left_out = {n: why for n, why in reasons.items() if why}
    scalp = [n for n, why in reasons.items() if not why]
    if len(scalp) < 2:
        advice = "name the electrodes as channels, or check that this is the EEG stream"
        raise refusal(f"there are under two EEG channels ({listed(track, left_out)}); {advice}")
    track, microvolts, guessed = _in_one_unit(track, scalp, left_out, seen.spreads, unit, remedy)
    flat = [n for n, why in left_out.items() if why == FLAT and not claims[n] and is_site(names[n])]
    if len(flat) <= _MOST_FLAT * (len(scalp) + len(flat)):
        scalp = sorted(scalp + flat)
    forehead = [n for n in scalp if lowered[n] in FOREHEAD] if eyes is None else []
    montage = Montage(
        rate_hz=track.description.rate_hz,
        scalp=tuple(scalp),
        earlobes=tuple(ears),
        eyes=tuple(ocular or forehead),
        gap_s=0.5 / track.description.rate_hz,  # a track's times are exact
        names=tuple(names[n] for n in (*scalp, *ocular, *ears)),
        microvolts=microvolts,
        reference=() if ears else reference_sites(reference),
        range_mv=_range_mv(track, scalp, microvolts),
    )
    return Channels(track, montage, left_out, guessed)


def _range_mv(track: Track, scalp: list[int], microvolts: float) -> float:
    """Where samples lie past BioSemi's range, the true one is unknown, and rails show as flat."""
    middle = len(track.times) // 2
    sizes_mv = np.abs(track.read(middle, middle + 1)[0, scalp], dtype=float) * microvolts / 1e3
    return WIDEST_RANGE_MV if (sizes_mv > 1.01 * BIOSEMI_RANGE_MV).any() else BIOSEMI_RANGE_MV


def listed(track: Track, left_out: Mapping[int, str]) -> str:
    """Return the labels, with each reason once."""
    labels: dict[str, list[str]] = {}
    for column, why in left_out.items():
        labels.setdefault(why, []).append(track.description.labels[column])
    return "; ".join(f"{', '.join(own)}: {why}" for why, own in labels.items())


def _claims(track: Track, names: Sequence[str]) -> list[str]:
    """Return for each channel what the file says against its being scalp EEG, if anything."""
    stream = track.description
    kinds = [kind.lower() for kind in stream.channel_types]
    # Senders have many words for electrodes, so a type counts only beside EEG's.
    typed = kinds.count("eeg") >= 2
    volts = sum(microvolts_in(unit) is not None for unit in stream.units) >= 2
    claims = []
    for column, (name, kind, unit) in enumerate(zip(names, kinds, stream.units, strict=True)):
        if column in track.bad:
            claims.append("marked as bad")
        elif kind == "eog" or is_eye(name):
            claims.append(_EYE)
        elif purpose := purpose_of(kind.replace("exg", "")) or purpose_of(name):
            claims.append(purpose)
        elif typed and kind not in ("", "eeg"):
            claims.append(f"of type {stream.channel_types[column]}")
        else:
            other_unit = volts and unit and microvolts_in(unit) is None
            claims.append(f"in {unit}" if other_unit else "")
    if claims.count("") < 2:  # OpenBCI calls all its electrodes EXG
        return ["" if claim == EXTERNAL else claim for claim in claims]
    return claims


def _reason(claim: str, seen: Behaviour, column: int, at_site: bool) -> str:
    """Return why a channel is not decoded, or nothing."""
    if claim in ("", _EYE):
        return seen.faults[column] or claim or ("" if at_site else seen.oddities[column])
    return claim


def _in_one_unit(
    track: Track,
    scalp: list[int],
    left_out: Mapping[int, str],
    spreads: Floats,
    unit: str | None,
    remedy: str,
) -> tuple[Track, float, str | None]:
    """Return the track, the microvolts in one unit of its electrodes, and that unit if guessed."""
    units, scale = track.description.units, track.scale(scalp[0])
    stated, guessed = microvolts_in(units[scalp[0]]), None

    def sizes_if(name: str | None) -> Floats:
        """The microvolts in each channel's unit. The user's replaces that of the scalp."""
        usual = MICROVOLTS[name] / scale if name else stated or 1.0
        like = [(unit, track.scale(n)) == (units[scalp[0]], scale) for n, unit in enumerate(units)]
        return np.where(like, usual, [microvolts_in(unit) or usual for unit in units])

    def fits(name: str | None) -> bool:
        return any(map(is_eeg_scale, (spreads * sizes_if(name))[:, scalp]))

    if not (unit or stated or fits(None)) and len(fitting := list(filter(fits, MICROVOLTS))) == 1:
        unit = guessed = fitting[0]
    guessed = guessed or (None if unit or stated else "microvolts")
    sizes = sizes_if(unit)
    if not fits(unit):
        of_scalp = (spreads * sizes)[:, scalp]
        liveliest = np.count_nonzero(of_scalp, axis=1)
        factors = {name: sizes_if(name)[scalp[0]] / sizes[scalp[0]] for name in MICROVOLTS}
        check_scale(np.median(of_scalp[liveliest == liveliest.max()], axis=0), factors, remedy)
    microvolts = float(sizes[scalp[0]]) if sizes[scalp[0]] in MICROVOLTS.values() else 1.0
    gains = sizes / microvolts
    gains[[n for n, why in left_out.items() if why in (TRIGGER, CODES)]] = 1
    if (gains == 1).all():
        return track, microvolts, guessed
    return (
        replace(track, read=lambda begin, end: track.read(begin, end) * gains),
        microvolts,
        guessed,
    )
