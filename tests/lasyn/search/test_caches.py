import pytest
import torch
import torch.nn.functional as F

from lasyn.models.caches import KeyCache

HEADS, WIDTH = 2, 8


@pytest.mark.parametrize("path", ["compiled", "sparse", "plain"])
@pytest.mark.parametrize("biased", [True, False])
def test_the_cache_equals_attention_over_copied_keys(path, biased):
    """Hypotheses change parents, a sentence leaves, and the cache outgrows its first size."""
    torch.manual_seed(0)
    cache = KeyCache(torch.zeros(3, 1), 4, 1, HEADS, WIDTH, capacity=2)
    cache.compiled &= path == "compiled"
    cache.sparse = path == "sparse"
    history = torch.zeros(3, 2, HEADS, 0, WIDTH)  # (rows, k|v, heads, positions, width)
    parents = torch.arange(3)[:, None]
    for step in range(1, 25):
        bias = torch.randn(HEADS, step) * biased
        projected = torch.randn(*parents.shape, 3, HEADS, WIDTH)
        cache.advance(parents, bias if biased else None)
        rows = projected.flatten(0, 1)[..., None, :]
        history = torch.cat([history[parents.flatten()], rows[:, 1:]], 3)
        expected = F.scaled_dot_product_attention(rows[:, 0], *history.unbind(1), bias[:, None])
        torch.testing.assert_close(cache.attend(0, projected.flatten(0, 1)), expected[:, :, 0])
        sentences, width = parents.shape
        parents = torch.randint(width, (sentences, 4)) + width * torch.arange(sentences)[:, None]
        parents = parents[[2, 1]] if step == 9 else parents
