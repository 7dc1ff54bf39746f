"""Everything but the weights that is needed to run a model."""

from dataclasses import dataclass, field

from lasyn.text.tagset import TagSet


@dataclass(frozen=True)
class ModelConfig:
    """The sizes and tags of one of our own models, as its folder and checkpoint store them."""

    variant: str  # tied, paper or unsupervised; plain for a Transformer without the head
    tags: list[str]
    dim: int
    encoder_layers: int
    decoder_layers: int
    encoder_heads: int
    decoder_heads: int
    encoder_pre_norm: bool = False
    decoder_pre_norm: bool = False
    activation: str = "relu"
    scale_embeddings: bool = True
    max_source_positions: int = 1024
    max_target_positions: int = 1024
    meanings: dict[str, str] = field(default_factory=dict)

    @property
    def tagset(self) -> TagSet:
        return TagSet(tuple(self.tags))
