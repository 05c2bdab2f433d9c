import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.protocol.loading import dump, load, validate
from cyborg.protocol.protocol import AS_IN_FORMAT_1, FORMAT, Protocol
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import Rig
from cyborg.protocol.yaml_tree import read_tree
from cyborg.util.errors import InputError

PAPER = config_folder() / "paper.yaml"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("lab") / "protocol.yaml"

    def read(content, model=Protocol):
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return validate(model, read_tree(file))

    return read


@pytest.fixture
def faults(read):
    def faults(content, model=Protocol):
        with pytest.raises(InputError) as caught:
            read(content, model)
        assert {fault.file.name for fault in caught.value.faults} == {"protocol.yaml"}
        return [(fault.line, fault.message) for fault in caught.value.faults]

    return faults


def test_the_task_s_defaults_are_the_published_ones():
    paper = load(Protocol, PAPER)
    differing = {name for name, value in Protocol() if value != getattr(paper, name)}
    assert differing == {"name", "decoder", "machines", "fusion", "rating", "blocks", "texts"}
    then = Protocol.model_validate(AS_IN_FORMAT_1)
    assert (paper.rating, paper.blocks, paper.texts) == (then.rating, then.blocks, then.texts)
    assert paper.decoder == Protocol(decoder={"engine": "paper"}).decoder


def test_a_key_twice_names_both_lines(faults):
    assert faults("trial:\n  scene_ms: 300\n  fixation_ms: 1\n  scene_ms: 200\n") == [
        (4, "scene_ms is set twice, on lines 2 and 4; keep one")
    ]


def test_a_misspelt_key_names_its_line_and_the_nearest(faults):
    assert faults("seed: 1\ntrial:\n  scene_msec: 300\n") == [
        (3, "scene_msec is not a setting; did you mean scene_ms?")
    ]


def test_a_key_in_the_wrong_section_is_told_where_it_belongs(faults):
    assert faults("scene_ms: 300") == [
        (1, "scene_ms is not a setting here; it belongs under trial or conditions")
    ]


def test_all_faults_come_at_once_with_their_remedies(faults):
    found = faults(
        "trial:\n  scene_ms: 300 ms\n  fixation_ms: -1\nfusion:\n  rules:\n  - bci\n  - best\n"
        "texts:\n  score: '{points}'\nrating: {step_percent: 2.5}\n"
    )
    assert [line for line, _ in found] == [2, 3, 7, 9, 10]
    remedies = ["without a unit", "at least 0", "from majority, bci", "{score}", "whole number"]
    assert all(remedy in message for remedy, (_, message) in zip(remedies, found, strict=True))


def test_settings_that_clash_are_placed_on_their_line(faults):
    assert faults("trial:\n  scene_ms: 1\n  absent_button: left\n")[0][0] == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
def test_notepad_saves_the_same_protocol(read, encoding):
    text = PAPER.read_text().replace("GBP", "£").replace("\n", "\r\n")
    assert read(text.encode(encoding)) == read(text) != load(Protocol, PAPER)


def test_values_are_kept_as_they_were_meant(read):
    protocol = read("name: 010\nseed: 010\ndecoder: {inverse_penalty: 1e-3}\ntexts: {rating: off}")
    assert (protocol.name, protocol.seed, protocol.texts.rating) == ("010", 10, "off")
    assert protocol.decoder.inverse_penalty == 0.001
    assert read("machines: off").machines == read("feedback: {show: off}").feedback.show == ()
    assert read("seats: [{name: 010, eeg: none}]", Rig).seats[0].name == "010"


def test_letter_case_does_not_matter(read):
    assert read("Trial: {Scene_MS: 100, Present_Button: Middle}") == read(
        "trial: {scene_ms: 100, present_button: middle}"
    )


def test_seats_can_share_settings_through_anchors(read):
    rig = read(
        "seats:\n- {name: a, eeg: &c {box: 1, rate_hz: 512}}\n- {name: b, eeg: {<<: *c, box: 2}}",
        Rig,
    )
    assert [(seat.eeg.box, seat.eeg.rate_hz) for seat in rig.seats] == [(1, 512), (2, 512)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("trial:\n\tscene_ms: 1", "not tabs"),
        ("- a\n- b", "name: value"),
        ("name: caf\xe9".encode("latin-1"), "UTF-8"),
        ("version: 99", "upgrade"),
        ("trial: {scene_ms: .nan}", "plain number"),
        ("a: &a [*a, *a]", "too many"),
        ("[" * 5000, "too deeply"),
        ("#" * 300_000, "too large"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused_with_the_cause(faults, content, cause):
    assert cause in faults(content)[0][1]


@pytest.mark.parametrize(
    ("seats", "cause"),
    [
        ("[{name: a, eeg: {}}, {name: b, eeg: {}}]", "could get the same channels"),
        ("[{name: a, eeg: {}}, {name: b, eeg: {source_id: pc}}]", "could get the same channels"),
        ("[{name: a, eeg: none}, {name: A, eeg: none}]", "two seats have this name"),
        ("[{name: ../x, eeg: none}]", "letters, digits"),
        ("[{name: a}]", "eeg: none"),
        ("[{name: a, eeg: {eyes: [ex1]}}]", "used twice"),
    ],
)
def test_a_rig_that_could_mix_people_up_is_refused(faults, seats, cause):
    (fault,) = faults(f"seats: {seats}", Rig)
    assert cause in fault[1]


@given(st.text("aé£顔0:#-~ '\"\n{", max_size=12), st.floats(1e-6, 4000))
def test_a_frozen_copy_means_the_same(read, text, scene_ms):
    protocol = Protocol(pay={"currency": text}, trial={"scene_ms": scene_ms})
    assert read(dump(protocol)) == protocol


@given(st.integers(0, 1900), st.integers(0, 8), st.text(":{}[]-#&*!|>'\"\n\t %a0", max_size=4))
def test_no_slip_of_the_keyboard_gives_a_traceback(read, place, length, typed):
    text = PAPER.read_text()
    try:
        assert read(text[:place] + typed + text[place + length :]).version <= FORMAT
    except InputError as error:
        assert error.faults
