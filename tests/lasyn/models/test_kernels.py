"""Each compiled kernel beside plain arithmetic in fp64."""

import platform
import shutil

import pytest
import torch
import torch.nn.functional as F

import lasyn
from lasyn.models.kernels import library, products, rows
from lasyn.models.kernels.attention import Reach, attend
from lasyn.models.kernels.products import (
    BLOCK,
    INPUT_NORM,
    ROUNDING,
    FloatProduct,
    Int8Product,
    quantised,
)

# Where they can be built, kernels that are missing must fail these tests and not skip them.
pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64")
    or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512")
    or not shutil.which("gcc"),
    reason="the kernels need Linux, AVX2 and a compiler",
)
# rows, inputs, columns: around every tile, panel and block
SHAPES = [(1, 1, 1), (5, 7, 17), (6, 64, 32), (13, 130, 47), (100, 600, 9), (390, 70, 300)]


@pytest.fixture(autouse=True, params=[1, 3])
def threads(request, monkeypatch):
    assert library.suits(torch.ones(1)), "the kernels are not built: pip install -e ."
    monkeypatch.setattr(library, "WORK_PER_THREAD", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: request.param)
    torch.manual_seed(0)


def operands(shape, sparse):
    x, weight = torch.randn(shape[:2]), torch.randn(shape[1:]).T
    return (x - 1.6).relu() if sparse else x, weight, torch.randn(shape[2])


def assert_close(found, expected, tolerance=2e-5):
    most = max(1, expected[expected.isfinite()].abs().max())
    torch.testing.assert_close(found.double(), expected.double(), atol=tolerance * most, rtol=0)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_float_product_is_right(shape, sparse):
    x, weight, bias = operands(shape, sparse)
    exact, factors = F.linear(x.double(), weight.double()), torch.rand(shape[0], shape[2])
    assert_close(FloatProduct(weight, bias)(x), exact + bias)
    assert_close(FloatProduct(weight, None).times(x, factors), exact * factors)


@pytest.mark.skipif(not products.WIDE, reason="needs AVX-512 with VNNI")
@pytest.mark.parametrize("kind", [FloatProduct, Int8Product])
@pytest.mark.parametrize("shape", SHAPES)
def test_avx2_and_avx512_give_the_same_bits(shape, kind, monkeypatch):
    x, weight, bias = operands(shape, False)
    wide = kind(weight, bias)(x)
    monkeypatch.setattr(products, "WIDE", False)
    assert torch.equal(kind(weight, bias)(x), wide)


def lanes(x):
    x = F.pad(x, (0, -x.size(1) % BLOCK))
    return x.view(len(x), -1, BLOCK // 4, 2, 2).transpose(2, 3).flatten(3)


def by_whole_numbers(x, weight):
    levels, scales = quantised(F.pad(weight, (0, -weight.size(1) % BLOCK)))
    longest = lanes(x).norm(dim=3).amax((1, 2)) / (INPUT_NORM - ROUNDING)
    steps = torch.maximum(x.abs().amax(1) / 127, longest).clamp_min(1e-14)[:, None]
    return (x / steps).round().double() @ levels[:, : x.size(1)].double().T * steps * scales


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_int8_product_is_that_of_its_whole_numbers(shape, sparse):
    x, weight, bias = operands(shape, sparse)
    found, exact = Int8Product(weight, bias)(x), F.linear(x, weight, bias)
    # An input on the edge between two levels may round the other way.
    same = (found - bias - by_whole_numbers(x, weight)).abs().amax(1) < 1e-3
    assert same.float().mean() > 0.97
    assert (found - exact).norm() <= 0.025 * exact.norm()


@pytest.mark.parametrize("filled", [1, 2, 3, 4, 6, 8, 16, 64])
def test_no_16_bit_sum_overflows_where_inputs_and_weights_line_up(filled, monkeypatch):
    """Equal vectors reach the bound of the norms, and neighbours that of a pair."""
    monkeypatch.setattr(products, "WIDE", False)
    first = (torch.arange(2 * BLOCK) % BLOCK < filled).float()
    x = torch.cat([torch.stack([first, -first]), first * torch.rand(30, 2 * BLOCK)])
    assert_close(Int8Product(x, None)(x), x @ x.T, 0.02)


@pytest.mark.parametrize("kind", [FloatProduct, Int8Product])
def test_a_rows_product_does_not_depend_on_its_batch(kind):
    """A batch's first row decides between the sparse and the dense path."""
    sparse, weight, bias = operands((20, 700, 40), True)
    product, dense = kind(weight, bias), 1000 * torch.randn(9, 700)
    together = product(torch.cat([dense, sparse]))
    assert torch.equal(together[9:], product(sparse))
    assert torch.equal(together[:9], product(torch.cat([sparse, dense]))[20:])
    assert torch.equal(together[4], product(dense[4]))


@pytest.mark.parametrize("kind", [FloatProduct, Int8Product])
def test_products_take_any_layout_and_hide_no_bad_input(kind):
    product, x = kind(torch.randn(5, 12), None), torch.randn(12, 3, 2).permute(2, 1, 0)
    assert torch.equal(product(x), product(x.reshape(6, 12)).view(2, 3, 5))
    assert product(x[:0]).shape == (0, 3, 5)
    x[0, 1, 4], x[1, 2, 0] = torch.nan, torch.inf
    assert product(x).isfinite().any(2).tolist() == [[True, False, True], [True, True, False]]
    with pytest.raises(ValueError, match="12 inputs"):
        product(torch.ones(2, 11))


@pytest.mark.parametrize("width", [8, 32, 64, 104])
@pytest.mark.parametrize("listed", [False, True])
def test_attention_is_right(width, listed):
    query, keys, values = projected = 3 * torch.randn(40, 3, 2, width).transpose(0, 1)
    firsts, counts = torch.randint(20, (40,)), torch.arange(40) % 19 + 1
    slots, bias = torch.randperm(40) if listed else torch.arange(40), torch.randn(2, 19) * listed
    reach = Reach(firsts, counts, slots, bias) if listed else Reach(firsts, counts)
    for row, found in enumerate(attend(query, projected[1:], reach)):
        own = slots[firsts[row] :][: counts[row]]
        sides = (x.double().transpose(0, 1) for x in (query[row, None], keys[own], values[own]))
        mask = bias[:, None, -counts[row] :].double()
        assert_close(found, F.scaled_dot_product_attention(*sides, mask)[:, 0])


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("size", [1, 7, 128, 1003])
def test_the_operations_on_rows_are_right(size, compiled, monkeypatch):
    monkeypatch.setattr(rows, "suits", lambda _: compiled)
    x, (gain, bias) = 30 * torch.randn(7, size) + 5, torch.randn(2, size)
    wide = x.double()
    assert_close(rows.layer_norm(x, gain, bias), F.layer_norm(wide, [size]) * gain + bias)
    assert_close(rows.layer_norm(x, gain, None, 0.5), F.rms_norm(wide, [size], eps=0.5) * gain)
    x[:3, 1:-2] = wide[:3, 1:-2] = -torch.inf
    assert_close(rows.log_sum_exp(x), wide.logsumexp(1, keepdim=True), 1e-6)
    top, columns = rows.top_k(x, min(size, 4))
    assert torch.equal(top.sort(descending=True).values, x.topk(min(size, 4)).values)
    assert torch.equal(x.gather(1, columns), top)
    assert all(len(set(each)) == len(each) for each in columns.tolist())
    powers = (x - x.amax(1, keepdim=True)).double().exp2()
    assert torch.equal(rows.shifted_exp2_(x), wide.amax(1, keepdim=True).float())
    torch.testing.assert_close(x.double(), powers, atol=1e-37, rtol=5e-7)


@pytest.mark.parametrize(("size", "depth", "count"), [(1, 1, 1), (9, 5, 9), (1003, 47, 6)])
def test_the_top_products_are_those_of_the_whole_matrix(size, depth, count):
    shapes = (30, size), (size,), (30, depth), (size, depth)
    x, factors, left, right = ((3 * torch.randn(each)).exp() for each in shapes)
    factors[1::7] = 0
    whole = x.double() * factors * (left.double() @ right.double().T)
    top, columns = rows.TopProducts(right)(x, factors, left, count)
    assert torch.equal(columns.sort().values, whole.topk(count).indices.sort().values)
    torch.testing.assert_close(top, whole.gather(1, columns).float(), atol=0, rtol=1e-5)


def test_our_own_model_finds_the_same_with_torch_alone(monkeypatch):
    def run():
        model, lines = (
            lasyn.load("multi30k-de-en"),
            ["Ein Mann liest.", "Zwei Hunde rennen im Park."],
        )
        calls = {}, {"nbest": 5, "latent_score": "joint"}, {"tag_pattern": "EX _*", "beam": 3}
        results = (each for options in calls for each in model.translate(lines, **options))
        return [each for result in results for each in result.hypotheses]

    found = run()
    monkeypatch.setattr(library, "_library", lambda: None)
    plain = run()
    assert [(each.text, each.tags) for each in found] == [(x.text, x.tags) for x in plain]
    assert [each.score for each in found] == pytest.approx([x.score for x in plain], abs=1e-4)


def test_training_and_other_types_are_left_to_torch():
    x = torch.ones(2)
    assert not any(map(library.suits, (x.double(), x.bfloat16(), x.clone().requires_grad_())))
    with torch.autocast("cpu"):
        assert not library.suits(x)
