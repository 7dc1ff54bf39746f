import pytest
import timm
import torch

import imagetrans
from imagetrans.data.synthetic import write_synthetic
from imagetrans.networks import frozen

TINY = {"size": 16, "steps": 4, "width": 4, "critic_width": 4, "batch": 2, "quiet": True}
# name -> method, preset, folder, further settings
KINDS = {
    "cdgan-texture": (
        "cdgan",
        "texture",
        "seasons/train",
        {"blocks": 1, "simplify": 1.0, "focus": 0.5},
    ),
    "ost-texture": ("ost", "texture", "seasons/train/winter", {"blocks": 1}),
    "cdgan": ("cdgan", "cpu", "seasons/train", {"width": 8, "classifier_batch": 2}),
    "cdgan-paper": ("cdgan", "paper-cpu", "seasons/train", {}),
    "cyclegan": ("cyclegan", "cpu", "digits/train", {"blocks": 1, "pool": 3}),
    "unit": ("unit", "cpu", "seasons/train", {"blocks": 1}),
    "ost": ("ost", "cpu", "seasons/train/winter", {}),
    "ost-paper": ("ost", "paper-cpu", "seasons/train/winter", {"blocks": 1, "pool": 3}),
    "ost-paper-digits": ("ost", "paper-digits-cpu", "digits/train/gold", {"code_noise": True}),
    "ost-digits": ("ost", "digits-cpu", "digits/train/gold", {"exemplars": 30}),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def untrained_resnet():
    """The texture critics read a ResNet-18 with seeded random weights, so nothing is fetched."""

    def fetch():
        torch.manual_seed(0)
        return timm.create_model("resnet18", zero_init_last=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frozen, "fetch_resnet", fetch)
        yield
    frozen.load_resnet.cache_clear()


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    write_synthetic(folder, train=20, test=10)
    return folder


@pytest.fixture(scope="session")
def train_tiny(synthetic):
    def train(kind, out, data=None, **settings):
        method, preset, folder, more = KINDS[kind]
        data = data or synthetic / folder
        return imagetrans.train(method, data, out, preset=preset, **TINY | more | settings)

    return train


@pytest.fixture(scope="session")
def tiny_run(train_tiny, tmp_path_factory):
    """A finished run of a kind, trained once. Tests must not change it."""
    folder = tmp_path_factory.mktemp("runs")
    return lambda kind: (
        folder / kind if (folder / kind).exists() else train_tiny(kind, folder / kind)
    )


@pytest.fixture(params=list(KINDS))
def kind(request):
    return request.param


@pytest.fixture(params=[name for name in KINDS if name.startswith("ost")])
def ost_kind(request):
    return request.param


@pytest.fixture
def example(synthetic):
    return synthetic / "digits/test/street/3/003.png"
