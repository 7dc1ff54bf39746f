import pytest
import torch
import torch.nn.functional as F

from lasyn.errors import InputError
from lasyn.models import int8
from lasyn.models.linear import make_linear

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def fresh():
    int8.best_kernel.cache_clear()
    yield
    int8.best_kernel.cache_clear()


@pytest.mark.parametrize("kernel", int8.KERNELS)
def test_each_kernel_is_near_fp32_and_keeps_rows_apart(kernel):
    if not (levels := int8.weight_levels(kernel)):
        pytest.skip("this torch lacks the kernel")
    torch.manual_seed(0)
    weight, bias = torch.randn(40, 96), torch.randn(40)
    x = torch.randn(2, 3, 96) * torch.tensor([0, 1, 1000])[:, None]
    linear, exact = int8.Int8Linear(weight, bias, kernel, levels), F.linear(x, weight, bias)
    assert ((linear(x) - exact).norm(dim=2) <= 0.03 * exact.norm(dim=2)).all()
    assert torch.equal(linear(x)[1, 1], linear(x[1, 1:2])[0])


def test_a_torch_without_the_operations_falls_back_and_then_refuses(monkeypatch):
    monkeypatch.setattr("lasyn.models.linear.beats_torch", lambda _: False)
    monkeypatch.delattr(torch, "_make_per_channel_quantized_tensor", raising=False)
    assert int8.best_kernel()[0] is int8.onednn
    int8.best_kernel.cache_clear()
    monkeypatch.setattr(torch.ops, "onednn", object())
    with pytest.raises(InputError, match="int8 needs 8-bit products.*use fp32"):
        make_linear(torch.ones(4, 4), None, "int8", CPU)
