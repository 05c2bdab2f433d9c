"""Codes from a trigger channel, which holds one word for every sample."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]
TRIGGER_BITS = 0xFFFF  # BioSemi's higher ones tell the amplifier's status
NO_CODE = -1  # what Brain Products' apps send between codes
_UPPER_BYTE = 0xFF00


def words_of(values: np.ndarray) -> Words:
    """Return a trigger channel's values as whole numbers, with 0 for any that cannot be one."""
    words: Words = np.where(np.abs(values) < 2**40, values, 0).astype(np.int64)
    return words


def is_signed(words: Words) -> bool:
    """Whether a whole channel's negative words are patterns of lines, so that -1 is all high."""
    return bool((words < NO_CODE).any())


def input_lines(words: Words, signed: bool = False) -> Words:
    """Return the 16 inputs, all low where the channel says that it has no code."""
    lines: Words = (words if signed else np.where(words == NO_CODE, 0, words)) & TRIGGER_BITS
    return lines


def held(words: Words) -> Words:
    """Return the inputs of a channel that has a word only at each change, and -1 between.

    Nothing tells how they stood before the first word. They are taken to begin as they end.
    """
    latest = np.maximum.accumulate(np.where(words == NO_CODE, -1, np.arange(len(words))))
    return input_lines(words[np.where(latest < 0, latest[-1:], latest)])


def codes(words: Words, bits: int) -> tuple[Words, Words]:
    """Return the sample at which each code begins, and the codes. 0 is none."""
    words = input_lines(words, is_signed(words)) & bits
    # Inputs 9 to 16 of a BioSemi read as 1 for as long as nothing is plugged into them.
    words &= ~(np.bitwise_and.reduce(words) & _UPPER_BYTE)
    begins = np.flatnonzero(np.diff(words)) + 1
    values, lengths = words[begins], np.diff(begins, append=len(words))
    before, after = words[begins - 1], np.append(values[1:], values[-1:])
    # A port's pins do not all switch at once, so one sample can catch a word on its way.
    on_the_way = (values & ~(before | after) == 0) & (before & after & ~values == 0)
    passing = (lengths == 1) & on_the_way & (values != after)
    begins[1:] -= passing[:-1]
    kept = ~passing & (values != 0)
    return begins[kept], values[kept]
