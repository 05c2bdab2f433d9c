"""What each maker's LSL app sends, by its source or manual. Nothing here comes from cyborg."""

from dataclasses import dataclass, field

BIOSEMI = """Fp1 AF7 AF3 F1 F3 F5 F7 FT7 FC5 FC3 FC1 C1 C3 C5 T7 TP7 CP5 CP3 CP1 P1 P3 P5 P7 P9 PO7
PO3 O1 Iz Oz POz Pz CPz Fpz Fp2 AF8 AF4 AFz Fz F2 F4 F6 F8 FT8 FC6 FC4 FC2 FCz Cz C2 C4 C6 T8 TP8
CP6 CP4 CP2 P2 P4 P6 P8 P10 PO8 PO4 O2"""
ACTICAP = """Fp1 Fz F3 F7 FT9 FC5 FC1 C3 T7 TP9 CP5 CP1 Pz P3 P7 O1 Oz O2 P4 P8 TP10 CP6 CP2 Cz C4
T8 FT10 FC6 FC2 F4 F8 Fp2"""
WAVEGUARD = """Fp1 Fpz Fp2 F7 F3 Fz F4 F8 FC5 FC1 FC2 FC6 M1 T7 C3 Cz C4 T8 M2 CP5 CP1 CP2 CP6 P7 P3
Pz P4 P8 POz O1 Oz O2"""
HYDROCEL = {
    22: "Fp1", 9: "Fp2", 33: "F7", 24: "F3", 11: "Fz", 124: "F4", 122: "F8", 6: "FCz", 45: "T7",
    36: "C3", 104: "C4", 108: "T8", 55: "CPz", 58: "P7", 52: "P3", 62: "Pz", 92: "P4", 96: "P8",
    70: "O1", 75: "Oz", 83: "O2",
}  # fmt: skip
CMS_IN_RANGE, BATTERY_LOW, COUNTER = 1 << 20, 1 << 22, "counts up"


@dataclass(frozen=True)
class Maker:
    name: str
    rate_hz: int
    electrodes: dict
    """Each label's site."""
    others: dict = field(default_factory=dict)
    """Each further channel's value."""
    reference: str | None = None
    offsets_mv: tuple = (-10, 10)
    range_mv: float = 262.143
    microvolts: float = 1
    """In one of its numbers."""
    value_format: str = "float32"
    fields: dict = field(default_factory=lambda: {"unit": "microvolts", "type": "EEG"})
    """Of each electrode."""
    described: str | None = "channels"
    """The element around the channels, "" for none, or None for no description at all."""
    type: str = "EEG"
    stamps: str = "exact"
    """Or: on arrival, of the chunk before, or each sample as a burst brings it."""


def labelled(sites):
    return {site: site for site in sites.split()}


def numbered(sites, first=1):
    return {f"Ch{n}": site for n, site in enumerate(sites.split(), first)}


WIRES = {f"{'AB'[n // 32]}{n % 32 + 1}": site for n, site in enumerate(BIOSEMI.split())}
MOTION = dict.fromkeys(("ACC_X", "ACC_Y", "ACC_Z"), 9.0)
MAKERS = {
    "biosemi": Maker(
        "BioSemi", 256, WIRES | {f"EX{n}": "ear" for n in range(1, 9)}, {"Trig1": CMS_IN_RANGE}
    ),
    "actichamp": Maker(
        "actiCHamp-24020270", 500, labelled(ACTICAP), {"Markers": -1, "SampleCounter": COUNTER},
        offsets_mv=(-60, 60), range_mv=409.6, stamps="before",
    ),
    "liveamp": Maker(
        "LiveAmpSN-054207-0168", 500, labelled(ACTICAP), MOTION | {"DeviceTrigger": -1}, "FCz",
        range_mv=341.6, stamps="arrival",
    ),
    "brainamp": Maker(
        "BrainAmpSeries", 500, labelled(ACTICAP), {"triggerStream": -1}, "FCz", (0, 0), 3.2767, 0.1,
        "int16", {"unit": "microvolts", "type": "EEG", "scaling_factor": "0.1"}, stamps="arrival",
    ),
    "ant-eego": Maker(
        "eegoSports 000325", 500, numbered(WAVEGUARD, 0), reference="CPz", microvolts=1e6,
        stamps="arrival",
    ),
    "gtec": Maker(
        "NA-2021.05.07", 500, labelled("FP1 FP2 F3 Fz F4 T7 C3 Cz C4 T8 P3 Pz P4 PO7 PO8 Oz"),
        {"ACC X": 0.1, "Counter": COUNTER, "Battery Level": 80, "Trigger": 0}, "ear", (15, 160),
        750, fields={"unit": "uV"}, stamps="arrival",
    ),
    "unicorn": Maker(
        "Unicorn", 250, numbered("Fz C3 Cz C4 Pz PO7 Oz PO8"),
        dict(enumerate([0.1] * 6 + [93, COUNTER, 1])), "ear", (200, 300), 750, described=None,
        type="Data", stamps="burst",
    ),
    "neuroelectrics": Maker(
        "LSLOutletStreamName-EEG", 500, labelled("Fp1 Fp2 Fz C3 Cz C4 Pz Oz"), reference="ear",
        microvolts=1e-3, fields={}, described="",
    ),
    "openbci": Maker(
        "obci_eeg1", 250, numbered("Fp1 Fp2 C3 C4 P7 P8 O1 O2"), {}, "ear", (10, 100), 187.5,
        described=None, stamps="arrival",
    ),
    "egi": Maker(
        "EGI NetAmp 0", 1000, {f"E{n}": HYDROCEL.get(n, "?") for n in range(1, 129)} | {"Cz": "Cz"},
        {"DIN": 0}, "Cz", (0, 0), 200, 0.000155, "int32",
        {"unit": "counts", "type": "EEG", "conversion": "0.000155"}, stamps="arrival",
    ),
}  # fmt: skip
