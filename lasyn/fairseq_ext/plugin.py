"""Importing this registers LaSyn with fairseq."""

from lasyn.fairseq_ext import patches, task  # noqa: F401
from lasyn.fairseq_ext.models import architectures  # noqa: F401
from lasyn.fairseq_ext.training import optimizers  # noqa: F401
