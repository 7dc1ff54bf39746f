import pytest
import torch
import torch.nn.functional as F

from lasyn.latent.products import LARGE, linear


@pytest.mark.parametrize("with_bias", [False, True])
def test_large_products_equal_torchs_also_from_views(with_bias, monkeypatch):
    monkeypatch.setattr("lasyn.latent.products.ONEDNN", torch.backends.mkldnn.is_available())
    x, weight = torch.randn(9, 40, 256)[..., ::2], torch.randn(128, 300).T
    bias = torch.randn(300) if with_bias else None
    assert x.numel() * len(weight) >= LARGE
    with torch.no_grad():
        torch.testing.assert_close(
            linear(x, weight, bias), F.linear(x, weight, bias), atol=1e-4, rtol=0
        )
    assert linear(x, weight.requires_grad_(), bias).requires_grad
