import mne
import pytest

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.reference import config_folder, reference_page, schemas
from cyborg.protocol.rig import Rig, cap_labels

HINT = "run: cyborg schema --out configs --reference docs/reference/settings.md"


def test_the_shipped_schemas_and_the_reference_are_up_to_date():
    for name, text in schemas().items():
        assert (config_folder() / name).read_text() == text, HINT
    assert (
        config_folder().parent / "docs/reference/settings.md"
    ).read_text() == reference_page(), HINT


@pytest.mark.parametrize("model", [Protocol, Rig])
def test_every_setting_has_a_help_text(model):
    schema = model.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        assert section["description"]
        for name, setting in section["properties"].items():
            assert "description" in setting or "$ref" in str(setting), name


@pytest.mark.parametrize("cap", ["biosemi64", "biosemi32"])
def test_caps_have_the_order_of_mne_s_montages(cap):
    assert list(cap_labels(cap)) == mne.channels.make_standard_montage(cap).ch_names
