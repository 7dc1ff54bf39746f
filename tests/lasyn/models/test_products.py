import pytest
import torch
import torch.nn.functional as F

from lasyn.models.products import LARGE, Product, linear


@pytest.fixture
def operands(monkeypatch):
    """Views that are large enough for oneDNN, which is used here on any CPU."""
    monkeypatch.setattr("lasyn.models.products.ONEDNN", torch.backends.mkldnn.is_available())
    monkeypatch.setattr("lasyn.models.products.beats_torch", lambda _: False)
    x, weight = torch.randn(9, 100, 256)[..., ::2], torch.randn(128, 300).T
    assert x.numel() * len(weight) >= LARGE
    return x, weight


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("with_bias", [False, True])
def test_large_products_equal_torchs(operands, with_bias):
    (x, weight), bias = operands, torch.randn(300) if with_bias else None
    with torch.no_grad():
        assert_close(linear(x, weight, bias), F.linear(x, weight, bias))
    assert linear(x, weight.requires_grad_(), bias).requires_grad


@torch.no_grad()
def test_packed_products_equal_torchs(operands):
    x, weight = operands[0].flatten(0, 1), operands[1]
    product, factors = Product(weight), torch.rand(len(x), len(weight))
    assert_close(product(x), x @ weight.T)
    assert_close(product.times(x, factors), x @ weight.T * factors)
