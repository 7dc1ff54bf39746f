"""Sharing rules, gradients, and the fast steps against the plain ones."""

from dataclasses import replace

import pytest
import torch

from imagetrans.data.augment import random_view
from imagetrans.data.tensors import to_unit
from imagetrans.methods import METHODS, spec_of
from imagetrans.methods.ost import ink
from imagetrans.networks.critic import Pool
from imagetrans.networks.layers import Norm
from imagetrans.networks.palette import Palette
from imagetrans.runs import Run, load_method
from imagetrans.settings import AdaptConfig, Runtime
from imagetrans.training.loop import Trainer
from imagetrans.training.muon import orthogonalise
from imagetrans.training.optimiser import Optimiser
from imagetrans.training.reference import PlainLoop

STEP = torch.tensor(0)


def make(method, preset, adapt=None, examples=1, **settings):
    small = {"size": 16, "width": 4, "critic_width": 4, "batch": 2}
    config = replace(spec_of(method).preset(preset), **small | settings)
    domains = {"cdgan": "abc", "cyclegan": "ab", "ost": "b", "unit": "abc"}[method]
    return Run(method, config, list(domains), "", "", adapt, examples).build()


def data_for(method, sizes=(5, 5, 5)):
    side, random = method.config.load_size, torch.Generator().manual_seed(1)
    count = len(method.domains) + hasattr(method, "adapt")
    return [
        torch.randint(256, (n, 3, side, side), generator=random, dtype=torch.uint8)
        for n in sizes[:count]
    ]


def reached(method, objective, term=None):
    """The parts whose weights get a gradient from the optimiser's own backward pass."""
    losses = method(STEP, *method.draw(data_for(method)))[objective]
    losses = {objective: {term: losses[term]} if term else losses}
    Optimiser(method, dict(method.named_parameters())).update(0, losses)
    names = [n for n, p in method.named_parameters() if p.grad is not None and p.grad.any()]
    return {"critic" if n.startswith("critic") else ".".join(n.split(".")[:2]) for n in names}


SHARED = {"shared.encode", "shared.decode"}
A, B = {"a.encode", "a.decode"}, {"b.encode", "b.decode"}


@pytest.mark.parametrize("preset", ["paper-32", "paper-256", "paper-facades"])
@pytest.mark.parametrize(
    ("term", "parts"),
    [("reconstruction", A), ("cycle", A | B), ("adversarial", {"a.encode", "b.decode"})],
)
def test_phase_two_terms_reach_own_layers_and_no_shared_one(preset, term, parts):
    assert reached(make("ost", preset, AdaptConfig()), "source", term) == parts


@pytest.mark.parametrize(
    ("shared", "source", "target"),
    [("selective", A | B, B | SHARED), ("all", A | B | SHARED, B | SHARED), ("frozen", A | B, B)],
)
def test_what_the_shared_layers_learn_from(shared, source, target):
    method = make("ost", "paper-32", AdaptConfig(shared=shared))
    assert reached(method, "source") == source
    assert reached(method, "generator") == target
    assert reached(method, "critic") == {"critic"}


@pytest.mark.parametrize(
    ("cycle", "terms"),
    [("none", set()), ("one-way", {"cycle"}), ("two-way", {"cycle", "reverse_cycle"})],
)
def test_cycle_ablations(cycle, terms):
    method = make("ost", "paper-32", AdaptConfig(cycle=cycle))
    losses = method(STEP, *method.draw(data_for(method)))
    assert set(losses["source"]) == {"reconstruction", "adversarial"} | terms


def test_the_terms_of_several_examples_add_up():
    one, three = (make("ost", "paper-32", AdaptConfig(), count) for count in (1, 3))
    batch = one.draw(data_for(one))
    single, triple = one(STEP, *batch)["source"], three(STEP, *batch)["source"]
    torch.testing.assert_close(triple, {name: 3 * term for name, term in single.items()})


@pytest.mark.parametrize(
    ("depth", "encoder", "generator"),
    [
        (1, {1, 7}, {1, 6}),
        (2, {1, 2, 6, 7}, {1, 2, 5, 6}),
        (3, {1, 2, 3, 5, 6, 7}, {1, 2, 3, 4, 5, 6}),
        (4, {1, 2, 3, 4, 5, 6, 7}, {1, 2, 3, 4, 5, 6}),
    ],
)
def test_cdgan_ties_the_same_tensors(depth, encoder, generator):
    method = make("cdgan", "paper-256", share=depth)
    Trainer(method, data_for(method), Runtime(device="cpu")).advance()
    for (x, y), tied in ((method.encoders, encoder), (method.generators, generator)):
        assert len(x) == len(y) == 7
        for number, (a, b) in enumerate(zip(x, y, strict=True), 1):
            same = {p is q for p, q in zip(a.parameters(), b.parameters(), strict=True)}
            assert same == {number in tied}


def test_cdgan_draws_every_pair_equally_whatever_the_sizes():
    method = make("cdgan", "paper-256", batch=1200)
    _, first, _, second = method.draw(data_for(method, sizes=(1, 3, 200)))
    counts = torch.bincount(3 * first + second, minlength=9).view(3, 3)
    assert counts.diagonal().sum() == 0
    assert ((counts + 200 * torch.eye(3) - 200).abs() < 50).all()


@pytest.mark.parametrize(
    ("method", "preset", "adapt", "settings"),
    [
        ("cdgan", "paper-cpu", None, {"share": 1}),
        ("cdgan", "paper-cpu", None, {"share": 3}),
        ("ost", "paper-32", None, {}),
        ("ost", "paper-32", AdaptConfig(), {}),
        ("ost", "paper-cpu", AdaptConfig(), {"pool": 0}),
    ],
)
def test_a_step_has_the_gradients_of_the_plain_loop(method, preset, adapt, settings):
    fast, plain = (make(method, preset, adapt, **settings) for _ in range(2))
    Trainer(fast, data_for(fast), Runtime(device="cpu")).advance()
    PlainLoop(plain, data_for(plain)).advance()
    for (name, ours), theirs in zip(fast.named_parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=2e-4, rtol=2e-3, msg=name)


def test_a_picture_does_not_depend_on_its_batch(tiny_run, kind):
    method = load_method(tiny_run(kind))[1]
    pictures = torch.rand(3, 3, 16, 16) * 2 - 1
    with torch.no_grad():
        together, alone = method.to_domain(pictures, 0)[1:2], method.to_domain(pictures[1:2], 0)
    assert (together - alone).abs().mean() < 1e-3


@pytest.mark.parametrize(
    ("method", "preset"), [(m, p) for m in METHODS for p in spec_of(m).presets]
)
def test_every_preset_takes_a_step_in_bf16(method, preset):
    built = make(method, preset, size=32)
    before = [p.clone() for p in built.parameters()]
    Trainer(built, data_for(built), Runtime(device="cpu", precision="bf16")).advance()
    assert any(not torch.equal(a, b) for a, b in zip(before, built.parameters(), strict=True))


def test_the_pool_fills_and_then_shows_earlier_fakes():
    pool, shown = Pool(4, 1), []
    for step in range(60):
        fake = torch.full((1, 3, 1, 1), float(step))
        shown.append(int(pool.scores(lambda x: x, fake, fake, torch.tensor(step)).mean()))
    assert shown[:4] == [0, 1, 2, 3]
    assert all(value <= step for step, value in enumerate(shown))
    assert 15 < sum(value < step for step, value in enumerate(shown)) < 45


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("stacked", [False, True])
def test_norm_is_instance_norm(rows, layout, stacked):
    x = torch.randn(rows, 8, 4, 4).contiguous(memory_format=layout).requires_grad_()
    ours = torch.vmap(Norm(8))(x[:, None])[:, 0] if stacked else Norm(8)(x)
    variance, mean = torch.var_mean(x, (2, 3), correction=0, keepdim=True)
    plain, gradient = (x - mean) / (variance + 1e-5).sqrt(), torch.randn(x.shape)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, gradient) for y in (ours, plain)))


def test_the_palette_moves_colours_by_its_share():
    target = (torch.randn(4, 3, 32, 32) * 10 + torch.tensor([180, 120, 90])[:, None, None]).byte()
    pictures, palette = torch.randn(2, 3, 32, 32) * 0.2 - 0.3, Palette(1.0)
    palette.fit(target)
    moved = palette(pictures)
    expected = to_unit(target).mean((0, 2, 3)).expand(2, -1)
    torch.testing.assert_close(moved.mean((2, 3)), expected, atol=1e-3, rtol=0)
    assert moved.std((2, 3)).max() < 0.11
    assert palette.miss(moved, pictures).max() < 0.05 * palette.miss(pictures, pictures).min()
    palette.share = 0.5
    halfway = (expected + pictures.mean((2, 3))) / 2
    torch.testing.assert_close(palette(pictures).mean((2, 3)), halfway, atol=1e-3, rtol=0)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalise_is_near_the_polar_factor(shape):
    matrix = torch.randn(shape)
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalise(matrix) - u @ v, 2) < 0.35


def test_crops_and_flips_copy_whole_pixels():
    pictures = torch.rand(20, 3, 11, 11)
    for picture, view in zip(pictures, random_view(pictures, 8, 0, 0, True), strict=True):
        crops = [picture[:, y : y + 8, x : x + 8] for y in range(4) for x in range(4)]
        assert any(torch.allclose(view, c, atol=1e-4) for k in crops for c in (k, k.flip(2)))


def blob():
    x = torch.linspace(-1, 1, 32)
    return torch.exp(-(((x - 0.1) / 0.2) ** 2) - (x[:, None] / 0.3) ** 2)[None, None]


def test_move_back_undoes_move():
    shapes, poses = blob().expand(8, -1, -1, -1), torch.rand(8, 6) * 2 - 1
    moved = ink.move(shapes, poses)
    assert (moved - shapes).abs().amax() > 0.5
    assert (ink.move_back(moved, poses) - shapes).abs().amax() < 0.15


@pytest.mark.parametrize("colour", [(1, 1, 1), (-0.2, -0.2, -0.2), (0.5, -0.5, 0)])
def test_ink_ignores_colour_and_polarity(colour):
    picture = 0.1 + blob() * torch.tensor(colour).view(1, 3, 1, 1)
    torch.testing.assert_close(ink.to_ink(picture), blob(), atol=0.03, rtol=0)
