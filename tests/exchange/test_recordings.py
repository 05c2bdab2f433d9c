"""What other programs write, through `decode`, `import`, `play` and the API."""

import csv
import re
import struct
from dataclasses import replace

import mne
import numpy as np
import pytest
import pyxdf
import yaml

from cyborg import InputError, open_recording, open_session
from cyborg.cli.decode import decode
from cyborg.cli.exchange import import_
from cyborg.decoding.preprocessing.labels import microvolts_in
from cyborg.exchange import decode as decoding
from cyborg.exchange import recordings
from cyborg.exchange.importing.reading import read
from cyborg.exchange.play import shortened
from tests.exchange import formats
from tests.exchange.formats import SITES, Stream

RATE, TRIALS = 128, 36
TIMES = np.arange(RATE * (3 * TRIALS + 4)) / RATE
_RNG = np.random.default_rng(0)
ONSETS = 2 + 3 * np.arange(TRIALS) + _RNG.integers(0, 32, TRIALS) / RATE
CLICKS = ONSETS + _RNG.integers(64, 100, TRIALS) / RATE
RIGHT = np.arange(TRIALS) % 3 != 1
NOISE = _RNG.normal(0, 10, (len(TIMES), len(SITES)))
_WAVE = sum(np.exp(-(((TIMES - click - 0.28) / 0.06) ** 2)) for click in CLICKS[~RIGHT])
EEG = NOISE + np.outer(60 * _WAVE, [0.1, 0.1, 0.7, 1, 0.9, 0.5])
MARKS = sorted(
    [(onset, "1") for onset in ONSETS]
    + [(click, "20" if right else "30") for click, right in zip(CLICKS, RIGHT, strict=True)]
)
CODES = np.zeros(len(TIMES))
for _time, _code in MARKS:
    CODES[round(_time * RATE) :][:6] = int(_code)
MAP = {"trials": {"scene": 1}, "people": {"response": [20, 30], "right": 20, "wrong": 30}}
CUT = 75  # the second within trial 25's epoch at which recordings are paused


def amplifier(values=EEG, labels=SITES, stamps=900 + TIMES, rate_hz=RATE, **more):
    return Stream("Amp", stamps, values, rate_hz, labels, **more)


def task(shift_s=900, **more):
    return formats.markers([shift_s + t for t, _ in MARKS], [code for _, code in MARKS], **more)


def signals(values=EEG, unit="uV", greatest=300):
    return [(site, unit, values[:, n], greatest) for n, site in enumerate(SITES)]


def later(times):
    return times + 2.5 * (np.asarray(times) >= CUT)


@pytest.fixture
def misalignments(monkeypatch):
    """Return, for each epoch that `decode` last cut, by how many samples it misses EEG's own."""
    cut, last = decoding.cut_answers, []

    def spy(*arguments):
        last[:] = arguments, cut(*arguments)
        return last[1]

    def measure():
        (track, events, montage, settings, *_), found = last
        whole = replace(track, times=TIMES, gaps=(), read=lambda a, b: EEG[a:b])
        plain = replace(montage, microvolts=1.0)
        errors = {}
        for shift in (-1, 0, 1):
            placed = zip(events, ONSETS + shift / RATE, strict=True)
            true = cut(whole, [replace(e, onset_s=t) for e, t in placed], plain, settings).answers
            errors[shift] = [
                np.diff(answer.epoch - true[n].epoch).std() for n, answer in found.answers.items()
            ]
        assert np.median(errors[0]) < 0.1 * np.median(errors[1])
        return set(np.argmin(list(errors.values()), axis=0) - 1)

    monkeypatch.setattr(decoding, "cut_answers", spy)
    return measure


@pytest.fixture
def decoded(tmp_path, capsys):
    """Return what `decode` prints, the EEG's own AUC, and the trials that had no EEG."""

    def run(path, times=ONSETS, **options):
        rows = zip(times, CLICKS - ONSETS, RIGHT.astype(int), strict=True)
        lines = ["onset,response_time,correct", *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "events.csv").write_text("\n".join(lines))
        decode(path, tmp_path / "events.csv", 18, tmp_path / "out.csv", **options)
        said = "".join(capsys.readouterr())
        with (tmp_path / "out.csv").open() as file:
            lacking = [int(r["trial"]) for r in csv.DictReader(file) if r["status"] != "decoded"]
        return said, float(re.search(r"alone ([\d.]+)", said)[1]), lacking

    return run


@pytest.fixture
def mapped(tmp_path):
    def run(path, **trials):
        plan = MAP | {"trials": MAP["trials"] | trials}
        (tmp_path / "map.yaml").write_text(yaml.safe_dump(plan))
        return read(path, tmp_path / "map.yaml", tmp_path)

    return run


def paused_edf(path, notes):
    starts = later(np.arange(len(TIMES) // RATE))
    return formats.write_edf(path, signals(), starts, [(later(t), code) for t, code in notes])


@pytest.mark.parametrize("times", [ONSETS, later(ONSETS)])
def test_annotations_show_whether_onsets_count_an_edfs_pause(
    tmp_path, decoded, misalignments, times
):
    said, auc, lacking = decoded(paused_edf(tmp_path / "a.edf", MARKS), times)
    assert misalignments() == {0}
    assert (auc, lacking) == (1, [25])
    assert "2 segments" in said and "2.500 s at 75.0 s" in said


def test_without_markers_the_user_says_how_onsets_count_a_pause(tmp_path, decoded):
    path = paused_edf(tmp_path / "a.edf", [])
    with pytest.raises(InputError, match=r"paused for 2.5 s.*--onsets clock.*--onsets samples"):
        decoded(path)
    assert (
        decoded(path, onsets="samples")[1] == decoded(path, later(ONSETS), onsets="clock")[1] == 1
    )


@pytest.mark.parametrize("date_s", [None, 90])
def test_no_epoch_spans_brainvisions_new_segment(tmp_path, decoded, date_s):
    segments = [(0, 0), (round(CLICKS[24] * RATE), date_s)]
    formats.write_brainvision(tmp_path / "a.vhdr", EEG, RATE, SITES, ["uV"] * 6, (), segments)
    assert decoded(tmp_path / "a.eeg")[1:] == (1, [25])


def test_no_epoch_spans_the_seam_of_files_that_mne_joined(tmp_path, decoded):
    raw = mne.io.read_raw(formats.write_fif(tmp_path / "a_raw.fif", EEG, RATE, SITES), verbose=0)
    parts = raw.copy().crop(0, CLICKS[24], include_tmax=False), raw.crop(CLICKS[24])
    mne.concatenate_raws(list(parts), verbose="error").save(tmp_path / "b_raw.fif", verbose=0)
    assert decoded(tmp_path / "b_raw.fif")[1:] == (1, [25])


@pytest.mark.parametrize("shift_s", [0, 3000 / RATE])
def test_onsets_may_count_from_a_fifs_first_sample_or_as_its_annotations(
    tmp_path, decoded, shift_s
):
    notes = [(time, 0, code) for time, code in MARKS]
    path = formats.write_fif(tmp_path / "a_raw.fif", EEG, RATE, SITES, notes, first_samp=3000)
    assert decoded(path, ONSETS + shift_s)[1:] == (1, [])


def test_onsets_from_pyxdf_hold_though_losses_have_bent_its_first_stamp(tmp_path, decoded):
    kept = (TIMES < 40) | ((TIMES - 1) % 3 > 0.1) | (TIMES > 70)
    kept &= (TIMES < 105.9) | (TIMES > 106.4)
    path = formats.write_xdf(
        tmp_path / "a.xdf", amplifier(EEG[kept], stamps=900 + TIMES[kept]), task()
    )
    first_s = pyxdf.load_xdf(path)[0][0]["time_stamps"][0]
    assert abs(first_s - 900) > 0.1
    theirs, true = decoded(path, 900 + ONSETS - first_s), decoded(path)
    assert theirs[1:] == true[1:] and true[1] == 1 and "as pyxdf smooths it" in theirs[0]


def test_a_log_on_psychopys_clock_is_placed_across_a_pause(tmp_path, capsys):
    rows = zip(later(ONSETS) + 41.3, CLICKS - ONSETS, RIGHT.astype(int), strict=True)
    lines = [f"{start},{start},left,{rt},{right}" for start, rt, right in rows]
    head = "image.started,key_resp.started,key_resp.keys,key_resp.rt,key_resp.corr"
    (tmp_path / "log.csv").write_text("\n".join([head, *lines]))
    notes, segments = (
        [(round(t * RATE), code) for t, code in MARKS],
        [(0, 0), (CUT * RATE, CUT + 2.5)],
    )
    path = tmp_path / "a.vhdr"
    formats.write_brainvision(path, EEG, RATE, SITES, ["uV"] * 6, notes, segments)
    for first_onset in (None, ONSETS[0]):
        decode(path, tmp_path / "log.csv", 18, tmp_path / "out.csv", first_onset=first_onset)
        assert "from the EEG alone 1.000" in capsys.readouterr().out


def test_a_wrong_rate_is_told_and_imported_at_the_true_one(tmp_path, capsys):
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(rate_hz=125), task())
    (tmp_path / "map.yaml").write_text(yaml.safe_dump(MAP))
    import_(path, map_file=tmp_path / "map.yaml", out=tmp_path / "s", participants=["p"])
    ending = capsys.readouterr().out.splitlines()[-4:]
    assert "36 trials" in ending[0] and "6 EEG channels" in ending[2]
    assert "1 segment at a true rate of 128 Hz, though it declares 125 Hz; no gaps" in ending[1]
    notes = open_session(tmp_path / "s").raw("p").annotations
    np.testing.assert_allclose(notes.onset[notes.description == "response"], CLICKS, atol=1e-5)


def test_an_import_marks_each_lost_packet_and_keeps_events_on_their_samples(tmp_path):
    kept = (TIMES % 20 < 10) | (TIMES % 20 > 10.01)
    eeg = amplifier(EEG[kept], stamps=900 + TIMES[kept])
    path = formats.write_xdf(tmp_path / "a.xdf", eeg, task())
    (tmp_path / "map.yaml").write_text(yaml.safe_dump(MAP))
    import_(path, map_file=tmp_path / "map.yaml", out=tmp_path / "s", participants=["p"])
    notes = open_session(tmp_path / "s").raw("p").annotations
    samples = np.rint(notes.onset[notes.description == "response"] * RATE).astype(int)
    assert list(TIMES[kept][samples]) == list(CLICKS)
    assert list(notes.description).count("BAD_gap") == 6


def test_an_import_keeps_events_on_their_samples_while_the_rate_drifts(tmp_path):
    def stamps(times):
        return 900 + times + 0.1 * np.sin(np.asarray(times) / 15)

    marks = formats.markers([stamps(time) for time, _ in MARKS], [code for _, code in MARKS])
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(stamps=stamps(TIMES)), marks)
    (tmp_path / "map.yaml").write_text(yaml.safe_dump(MAP))
    import_(path, map_file=tmp_path / "map.yaml", out=tmp_path / "s", participants=["p"])
    session = open_session(tmp_path / "s")
    np.testing.assert_allclose(session.epochs("p").events[:, 0], CLICKS * RATE, atol=1)
    assert set(session.trials["status"]) == {"untrained", "decoded"}


@pytest.mark.parametrize("size", [500, 20_000])
def test_damage_inside_an_xdf_file_is_a_gap(tmp_path, size):
    content = bytearray(formats.write_xdf(tmp_path / "a.xdf", amplifier()).read_bytes())
    content[200_000 : 200_000 + size] = bytes(size)
    (tmp_path / "a.xdf").write_bytes(content)
    with pytest.warns(UserWarning, match="damaged parts inside it were skipped"):
        recording = open_recording(tmp_path / "a.xdf")
    kept = np.rint(recording.times * RATE).astype(int)
    assert (len(recording.segments), kept[-1]) == (2, len(TIMES) - 1)
    np.testing.assert_allclose(recording.raw().get_data().T * 1e6, EEG[kept], atol=1e-4)


def test_a_cap_without_a_forehead_is_imported_without_eyes_and_with_its_reference(tmp_path):
    samples = np.column_stack([CODES, EEG[:, :4] + 280_000])
    stream = amplifier(samples, ["TRG", "TP9", "AF7", "AF8", "TP10"])
    path = formats.write_xdf(tmp_path / "a.xdf", stream)
    people = MAP["people"] | {"eeg": {"reference": "Fpz"}}
    (tmp_path / "map.yaml").write_text(yaml.safe_dump(MAP | {"people": people}))
    eeg = read(path, tmp_path / "map.yaml", tmp_path).shares["seat1"].eeg
    assert (len(eeg.sites), eeg.eyes, eeg.reference) == (4, ("none",), "Fpz")
    assert eeg.range_mv > 281


LEAKS = {
    "codes": (CODES * 10, "steps between levels"),
    "noisy codes": (CODES * 10 + NOISE[::-1, 0] / 2, "carries pulses"),
    "the last code": (CODES[np.maximum.accumulate((CODES > 0) * np.arange(len(CODES)))], "steps"),
    "counter": (np.arange(len(TIMES)) % 16, "only counts"),
    "clock": (1000 * TIMES, "only counts"),
    "accelerometer": (1 + NOISE[::-1, 1] / 1000, "far smaller"),
    "flat": (np.zeros(len(TIMES)), "flat"),
    "no number": (np.full(len(TIMES), np.nan), "flat"),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_what_is_no_eeg_is_left_out_whatever_its_label_and_type(tmp_path, leak):
    values, reason = LEAKS[leak]
    stream = amplifier(np.column_stack([NOISE, values]), [*SITES, "Ch7"])
    channels = open_recording(formats.write_xdf(tmp_path / "a.xdf", stream)).channels
    assert list(channels["kind"] == "scalp") == [True] * 6 + [False]
    assert reason in channels["left_out"][6]


@pytest.mark.parametrize(
    ("labels", "names", "kinds"),
    [
        ("FP1. fp2. CZ.. A1 A2 Status", "Fp1 Fp2 Cz", "scalp scalp scalp earlobe earlobe trigger"),
        ("EEG_Fz-Ref EEG_Cz-Ref VEOG ECG AccX TRG", "Fz Cz", "scalp scalp eye other other trigger"),
        ("1Z Z2 1LB Temporal X x_dir", "1Z Z2 1LB Temporal", "scalp " * 4 + "other other"),
        ("A1 A2 A3 A4 Counter Timestamp", "A1 A2 A3 A4", "scalp scalp scalp scalp other other"),
        ("F3-Pz F4-Pz Cz-Pz myCB1-Pz X1-Pz X2-Pz", "F3 F4 Cz myCB1", "scalp " * 4 + "other other"),
        (
            "EXG_0 EXG_1 EXG_2 Accel_0 Gyro_Z Battery",
            "EXG_0 EXG_1 EXG_2",
            "scalp " * 3 + "other " * 3,
        ),
    ],
)
def test_channels_are_told_apart_by_name(tmp_path, labels, names, kinds):
    stream = amplifier(NOISE[:999], labels.split(), TIMES[:999])
    channels = open_recording(formats.write_xdf(tmp_path / "a.xdf", stream)).channels
    assert list(channels["kind"]) == kinds.split()
    assert list(channels["name"][channels["kind"] == "scalp"]) == names.split()


def test_a_flat_electrode_is_named_and_a_trigger_cannot_be_the_eyes(tmp_path, decoded):
    values = np.column_stack([EEG * [1, 1, 0, 1, 1, 1], CODES])
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(values, [*SITES, "Oz"]))
    said, auc, _ = decoded(path)
    assert said.startswith("5 EEG channels") and "Fz: flat; Oz: steps" in said and auc == 1
    with pytest.raises(InputError, match="Oz is no electrode"):
        decoded(path, eyes="Oz")


def test_the_channels_of_an_unlabelled_stream_can_be_named(tmp_path, decoded):
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(labels=()))
    assert "name them with --channels" in decoded(path)[0]
    assert "6 at known sites" in decoded(path, channels=",".join(SITES))[0]
    with pytest.raises(InputError, match="2 names are given for 6 channels") as caught:
        decoded(path, channels="Fp1,Fp2")
    assert "2 at known sites" in decoded(path, channels=str(caught.value).split()[-1])[0]


@pytest.mark.parametrize("label", ["DIG DTRIG", "Ch7"])
@pytest.mark.parametrize("repeats", [1, 2])
def test_any_channel_at_any_rate_can_be_the_markers(tmp_path, mapped, label, repeats):
    trigger = label, "mV", np.repeat(CODES, repeats), 99
    path = formats.write_edf(tmp_path / "a.edf", [*signals(), trigger], range(len(TIMES) // RATE))
    for name in (None, label, f"EEG/{label}"):
        found = mapped(path, markers=name)
        assert [trial.onset_s for trial in found.trials] == list(ONSETS)
        assert list(found.shares["seat1"].eeg.sites) == SITES
    assert re.search(f"Left out - {label}: ", str(open_recording(path)))


@pytest.mark.parametrize("rate_hz", [1, 100, 10_000])
def test_numeric_markers_are_events_whatever_rate_they_declare(tmp_path, mapped, rate_hz):
    values = [[1]] * TRIALS + [[20]]
    stamps = 900 + np.append(ONSETS, CLICKS[-1])
    stream = Stream("Task", stamps, values, rate_hz, kind="Markers", value_format="int32")
    found = mapped(formats.write_xdf(tmp_path / "a.xdf", amplifier(), stream))
    np.testing.assert_allclose([trial.onset_s for trial in found.trials], ONSETS)


def test_a_latin_1_marker_fits_its_pattern(tmp_path, mapped):
    notes = [(time, code.replace("1", "Gr\xf6\xdfe")) for time, code in MARKS]
    path = formats.write_edf(tmp_path / "a.edf", signals(), range(112), notes, "latin-1")
    assert len(mapped(path, scene="Gr\xf6\xdfe").trials) == TRIALS


def test_streams_on_other_clocks_are_named_and_matter_only_if_used(tmp_path, mapped):
    unix = amplifier(stamps=1.7e9 + TIMES, offsets=[(900 + t, 1e-5 * t) for t in range(0, 99, 5)])
    path = formats.write_xdf(tmp_path / "a.xdf", unix, task())
    with pytest.raises(InputError, match=r"different clocks.*Amp from 1,700,000,000 s \(Unix"):
        mapped(path)
    assert max(track.times[-1] for track in recordings.open_recording(path).tracks) < 112
    other = Stream("Gaze", 1.7e9 + TIMES, NOISE[:, :2], RATE, kind="Gaze")
    found = mapped(formats.write_xdf(tmp_path / "b.xdf", amplifier(), other, task()))
    assert len(found.trials) == TRIALS and "Gaze from 1,700,000,000 s" in found.remarks[-1]
    both = formats.write_xdf(tmp_path / "c.xdf", unix, task(1.7e9, offsets=[(900, 0), (990, 0)]))
    np.testing.assert_allclose([trial.onset_s for trial in mapped(both).trials], ONSETS, atol=1e-5)


def test_markers_without_clock_offsets_that_outlast_the_eeg_are_refused(tmp_path, mapped):
    eeg = amplifier(offsets=[(900, 0), (990, 0)])
    assert (
        "no clock offsets" in mapped(formats.write_xdf(tmp_path / "a.xdf", eeg, task())).remarks[-1]
    )
    with pytest.raises(InputError, match="different clocks"):
        mapped(formats.write_xdf(tmp_path / "b.xdf", eeg, task(940)))


def test_a_clock_that_goes_back_is_refused_with_advice_that_works(tmp_path, decoded, mapped):
    stamps = 900 + TIMES - 20 * (TIMES >= 109.5)
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(stamps=stamps), task())
    with pytest.raises(InputError, match="goes back by 20"):
        mapped(path)
    with pytest.raises(InputError, match="add --onsets samples"):
        decoded(path)
    assert decoded(path, onsets="samples")[1] == 1


@pytest.mark.parametrize(
    ("stated", "unit", "size"), [("mV", "microvolts", 1), ("uV", "volts", 1e6)]
)
def test_a_wrong_unit_is_refused_with_the_one_that_works(tmp_path, decoded, stated, unit, size):
    wrong = signals(EEG / size, stated, 300 / size)
    path = formats.write_edf(tmp_path / "a.edf", wrong, range(112))
    with pytest.raises(InputError, match=f"add --unit {unit}"):
        decoded(path)
    assert decoded(path, unit=unit)[1] == 1


def test_units_are_known_in_their_usual_spellings():
    spellings = [
        "uV",
        "UV",
        "\xb5V",
        "\u03bcV",
        "\xc2\xb5V",
        "microVolt",
        "[mV]",
        "V",
        "nV",
        "g",
        "",
    ]
    assert list(map(microvolts_in, spellings)) == [1] * 6 + [1e3, 1e6, 1e-3, None, None]


def test_a_missing_part_of_a_recording_is_named(tmp_path, decoded, mapped):
    path = formats.write_brainvision(tmp_path / "a.vhdr", EEG, RATE, SITES, ["uV"] * 6)
    (tmp_path / "a.vmrk").unlink()
    assert "a.vmrk" in decoded(path)[0]
    with pytest.raises(InputError, match=r"a\.vmrk"):
        mapped(path)
    (tmp_path / "a.eeg").rename(tmp_path / "b.eeg")
    with pytest.raises(InputError, match=r"missing \(a\.eeg\)"):
        decoded(path)
    with pytest.raises(InputError, match=r"give its \.vhdr"):
        decoded(tmp_path / "b.eeg")


def test_play_waits_out_a_short_pause_but_no_jump_of_the_clock(tmp_path):
    def stamps(times):
        return 900 + later(times) + 200_000 * (times >= 100)

    marks = formats.markers(stamps(ONSETS), ["1"] * TRIALS)
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(stamps=stamps(TIMES)), marks)
    (eeg, played), waits = shortened(recordings.open_recording(path).tracks)
    assert (waits, eeg.times[-1]) == (1, pytest.approx(TIMES[-1] + 2.5 + 2, abs=0.01))
    np.testing.assert_allclose(eeg.position(played.times), ONSETS * RATE, atol=0.01)


@pytest.mark.parametrize("name", ["eeg8_no_markers", "minimal", "empty_streams", "clock_resets"])
def test_real_xdf_files_hold_what_pyxdf_finds(shared_data, name):
    path = shared_data / "formats" / f"{name}.xdf"
    theirs = [each for each in pyxdf.load_xdf(path)[0] if len(each["time_stamps"])]
    for track, stream in zip(recordings.open_recording(path).tracks, theirs, strict=True):
        np.testing.assert_array_equal(track.read(0, len(track.times)), stream["time_series"])
        apart_s = track.times + track.clock_s - stream["time_stamps"]
        assert np.abs(apart_s).max() < (0.3 if name == "clock_resets" else 0.003)


def test_onsets_on_another_clock_are_moved_onto_the_markers_or_obey_the_user(
    tmp_path, decoded, misalignments
):
    path = formats.write_xdf(tmp_path / "a.xdf", amplifier(), task())
    said, auc, _ = decoded(path, ONSETS + 1.6)
    assert misalignments() == {0}
    assert auc == 1 and f"the first scene is at {ONSETS[0]:.3f} s" in said
    assert decoded(path, ONSETS + 1.6, first_onset=ONSETS[0] - 1)[1] < 0.9


def test_no_epoch_spans_the_moment_at_which_an_ant_amplifier_was_disconnected(tmp_path, decoded):
    notes = [(CLICKS[24], 0, "BAD_disconnection")]
    assert decoded(formats.write_fif(tmp_path / "a_raw.fif", EEG, RATE, SITES, notes))[2] == [25]


def test_net_station_s_simple_binary_is_read(tmp_path, decoded):
    header = struct.pack(">i6hi5hih", 4, 2020, 1, 1, 12, 0, 0, 0, RATE, 6, 1, 0, 0, len(EEG), 0)
    (tmp_path / "a.raw").write_bytes(header + EEG.astype(">f4").tobytes())
    assert decoded(tmp_path / "a.raw")[1] == 1


def test_a_neuroscan_file_without_a_count_is_refused_with_a_conversion_that_works(
    tmp_path, decoded
):
    head, data = bytearray(900 + 75 * 6), np.rint(EEG * 10).astype("<i2").tobytes()
    head[:11], head[225:233], head[235:243] = b"Version 3.0", b"01/01/20", b"12:00:00"
    for place, form, value in ((370, "<H", 6), (376, "<H", RATE), (886, "<i", len(head + data))):
        struct.pack_into(form, head, place, value)
    struct.pack_into("<i", head, 894, 1)
    for n, site in enumerate(SITES):
        struct.pack_into("<19sff32xf8xf", head, 900 + 75 * n, site.encode(), n, 1, 20.48, 1)
    (path := tmp_path / "a.cnt").write_bytes(head + data + struct.pack("<Bii", 2, 0, 0))
    with pytest.raises(InputError, match=r"16 or 32 bits.*read_raw_cnt\(FILE, data_format='int16'"):
        decoded(path)
    mne.io.read_raw_cnt(path, data_format="int16", verbose="error").save(tmp_path / "new_raw.fif")
    assert decoded(tmp_path / "new_raw.fif")[1] == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("OpenBCI-RAW-1.txt", b"%OpenBCI Raw EEG Data\n", "saved as text.*BDF"),
        ("a.set", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(512), "format 7.3"),
    ],
)
def test_a_whole_file_that_is_not_read_is_not_called_damaged(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        recordings.open_recording(tmp_path / name)
