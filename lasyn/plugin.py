"""Importing this registers LaSyn with fairseq."""

import lasyn.compat
import lasyn.model.architectures
import lasyn.training.optimizers
import lasyn.training.task  # noqa: F401
