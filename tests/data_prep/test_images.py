"""images.sh on small stand-ins for the makers' files."""

import gzip
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

SCRIPT = Path(__file__).parents[2] / "data-prep/images.sh"


@pytest.fixture
def raw(tmp_path):
    (tmp_path / 'it\'s "my" $copy').mkdir()
    return tmp_path / 'it\'s "my" $copy'


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out put's" / "set"


def prepare(*args, **env):
    env = os.environ | {"PYTHON": sys.executable, "no_proxy": "127.0.0.1"} | env
    return subprocess.run([SCRIPT, *args], env=env, capture_output=True, text=True)


def listing(out):
    return sorted(str(path.relative_to(out)) for path in out.rglob("*") if path.is_file())


def picture(path, grey):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8), grey).save(path)


def test_digits(raw, out):
    for split, stem in (("train", "train"), ("test", "t10k")):
        (raw / f"{stem}-images-idx3-ubyte.gz").write_bytes(gzip.compress(bytes(16 + 784)))
        (raw / f"{stem}-labels-idx1-ubyte").write_bytes(bytes(8) + b"\7")
        pixels = np.zeros((32, 32, 3, 2), np.uint8)
        pixels[0, 5, 0, 1] = 200
        savemat(raw / f"{split}_32x32.mat", {"X": pixels, "y": np.array([[3], [10]])})
    prepare("digits", "--from", raw, "--out", out).check_returncode()
    assert listing(out / "test") == ["mnist/7/00000.png", "svhn/0/00001.png", "svhn/3/00000.png"]
    assert Image.open(out / "train/svhn/0/00001.png").getpixel((5, 0)) == (200, 0, 0)


def test_a_download_and_test_pictures_that_repeat_training_ones(raw, out):
    for name, grey in (
        ("trainA/a", 1),
        ("trainA/b", 2),
        ("testA/c", 1),
        ("trainB/d", 3),
        ("testB/e", 4),
    ):
        picture(raw / f"horse2zebra/{name}.png", grey)
    shutil.make_archive(raw / "cyclegan/datasets/horse2zebra", "zip", raw, "horse2zebra")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=raw)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        result = prepare("cyclegan", "horse2zebra", "--out", out, IMAGE_SETS_URL=url)
        server.shutdown()
    result.check_returncode()
    expected = ["test/horse/a.png", "test/zebra/e.png", "train/horse/b.png", "train/zebra/d.png"]
    assert listing(out) == expected


def test_pix2pix_pairs_are_cut_in_two(raw, out):
    pair = Image.new("RGB", (16, 8), "red")
    pair.paste("blue", (8, 0, 16, 8))
    for split in ("train", "val"):
        (raw / "facades" / split).mkdir(parents=True)
        pair.save(raw / "facades" / split / "1.png")
    prepare("facades", "--from", raw, "--out", out).check_returncode()
    assert Image.open(out / "test/photo/1.png").getcolors() == [(64, (255, 0, 0))]
    assert Image.open(out / "train/labels/1.png").getcolors() == [(64, (0, 0, 255))]


def test_celeba(raw, out):
    for number in (1, 2):
        picture(raw / f"img_align_celeba/{number}.jpg", number)
    (raw / "list_eval_partition.txt").write_text("1.jpg 0\n2.jpg 2\n")
    (raw / "list_attr_celeba.txt").write_text(
        "2\nBlack_Hair Blond_Hair Brown_Hair Male\n1.jpg 1 -1 -1 1\n2.jpg -1 1 -1 -1\n"
    )
    prepare("celeba", "--from", raw, "--out", out).check_returncode()
    assert listing(out / "train") == ["Black_Hair/1.jpg", "Male/1.jpg"]
    assert listing(out / "test") == ["Blond_Hair/2.jpg", "not_Male/2.jpg"]


def test_a_laid_out_archive_is_taken_as_it_is_and_nothing_is_replaced(raw, out, tmp_path):
    for split in ("train", "test"):
        picture(tmp_path / "seasons" / split / "summer/a.png", 0)
    archive = shutil.make_archive(raw / "seasons", "xztar", tmp_path, "seasons")
    prepare("seasons", "--from", archive, "--out", out).check_returncode()
    assert "is not empty" in prepare("seasons", "--from", archive, "--out", out).stderr
    assert listing(out) == ["test/summer/a.png", "train/summer/a.png"]


def test_a_wrong_copy_leaves_nothing_behind(raw, out):
    result = prepare("painters", "--from", raw, "--out", out)
    assert result.returncode == 1
    assert "found no monet2photo/trainA" in result.stderr
    assert list(out.parent.iterdir()) == []
