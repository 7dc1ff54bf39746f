import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lasyn.models.latent import reference
from lasyn.models.latent.head import Head
from lasyn.models.latent.loss import NO_TAG, Objective, em_loss

seeds = st.integers(0, 10_000)
# At 40, logits lie thousands of nats apart and fp64 products underflow.
scales = st.sampled_from([0.1, 1.0, 8.0, 40.0])
anchors = st.sampled_from([0, 0.5, 1])
shares = st.tuples(*[st.sampled_from([0, 0.3])] * 3)


def problem(seed, scale, tied, rows=7, pieces=11, tags=4, dtype=torch.float64):
    torch.manual_seed(seed)
    shapes = [(rows, 5), (pieces, 5), (tags, 5), (tags, 5), (tags,)]
    sizes = [scale, min(scale, 8), scale, 1, 1]
    leaves = [
        (torch.randn(s) * k).to(dtype).requires_grad_() for s, k in zip(shapes, sizes, strict=True)
    ]
    table = (torch.randn(tags, pieces) * 5).to(dtype).log_softmax(0) if tied else None
    gold = torch.randint(tags, (rows,))
    gold[::3] = NO_TAG
    return leaves, table, torch.randint(pieces, (rows,)), gold


def agree(fast, slow, leaves, tolerance=1e-10):
    pairs = [(fast, slow)]
    pairs += zip(torch.autograd.grad(fast, leaves), torch.autograd.grad(slow, leaves), strict=True)
    for ours, theirs in pairs:
        assert (ours - theirs).abs().max() <= tolerance * max(1, theirs.abs().max())


def fast_loss(leaves, table, words, gold, objective, frozen=None, anchor=0):
    frozen = None if frozen is None else frozen[None]
    head = Head(*leaves[1:], table, anchor)
    return em_loss(head, leaves[0][None], words, gold, objective, frozen).total


@given(seeds, scales, st.booleans(), st.booleans(), shares, anchors)
def test_loss_and_gradients_equal_the_reference(seed, scale, tied, is_frozen, weights, anchor):
    leaves, table, words, gold = problem(seed, scale, tied)
    frozen = torch.rand(7, 4, dtype=torch.float64).softmax(1) if is_frozen else None
    objective, joint = Objective(*weights), reference.log_joint(*leaves, table, anchor)
    slow = reference.em_loss(joint, words, gold, objective, table, frozen)
    agree(fast_loss(leaves, table, words, gold, objective, frozen, anchor), slow, leaves)


def test_extreme_inputs_do_reach_the_log_space_path():
    leaves, table, *_ = problem(0, 40.0, True)
    assert len(Head(*leaves[1:], table).normalise(leaves[0]).unsafe)


@pytest.mark.parametrize(
    ("scale", "dtype", "tolerance"), [(1, torch.float64, 1e-10), (6, torch.float32, 2e-4)]
)
def test_rows_in_several_chunks(scale, dtype, tolerance):
    leaves, table, words, gold = problem(1, scale, True, 600, 5000, 3, dtype)
    objective = Objective(0.1, 0.5)
    slow = reference.em_loss(reference.log_joint(*leaves, table), words, gold, objective, table)
    agree(fast_loss(leaves, table, words, gold, objective), slow, leaves, tolerance)


@given(seeds, st.booleans())
def test_one_em_step_has_the_marginal_likelihoods_gradient(seed, tied):
    leaves, table, words, gold = problem(seed, 1.0, tied)
    marginal = -reference.log_joint(*leaves, table)[torch.arange(7), :, words].logsumexp(1).sum()
    ours = torch.autograd.grad(fast_loss(leaves, table, words, gold, Objective()), leaves)
    torch.testing.assert_close(ours, torch.autograd.grad(marginal, leaves), rtol=0, atol=1e-10)


@given(seeds, scales, st.booleans(), anchors)
def test_marginal_equals_the_reference(seed, scale, tied, anchor):
    leaves, table, *_ = problem(seed, scale, tied)
    fast = Head(*leaves[1:], table, anchor).log_marginal(leaves[0])
    slow, mix = reference.log_joint(*leaves, table, anchor).logsumexp(1), torch.randn(7, 11)
    torch.testing.assert_close(fast, slow, rtol=1e-12, atol=1e-10)
    agree((fast * mix).sum(), (slow * mix).sum(), leaves)


def two_passes(leaves, table, words, gold, anchor=0, bfloat16=False):
    words, gold = words.chunk(2)[0], gold.chunk(2)[0]
    objective = Objective(0.1, 0.5, 0.3, consistency_weight=1.5)
    one, two = reference.log_joint(*leaves, table, anchor).chunk(2)
    slow = sum(reference.em_loss(joint, words, gold, objective, table) for joint in (one, two))
    slow = (slow + 1.5 * ((one.exp() - two.exp()) * (one - two)).sum()) / 2
    head = Head(*leaves[1:], table, anchor, bfloat16)
    return em_loss(head, leaves[0].unflatten(0, (2, -1)), words, gold, objective).total, slow


@given(seeds, scales, st.booleans(), anchors)
def test_consistency_is_the_symmetric_kl_of_the_joint(seed, scale, tied, anchor):
    inputs = problem(seed, scale, tied, rows=8)
    agree(*two_passes(*inputs, anchor), inputs[0], 1e-9)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 0.03)])
@pytest.mark.parametrize("anchor", [0, 1])
def test_two_passes_in_several_chunks_and_in_bfloat16(dtype, tolerance, anchor):
    inputs = problem(1, 1.0, True, 600, 5000, 3, dtype)
    agree(*two_passes(*inputs, anchor, bfloat16=dtype == torch.float32), inputs[0], tolerance)


def test_a_plain_transformers_head_gives_smoothed_cross_entropy():
    (h, output, *_), _, words, _ = problem(0, 1.0, False)
    head = Head.from_weights({"decoder.output_projection.weight": output})
    fast = em_loss(head, h[None], words, torch.full_like(words, NO_TAG), Objective(0.1)).total
    slow = torch.nn.functional.cross_entropy(
        h @ output.T, words, label_smoothing=0.1, reduction="sum"
    )
    agree(fast, slow, [h, output])


def test_backward_keeps_nothing_as_large_as_rows_by_pieces():
    leaves, table, words, gold = problem(0, 1.0, True, rows=300, pieces=200)
    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda x: sizes.append(x.numel()) or x, lambda x: x
    ):
        fast_loss(leaves, table, words, gold, Objective(0.1, 0.5))
    assert max(sizes) <= 300 * 5
