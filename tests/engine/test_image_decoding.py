import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from made_images import GREY, said, write
from oddlens.data import load, original_picture
from oddlens.data.images import sheets

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}


def png(width, depth, colour_type, rows, **chunks):
    """Each row starts with its filter."""
    header = struct.pack(">IIBBBBB", width, len(rows), depth, colour_type, 0, 0, 0)
    packed = zlib.compress(b"".join(map(bytes, rows)))
    parts = [("IHDR", header), *chunks.items(), ("IDAT", packed[:9]), ("IDAT", packed[9:]), ("IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + kind.encode() + body + zlib.crc32(kind.encode() + body).to_bytes(4)
        for kind, body in parts
    )


def tiff(pixels, photometric, extra_samples=None):
    """Uncompressed, with 16 bits per sample."""
    height, width, channels = np.atleast_3d(pixels).shape
    content = pixels.astype("<u2").tobytes()
    tags = {256: width, 257: height, 258: 16, 262: photometric, 273: 8, 277: channels, 279: len(content)}
    tags |= {338: extra_samples} if extra_samples else {}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    start = struct.pack("<4sI", b"II*\0", 8 + len(content))
    return start + content + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize(
    ("depth", "colour_type"), [(1, 0), (2, 0), (8, 0), (8, 2), (4, 3), (8, 3), (8, 4), (8, 6)]
)
def test_sheets_give_pillows_pixels(tmp_path, depth, colour_type):
    rng, files = np.random.default_rng(0), {}
    for number in range(40):
        rows = rng.integers(0, 256, (5, 1 + (7 * depth * CHANNELS[colour_type] + 7) // 8), np.uint8)
        rows[:, 0] %= 5
        palette = np.random.default_rng(number % 2).bytes(3 << depth)
        chunks = {"PLTE": palette, "tRNS": palette[:9]} if colour_type == 3 else {}
        files[f"{number}.png"] = png(7, depth, colour_type, rows, **chunks)
    assert all(sheets.unpack(content, 7) for content in files.values())
    for pixels, content in zip(load(write(tmp_path, files)).values, files.values(), strict=True):
        shown = Image.alpha_composite(
            Image.new("RGBA", (7, 5), "white"), Image.open(BytesIO(content)).convert("RGBA")
        )
        np.testing.assert_array_equal(pixels, shown.convert("RGB" if pixels.ndim == 3 else "L"))


def test_odd_files_among_many_small_ones(tmp_path):
    files = {f"{number}.png": png(2, 8, 0, [[0, number, 0], [0, 0, 0]]) for number in range(40)}
    exif = Image.Exif()
    exif[0x0112] = 3
    files["1.png"] = png(2, 8, 0, [[0, 0, 0], [0, 0, 1]], eXIf=exif.tobytes()[6:])
    files["2.png"] = png(2, 8, 0, [[0, 2, 0], [9, 0, 0]])
    files["3.png"] = files["3.png"][:45]
    dataset = load(write(tmp_path, files))
    assert dataset.values[:, 0, 0].tolist() == [0, 1, *range(4, 40)]
    assert said(dataset, "2.png (") and said(dataset, "3.png (")


@pytest.mark.parametrize("zoom", [1, 8])
def test_dim_sixteen_bit_colours_keep_their_precision(tmp_path, zoom):
    bright = np.dstack([GREY, 255 - GREY, GREY // 2]).repeat(zoom, axis=0).repeat(zoom, axis=1)
    dim = bright.astype(np.uint16) * 3
    rows = [b"\0" + row.astype(">u2").tobytes() for row in dim]
    dataset = load(write(tmp_path, {"a.png": png(dim.shape[1], 16, 2, rows), "b.tif": tiff(dim, 2)}))
    for sample in range(2):
        for picture in (
            dataset.values[sample] * 257 / 3,
            dataset.picture(sample),
            original_picture(dataset, sample, 99),
        ):
            expected = np.asarray(Image.fromarray(bright).resize(picture.shape[1::-1]), float)
            assert np.abs(picture - expected).mean() < 3


def test_twelve_bits_in_sixteen_keep_every_level(tmp_path):
    levels = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    dataset = load(write(tmp_path, {"a.png": levels, "b.tif": tiff(65535 - levels, photometric=0)}))
    np.testing.assert_allclose(dataset.values * 257, [levels] * 2, atol=0.01)
    assert dataset.picture(0).max() == 255


def test_premultiplied_sixteen_bit_alpha(tmp_path):
    half_clear_red = np.full((4, 4, 4), (0x8080, 0, 0, 0x8080))
    dataset = load(write(tmp_path, {"a.tif": tiff(half_clear_red, 2, extra_samples=1)}))
    np.testing.assert_allclose(dataset.values[0, 0, 0], (255, 127, 127), atol=1)


def test_an_embedded_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    for name, profile in {"a.png": swapped, "b.png": srgb, "c.png": b"damaged"}.items():
        Image.new("RGB", (4, 4), "red").save(tmp_path / name, icc_profile=profile)
    Image.new("CMYK", (4, 4), (0, 255, 255, 0)).save(tmp_path / "d.tif", icc_profile=srgb)
    np.testing.assert_allclose(load(tmp_path).values[:, 0, 0], [(0, 0, 255), *[(255, 0, 0)] * 3], atol=2)
