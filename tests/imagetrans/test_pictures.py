"""Picture files as people bring them."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from imagetrans import ImagetransError, translate
from imagetrans.data.pictures import find_pictures, read_picture


def colour(image, path, **options):
    image.save(path, **options)
    shown = read_picture(path)
    assert shown.mode == "RGB"
    return pytest.approx(shown.getpixel((0, 0)), abs=2)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(3, lambda a: np.rot90(a, 2)), (6, np.rot90), (8, lambda a: np.rot90(a, 3)), (2, np.fliplr)],
)
def test_exif_rotation(tmp_path, suffix, orientation, stored):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored(upright).copy()).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(np.array(read_picture(tmp_path / f"a.{suffix}"), int) - upright).mean() < 2


@pytest.mark.parametrize(
    ("mode", "value", "name", "shown"),
    [
        ("RGBA", (200, 0, 0, 0), "a.png", (255, 255, 255)),
        ("RGBA", (0, 0, 0, 128), "a.png", (127, 127, 127)),
        ("LA", (0, 128), "a.png", (127, 127, 127)),
        ("L", 90, "a.bmp", (90, 90, 90)),
        ("1", 1, "a.png", (255, 255, 255)),
        ("CMYK", (255, 0, 0, 0), "a.jpg", (0, 255, 255)),
        ("I;16", 32896, "a.png", (128, 128, 128)),
        ("I;16", 200, "a.tif", (1, 1, 1)),
        ("I;16B", 32896, "a.tif", (128, 128, 128)),
        ("I", 32896, "a.pgm", (128, 128, 128)),
        ("F", 0.5, "a.tif", (128, 128, 128)),
    ],
)
def test_modes(tmp_path, mode, value, name, shown):
    assert shown == colour(Image.new(mode, (8, 8), value), tmp_path / name)


def test_palettes_and_keyed_transparency(tmp_path):
    image, path = Image.new("P", (8, 8), 1), tmp_path / "a.png"
    image.putpalette([0, 0, 0, 10, 200, 30])
    assert colour(image, path) == (10, 200, 30)
    assert colour(image, path, transparency=1) == (255, 255, 255)
    assert colour(Image.new("RGB", (8, 8), (1, 2, 3)), path, transparency=(1, 2, 3)) == (255,) * 3
    assert colour(Image.new("I;16", (8, 8), 500), path, transparency=500) == (255, 255, 255)


def test_colour_profiles_are_applied_and_broken_ones_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"@@@@").replace(b"bXYZ", b"rXYZ").replace(b"@@@@", b"bXYZ")
    red = Image.new("RGB", (8, 8), (255, 0, 0))
    assert colour(red, tmp_path / "a.png", icc_profile=swapped) == (0, 0, 255)
    assert colour(red, tmp_path / "a.png", icc_profile=b"broken") == (255, 0, 0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "gif"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_cut_files_are_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.effect_noise((64, 64), 50).convert("RGB").save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ImagetransError, match=f"cut.{suffix}: "):
        read_picture(path)


@pytest.mark.parametrize("side", [12_300, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(ImagetransError, match="limit of 100,000,000 pixels"):
        read_picture(path)


def test_what_counts_as_a_picture(tmp_path, caplog):
    wanted = ["A.JPG", "b.jpeg", "c.webp", "d é/e f.TIFF", "g.bmp", "h.heic"]
    junk = [".DS_Store", "._A.JPG", "Thumbs.db", "notes.txt", "__MACOSX/a.jpg", ".cache/a.png"]
    for name in wanted + junk:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "d é/loop").symlink_to(tmp_path)
    assert [str(name) for name in find_pictures(tmp_path).values()] == wanted
    assert list(find_pictures([tmp_path / "notes.txt", tmp_path / "g.bmp"])) == [tmp_path / "g.bmp"]
    assert caplog.messages == [f"ignored {tmp_path / 'notes.txt'}: not a picture's suffix"]
    with pytest.raises(ImagetransError, match="at least one picture"):
        find_pictures([])
    with pytest.raises(ImagetransError, match="gone.png: no such file"):
        find_pictures(tmp_path / "gone.png")


def test_a_mistyped_exif_tag_still_gives_an_upright_picture(tmp_path):
    # Orientation 6, then XResolution as text where a fraction belongs.
    tags = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    Image.new("RGB", (32, 16)).save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").size == (16, 32)


@pytest.mark.parametrize("suffix", ["tif", "gif", "webp", "png"])
def test_further_pages_get_a_warning(tmp_path, caplog, suffix):
    first, *more = (Image.new("RGB", (8, 8), name) for name in ("white", "red", "blue"))
    assert colour(first, tmp_path / f"a.{suffix}", save_all=True, append_images=more) == (255,) * 3
    assert f"a.{suffix} has several pages or frames" in caplog.text


@pytest.mark.parametrize(
    ("kind", "top"), [(np.float32, 255), (np.float32, 4000), (np.int32, 255), (np.int32, 100_000)]
)
def test_an_unknown_range_of_values_is_named(tmp_path, kind, top):
    Image.fromarray(np.linspace(0, top, 64).reshape(8, 8).astype(kind)).save(tmp_path / "a.tif")
    with pytest.raises(ImagetransError, match=f"a.tif: its values run from 0 to {top}"):
        read_picture(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "avif", "jpg"])
def test_transparency_copyright_and_dpi_are_kept(tiny_run, tmp_path, suffix):
    image, exif = Image.new("RGB", (16, 16), "teal"), Image.Exif()
    if suffix != "jpg":
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    exif[0x8298] = "(c) A. Painter"
    image.save(path := tmp_path / f"a.{suffix}", exif=exif, dpi=(300, 300))
    (written,) = translate(tiny_run("ost"), path, tmp_path / "out").written
    with Image.open(path) as given, Image.open(written) as made:
        assert made.getexif()[0x8298] == "(c) A. Painter"
        alphas = [np.array(i.convert("RGBA").getchannel("A"), int) for i in (given, made)]
        assert np.abs(alphas[0] - alphas[1]).max() <= (4 if suffix == "avif" else 0)
        if suffix not in ("webp", "avif"):  # these have no DPI
            assert made.info["dpi"] == pytest.approx((300, 300), abs=0.01)
