import hashlib
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

from cyborg.stimuli.images import check_image, content_hash, read_rgb
from cyborg.util.errors import InputError

GREY = np.random.default_rng(0).integers(0, 256, (30, 40), dtype=np.uint8)
PLAIN = np.dstack([GREY] * 3)


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("L", "a.png"),
        ("L", "a.pgm"),
        ("LA", "a.png"),
        ("RGB", "a.BMP"),
        ("RGBA", "a.png"),
        ("P", "a.gif"),
        ("CMYK", "a.tif"),
    ],
)
def test_every_colour_mode_gives_the_plain_pixels(tmp_path, mode, name):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name)
    check_image(tmp_path / name)
    pixels = read_rgb(tmp_path / name)
    assert pixels.dtype == np.uint8
    np.testing.assert_array_equal(pixels, PLAIN)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, name):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / name)
    np.testing.assert_array_equal(read_rgb(tmp_path / name), PLAIN)


def test_floats_run_from_zero_to_one_or_are_refused(tmp_path):
    Image.fromarray(GREY.astype(np.float32) / 255).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_rgb(tmp_path / "a.tif"), PLAIN)
    Image.fromarray(GREY.astype(np.float32)).save(tmp_path / "b.tif")
    for read in (read_rgb, check_image):
        with pytest.raises(InputError, match="grey levels"):
            read(tmp_path / "b.tif")


def test_a_photo_taken_sideways_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_rgb(tmp_path / "a.png"), PLAIN)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_black_drawing_on_a_transparent_ground_is_refused(tmp_path, mode):
    for name, ink in (("black.png", (0, 0, 0, 255)), ("white.png", (255, 255, 255, 255))):
        drawing = Image.new("RGBA", (20, 20))
        drawing.paste(ink, (5, 5, 15, 8))
        drawing.convert(mode).save(tmp_path / name)
    check_image(tmp_path / "white.png")
    with pytest.raises(InputError, match="transparent ground"):
        check_image(tmp_path / "black.png")


def test_what_is_transparent_is_black(tmp_path):
    Image.new("RGBA", (4, 4), (200, 100, 50, 0)).save(tmp_path / "a.png")
    assert not read_rgb(tmp_path / "a.png").any()


@pytest.mark.parametrize("read", [read_rgb, check_image])
@pytest.mark.parametrize("name", ["cut.jpg", "cut.png", "cut.pgm", "cut.bmp"])
def test_a_file_cut_short_is_named(tmp_path, read, name):
    path = tmp_path / name
    Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"{name}.*cannot be read"):
        read(path)


def test_a_jpeg_with_a_trailer_is_whole(tmp_path):
    path = tmp_path / "phone.JPG"
    Image.fromarray(GREY).save(path)
    plain = read_rgb(path)
    path.write_bytes(path.read_bytes() + b"maker's notes")
    check_image(path)
    np.testing.assert_array_equal(read_rgb(path), plain)


@pytest.mark.parametrize("side", [8001, 10_000, 50_000])
def test_a_huge_image_is_refused_before_it_is_decoded(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match=r"huge\.pgm.*over 64,000,000 pixels"):
        read_rgb(tmp_path / "huge.pgm")


def test_an_8k_photo_is_within_the_limit(tmp_path):
    Image.new("1", (8192, 5464)).save(tmp_path / "8k.png")
    check_image(tmp_path / "8k.png")


def test_the_hash_is_the_start_of_the_sha256(tmp_path):
    (tmp_path / "a").write_bytes(b"scene")
    assert content_hash(tmp_path / "a") == hashlib.sha256(b"scene").hexdigest()[:16]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_an_odd_tag_does_not_keep_a_photo_from_being_turned(tmp_path, name, orientation):
    def exif(*tags):
        return b"Exif\0\0MM\0*" + struct.pack(">IH", 8, len(tags)) + b"".join(tags) + bytes(4)

    turn = struct.pack(">HHIHH", 0x0112, 3, 1, orientation, 0)
    resolution_as_text = struct.pack(">HHI4s", 0x011B, 2, 4, b"300")
    Image.fromarray(GREY).save(tmp_path / name, exif=exif(turn))
    with Image.open(tmp_path / name) as plain:
        upright = np.array(ImageOps.exif_transpose(plain).convert("RGB"))
    Image.fromarray(GREY).save(tmp_path / name, exif=exif(turn, resolution_as_text))
    np.testing.assert_array_equal(read_rgb(tmp_path / name), upright)


def test_a_tiff_is_turned_once_and_tags_that_cannot_be_read_turn_nothing(tmp_path):
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "a.tif", tiffinfo={0x0112: 6})
    Image.fromarray(GREY).save(tmp_path / "b.png", exif=b"Exif\0\0no tags at all")
    for name in ("a.tif", "b.png"):
        np.testing.assert_array_equal(read_rgb(tmp_path / name), PLAIN)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_an_animation_is_refused(tmp_path, name):
    frames = [Image.fromarray(GREY), Image.fromarray(255 - GREY)]
    frames[0].save(tmp_path / name, save_all=True, append_images=frames[1:])
    with pytest.raises(InputError, match="only stills"):
        check_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mpo", "a.tif"])
def test_a_preview_inside_a_photo_is_no_animation(tmp_path, name):
    photo = Image.fromarray(GREY)
    photo.save(tmp_path / name, save_all=True, append_images=[photo.reduce(2)])
    check_image(tmp_path / name)
    assert read_rgb(tmp_path / name).shape == PLAIN.shape
