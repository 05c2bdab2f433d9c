"""What a channel's label and unit tell: its site on the scalp, or that it is no EEG."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from cyborg.decoding.physiology import template_head
from cyborg.protocol.rig import cap_labels

TRIGGER, EXTERNAL = "a trigger", "an external electrode"
_PURPOSES = {
    TRIGGER: r"trig|trg|stim|status|marker|event|ttl|digital|\b(sti|mark|mkr|mrk|dig|din|sync)\b",
    "a clock": r"time|clock|\b(ts|unix)\b",
    "a counter": r"count|packet|package|sample|index|\b(cnt|ctr|seq|sequence|frame|idx)\b",
    "a motion sensor": r"gyr|quat|\b(acc|mag|imu|mems|rot\b|[xyz] dir|pitch|roll|yaw)|^[xyz]$",
    "the device's state": r"batt|valid|impedance|quality|rssi|interpolat|\b(cq|eq|imp)\b",
    "another sensor": (
        r"aux|ecg|ekg|emg|gsr|resp|temp(?!or)|plet|ppg|spo|pulse|photo|light|audio|button|force|analog"
        r"|\b(erg|bip|dc\b|eda\b|bvp\b|ana\b|mic\b)"
    ),
    EXTERNAL: r"\bex\b|exg|^x $",
}
_EARS = ("A1", "A2", "M1", "M2")
_EYE = re.compile(r"eog|^(loc|roc|[lis]o[12])$", re.IGNORECASE)
_DECORATION = re.compile(r"^eeg[ ._-]*(?=[a-z])|[ .]+$|[-:](ref|le|avg?|[am][12])$", re.IGNORECASE)

_PREFIXES = {"": 1e6, "m": 1e3, "milli": 1e3, "u": 1.0, "micro": 1.0, "n": 1e-3, "nano": 1e-3}
# A micro sign comes in many encodings, so anything that is not ASCII stands for it.
_VOLTS = re.compile(r"(?:(?P<prefix>m|milli|u|micro|n|nano|)|[^\0-\x7f]+)[ _-]?v(?:olts?)?")


def purpose_of(name: str) -> str | None:
    """Return what a channel of this name or type is, if that is no EEG."""
    words = re.sub(r"[^a-z]+", " ", name.lower())
    return next((purpose for purpose, text in _PURPOSES.items() if re.search(text, words)), None)


def may_be_voltage(name: str, unit: str) -> bool:
    """Some senders give their counters and motion sensors the unit of the EEG."""
    electrical = purpose_of(name) in (None, EXTERNAL, "another sensor")
    return electrical and (not unit or microvolts_in(unit) is not None)


def is_eye(name: str) -> bool:
    """Return whether a label names an eye electrode."""
    return bool(_EYE.search(name))


@cache
def _spellings() -> dict[str, str]:
    return {site.lower(): site for site in template_head().ch_names}


def is_site(name: str) -> bool:
    """Return whether a label names a place on the scalp, in any letter case."""
    return name.lower() in _spellings()


def site_names(labels: Sequence[str]) -> list[str]:
    """Return each label as the 10-20 system spells it, or else as the file does, without the
    decoration that recorders add. BioSemi's become sites."""
    plain = [_DECORATION.sub("", label.strip()) for label in labels]
    # One reference may be named in every label, as in Fp1-Pz.
    [(ending, count)] = Counter(name.partition("-")[2] for name in plain).most_common(1)
    if ending and 2 * count > len(plain):
        plain = [name.removesuffix(f"-{ending}") for name in plain]
    uses = Counter(map(str.lower, plain))
    plain = [name if uses[name.lower()] == 1 else labels[n] for n, name in enumerate(plain)]
    wired = {name.lower() for name in plain if re.fullmatch(r"[a-h]\d+", name.lower())}
    for cap in ("biosemi64", "biosemi32"):
        sites = {label.lower(): site for site, label in cap_labels(cap).items()}
        if wired == sites.keys():
            return [sites.get(name.lower(), name) for name in plain]
    if {"a3", "a4"} <= wired:  # on a cap that we do not know, C3 is no site but a wire's number
        return [f"{name} (wire)" if name.lower() in wired else name for name in plain]
    return [_spellings().get(name.lower(), name) for name in plain]


def scalp_sites(labels: Sequence[str]) -> list[tuple[str, str]]:
    """Return (site, label) for each label that names a place on the scalp, and not at the ears."""
    named = zip(site_names(labels), labels, strict=True)
    return [(site, label) for site, label in named if is_site(site) and site not in _EARS]


def reference_sites(name: str | None) -> tuple[str, ...]:
    """Return a reference as a montage has it. At an ear it is as good as the earlobes."""
    return tuple(site for site, _ in scalp_sites([name])) if name else ()


def microvolts_in(unit: str) -> float | None:
    """Return None for what is blank, or no voltage."""
    found = _VOLTS.fullmatch(unit.lower().strip(" \0[]()"))
    return _PREFIXES.get(found["prefix"], 1.0) if found else None
