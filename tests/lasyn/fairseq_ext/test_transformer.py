import pytest
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

import lasyn
from lasyn.fairseq_ext.training.gold import gold_tags
from lasyn.models.latent.body import add_dropped
from lasyn.models.latent.loss import NO_TAG
from lasyn.text.subwords import EOS, PAD


def build(data, arch, flags=""):
    arguments = [str(data), "--task", "lasyn", "--arch", arch, *flags.split()]
    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    cfg = convert_namespace_to_omegaconf(args)
    return tasks.setup_task(cfg.task).build_model(cfg.model)


@pytest.mark.parametrize(
    ("size", "layers", "dim", "hidden"),
    [
        ("tiny", 4, 128, 256),
        ("iwslt", 6, 512, 1024),
        ("wmt", 6, 512, 2048),
        ("wmt_big", 6, 1024, 4096),
    ],
)
def test_parameter_counts(data, size, layers, dim, hidden):
    with torch.device("meta"):
        plain = build(data, f"lasyn_{size}_baseline")
    model = build(data, f"lasyn_{size}")
    attention, feed_forward = 4 * dim * (dim + 1), 2 * dim * hidden + dim + hidden
    body = layers * (3 * attention + 2 * feed_forward + 10 * dim) + 150 * dim
    assert sum(p.numel() for p in plain.parameters()) == body
    assert sum(p.numel() for p in model.parameters()) == body + len(model.config.tags) * (
        2 * dim + 1
    )


@pytest.mark.parametrize("length", [9, 70])
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--encoder-normalize-before --decoder-normalize-before --activation-fn gelu",
        "--encoder-learned-pos --decoder-learned-pos --layernorm-embedding --no-scale-embedding",
    ],
)
def test_our_body_equals_fairseqs(data, flags, length):
    model = build(data, "lasyn_tiny", flags + " --encoder-embed-dim 16 --dropout 0").double()
    source, previous = torch.randint(4, 150, (2, 3, length))
    source[1, :4] = previous[2, 5:] = PAD
    previous[:, 0] = EOS
    real = previous != PAD
    ours = model(source, prev_output_tokens=previous, states_only=True)[real]
    theirs = model(source, None, previous, features_only=True)[0][real]
    # fairseq takes its attention softmax in fp32.
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)
    weight, mix = model.encoder.layers[0].fc1.weight, torch.randn_like(ours)
    gradients = [torch.autograd.grad((each * mix).sum(), weight)[0] for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_dropout_drops_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = add_dropped(None, torch.ones(501, 499), 0.3)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.007)
    torch.manual_seed(0)
    torch.testing.assert_close(
        add_dropped(torch.tensor(2.0), torch.ones(501, 499), 0.3), dropped + 2
    )


def test_the_papers_variant_repeats_a_words_tag_on_its_pieces(data):
    model = build(data, "lasyn_tiny", "--latent-variant paper")
    assert "<cont>" not in model.config.tags
    assert not hasattr(model.decoder.latent, "table")
    stored = torch.tensor([[2, 1, 1, 3, 0, NO_TAG]])
    found = gold_tags(stored, ["</s>", "<cont>", "NN", "DT"], model.config)[0].tolist()
    assert [model.config.tags[tag] for tag in found[:5]] == ["NN", "NN", "NN", "DT", "</s>"]
    assert found[5] == NO_TAG
    with pytest.raises(lasyn.InputError, match="another tag set: unknown tag NOUN.*NN"):
        gold_tags(stored, ["</s>", "<cont>", "NOUN", "DT"], model.config)


@pytest.mark.parametrize(
    "flags",
    [
        "--encoder-layerdrop 0.1",
        "--cross-self-attention",
        "--activation-fn tanh",
        "--latent-classes 0",
    ],
)
def test_options_that_cannot_work_are_named(data, flags):
    with pytest.raises(lasyn.InputError, match=flags.split()[0]):
        build(data, "lasyn_tiny", flags)
