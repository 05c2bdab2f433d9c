"""From degrees of visual angle to pixels, and from luminance to pixel values."""

from dataclasses import dataclass

from cyborg.protocol.rig import Monitor

_STRETCH_AT_MOST = 1.05


@dataclass(frozen=True)
class Layout:
    """Turns a protocol's sizes and greys into one monitor's pixels."""

    monitor: Monitor
    screen_width_px: int

    def px(self, degrees: float) -> int:
        px_per_cm = self.screen_width_px / self.monitor.width_cm
        return _even(self.monitor.extent_cm(degrees) * px_per_cm)

    def level(self, value: int) -> int:
        """Return the pixel value whose light is `value` 255ths of white's, if gamma is known."""
        return round(255 * float((value / 255) ** (1 / (self.monitor.gamma or 1))))

    def grey(self, percent: float) -> tuple[int, int, int]:
        return (self.level(round(255 * percent / 100)),) * 3

    def fit(self, size: tuple[int, int], box: tuple[int, int]) -> tuple[int, int]:
        """Return the size on screen of an image in a box, which it fills if nearly its shape."""
        least, most = sorted((box[0] / size[0], box[1] / size[1]))
        if most <= least * _STRETCH_AT_MOST:
            return box
        return _even(size[0] * least), _even(size[1] * least)


def _even(pixels: float) -> int:
    """Centred, an odd size would lie between the screen's pixels."""
    return 2 * max(1, round(pixels / 2))
