"""A ring buffer for the latest samples of several channels."""

import numpy as np

from cyborg.arrays import Samples


class RingBuffer:
    """Samples go by their number, counted from the first that was ever added."""

    def __init__(self, channels: int, capacity: int) -> None:
        self._data = np.zeros((channels, capacity), np.float32)
        self.channels, self.capacity, self.count = channels, capacity, 0

    def add(self, data: np.ndarray) -> None:
        """Take (channels, samples), of which there are at most `capacity`."""
        size, begin = data.shape[1], self.count % self.capacity
        fits = min(size, self.capacity - begin)
        self._data[:, begin : begin + fits] = data[:, :fits]
        self._data[:, : size - fits] = data[:, fits:]
        self.count += size

    def between(self, first: int, end: int) -> Samples:
        """Return (channels, samples) from `first` up to `end`, all among the last `capacity`."""
        begin = first % self.capacity
        beyond = begin + end - first - self.capacity
        if beyond <= 0:
            return self._data[:, begin : begin + end - first]
        return np.hstack([self._data[:, begin:], self._data[:, :beyond]])
