"""The methods. To add one, subclass `Method`, give it a config and presets, and build it here."""

from collections.abc import Sequence

from imagetrans.config import AdaptConfig, CDGANConfig, CycleGANConfig, OSTConfig, Training
from imagetrans.methods.base import Method
from imagetrans.methods.cdgan import CDGAN
from imagetrans.methods.cyclegan import CycleGAN
from imagetrans.methods.ost import OST, OSTAdaptation
from imagetrans.methods.redraw import Redraw, RedrawAdaptation


def build(
    config: Training, domains: Sequence[str], adapt: AdaptConfig | None = None, examples: int = 0
) -> Method:
    if isinstance(config, CDGANConfig):
        return CDGAN(config, domains)
    if isinstance(config, CycleGANConfig):
        return CycleGAN(config, domains)
    assert isinstance(config, OSTConfig)
    if config.network == "redraw":
        return RedrawAdaptation(config, domains) if adapt else Redraw(config, domains)
    return OSTAdaptation(config, domains, adapt, examples) if adapt else OST(config, domains)
