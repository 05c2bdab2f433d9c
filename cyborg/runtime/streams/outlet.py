"""Sends samples as an amplifier's app does."""

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from cyborg.arrays import Floats
from cyborg.record.messages.eeg import STAND_IN, StreamDescription
from cyborg.runtime.streams.network import Network

_BUFFER_S = 30


class Outlet:
    """`value_format` is LSL's name for the type of a value, such as float32, int16 or string."""

    def __init__(
        self, network: Network, stream: StreamDescription, value_format: str = "float32"
    ) -> None:
        count = len(stream.labels)
        info = network.info(
            stream.name, stream.type, count, stream.rate_hz, value_format, stream.source_id
        )
        _append(info.desc(), stream.details())
        if stream.stand_in:
            info.desc().append_child_value(STAND_IN, "true")
        self._text = value_format == "string"
        self._outlet = network.outlet(info, _BUFFER_S)

    @property
    def heard(self) -> bool:
        return bool(self._outlet.have_consumers())

    def push(self, samples: np.ndarray, stamps: Floats) -> None:
        """Send (samples, channels), each with its own stamp."""
        self._outlet.push_chunk(samples.tolist() if self._text else samples, stamps.tolist())


def _append(node: Any, elements: Iterable[Element]) -> None:
    for each in elements:
        if len(each):
            _append(node.append_child(each.tag), each)
        else:
            node.append_child_value(each.tag, each.text or "")
