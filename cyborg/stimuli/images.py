"""Image files as plain pixels, whatever program saved them."""

import hashlib
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from cyborg.arrays import Pixels
from cyborg.util.errors import InputError, refusal
from cyborg.util.hashing import file_hash

MAX_PIXELS = 64_000_000
MAX_IMAGE_MB = 600  # that many pixels, uncompressed at 16 bits in four channels
# Naming the formats keeps Pillow from handing a file to an outside program, as it does with EPS.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "TIFF", "GIF", "WEBP")
_FILTERING = threading.Lock()  # the filters of warnings belong to all threads
_JPEG_END = b"\xff\xd9"
_JPEG_DAMAGE = ("Corrupt JPEG data", "Premature end")
_TURNS = {
    "2": Image.Transpose.FLIP_LEFT_RIGHT,
    "3": Image.Transpose.ROTATE_180,
    "4": Image.Transpose.FLIP_TOP_BOTTOM,
    "5": Image.Transpose.TRANSPOSE,
    "6": Image.Transpose.ROTATE_270,
    "7": Image.Transpose.TRANSVERSE,
    "8": Image.Transpose.ROTATE_90,
}


def read_rgb(path: Path) -> Pixels:
    """Return the upright image, (rows, columns, 3). What is transparent is black, as on screen."""
    return np.array(read_picture(path).convert("RGB"))


def read_picture(path: Path) -> Image.Image:
    """Return what `read_rgb` does, in Pillow's mode RGB, or L where the file is grey."""
    with _opened(path) as image:
        upright = _eight_bit(_upright(image))
        if upright.has_transparency_data:
            black = Image.new("RGBA", upright.size, "black")
            upright = Image.alpha_composite(black, upright.convert("RGBA"))
        return upright if upright.mode == "L" else upright.convert("RGB")


def check_image(path: Path) -> None:
    """Refuse what is no still image, too large or cut short, decoding as little as possible."""
    with _opened(path) as image:
        if _has_frames(image):
            raise refusal(
                "this is an animation or a stack of pictures, but only stills are shown; save the "
                "frame that you want as an image of its own",
                path,
            )
        if image.has_transparency_data and _is_black_on_nothing(image):
            raise refusal(
                "this is drawn in black on a transparent ground, and the screen behind it is black "
                "too; save it on a white or grey ground",
                path,
            )
        if image.format == "PNG" and not image.has_transparency_data:
            image.verify()
        elif image.format != "JPEG" or not path.read_bytes().endswith(_JPEG_END):
            _eight_bit(image).load()


def check_jpeg_data(path: Path) -> None:
    """Refuse damage inside a JPEG, which Pillow paints over in silence. Other files pass."""
    with _opened(path) as image:
        if image.format not in ("JPEG", "MPO"):
            return
        try:
            # The smallest scale still reads all the data.
            simplejpeg.decode_jpeg(path.read_bytes(), "gray", min_height=1, min_width=1)
        except ValueError as error:
            # Its other complaints are about unusual headers, which whole photos have too.
            if str(error).startswith(_JPEG_DAMAGE):
                raise


def pixel_hash(path: Path) -> str:
    """Return a name that files share if they show the same pixels, whatever their format."""
    picture = read_picture(path)
    bands = [band.tobytes() for band in picture.split()]
    grey = all(band == bands[0] for band in bands)
    digest = hashlib.sha256(repr(picture.size).encode())
    for band in bands[:1] if grey else bands:
        digest.update(band)
    return digest.hexdigest()


def content_hash(path: Path) -> str:
    """Return the name by which messages know an image: it gives no label away."""
    return file_hash(path)[:16]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = refusal(f"the image has over {MAX_PIXELS:,} pixels; scale it down", path)
    try:
        if path.stat().st_size > MAX_IMAGE_MB * 1e6:
            raise refusal(f"the image is over {MAX_IMAGE_MB} MB; scale it down", path)
        # Given a path, Pillow may map the file, which Windows then lets nobody replace or delete.
        with path.open("rb") as file:
            with (
                _FILTERING,
                warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            ):
                image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except FileNotFoundError:
        raise refusal("there is no such image; check the path and its letter case", path) from None
    except UnidentifiedImageError:
        raise refusal(
            "this is not an image; save it as JPEG, PNG, PGM, BMP, TIFF, GIF or WebP", path
        ) from None
    except Exception as error:  # Pillow's decoders raise many types for a damaged file
        cause = getattr(error, "strerror", None) or error
        raise refusal(f"the image cannot be read ({cause}); replace the file", path) from error


def _has_frames(image: Image.Image) -> bool:
    """A camera's JPEG and a scanner's TIFF may hold previews, which are no frames."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    size = image.size
    image.seek(1)
    alike = image.size == size
    image.seek(0)
    return alike


def _is_black_on_nothing(image: Image.Image) -> bool:
    grey, alpha = np.moveaxis(np.asarray(_eight_bit(image).convert("RGBA").convert("LA")), -1, 0)
    drawn = alpha > 127
    return bool(0 < drawn.mean() < 0.9 and np.mean(grey[drawn] < 32) > 0.9)


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also writes all tags anew, which fails on any odd one."""
    image.load()
    try:
        turn = _TURNS.get(str(image.getexif().get(ExifTags.Base.Orientation)))
    except (SyntaxError, ValueError, struct.error):  # viewers too show such a file as it is stored
        turn = None
    upright = image.copy() if turn is None else image.transpose(turn)
    upright.info.pop("exif", None)
    return upright


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which Pillow's own conversion would clip."""
    if not image.mode.startswith(("I", "F")):
        return image
    white = 1 if image.mode == "F" else 65535
    levels = np.asarray(image, dtype=np.float32)
    if not (levels.min() >= 0 and levels.max() <= white):
        raise ValueError(f"its grey levels are not within 0 to {white}")
    return Image.fromarray(np.rint(levels * (255 / white)).astype(np.uint8))


def target_photos(photo: Path) -> list[Path]:
    """Return a target's photo, then the further ones beside it: `ann+side.png` for `ann.jpg`."""
    beside = photo.parent.iterdir() if photo.is_file() else ()
    further = [path for path in beside if path.name.startswith(f"{photo.stem}+") and path.is_file()]
    # By name as text, because paths sort differently on Windows.
    return [photo, *sorted(further, key=lambda path: path.name)]
