"""A seat's own PC judges its x_display, since the operator's cannot know what system it runs."""

from types import SimpleNamespace

import pytest

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.room.remote import seat_client
from cyborg.util.errors import InputError
from tests.support import finish, start, write_protocol, write_yaml


@pytest.mark.slow
@pytest.mark.usefixtures("network")
def test_a_seat_off_linux_refuses_an_x_display_and_tells_the_operator(tmp_path, monkeypatch):
    monkeypatch.setattr(seat_client, "sys", SimpleNamespace(platform="win32"))
    own = {"name": "a", "host": "127.0.0.1", "eeg": "none", "monitor": {"x_display": ":1"}}
    room = {"operator": "127.0.0.1", "port": 16_874, "stream_wait_ms": 5000, "seats": [own]}
    rig = write_yaml(tmp_path / "rig.yaml", room)
    operator = start("check", write_protocol(tmp_path), "--rig", rig, "--rehearsal")

    def tell(text):
        assert operator.poll() is None, text

    try:
        with pytest.raises(InputError, match="only Linux"):
            seat_client.RemoteSeat("a", load(Rig, rig), False, True, tell).serve()
        assert "a has an x_display" in finish(operator, status=2)
    finally:
        operator.kill()
