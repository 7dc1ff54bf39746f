"""Named sizes. Any size flag given on the command line wins."""

from argparse import Namespace
from functools import partial

from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture

from lasyn.fairseq_ext.models import transformer  # noqa: F401  (registers the models named below)

# layers a side, width, feed-forward width, heads, dropout
SIZES = {
    "tiny": (4, 128, 256, 4, 0.3),
    "iwslt": (6, 512, 1024, 4, 0.3),
    "wmt": (6, 512, 2048, 8, 0.1),
    "wmt_big": (6, 1024, 4096, 16, 0.3),
}


def _set_size(size: str, args: Namespace) -> None:
    layers, dim, hidden, heads, dropout = SIZES[size]
    given = vars(args)
    given.setdefault("encoder_embed_dim", given.get("decoder_embed_dim", dim))
    given.setdefault("encoder_ffn_embed_dim", hidden)
    given.setdefault("dropout", dropout)
    given.setdefault("share_all_embeddings", True)
    for side in ("encoder", "decoder"):
        given.setdefault(f"{side}_layers", layers)
        given.setdefault(f"{side}_attention_heads", heads)
    base_architecture(args)


register_model_architecture("lasyn", "lasyn")(base_architecture)
for _size in SIZES:
    register_model_architecture("lasyn", f"lasyn_{_size}")(partial(_set_size, _size))
    # fairseq's own Transformer at the same size, for baselines and --finetune-from-model.
    register_model_architecture("lasyn_plain", f"lasyn_{_size}_baseline")(partial(_set_size, _size))
