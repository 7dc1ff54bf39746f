"""Our search behind the interface that fairseq-generate and fairseq-interactive expect."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.token_generation_constraints import unpack_constraints
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lasyn.errors import InputError, flag_name, over_limit
from lasyn.fairseq_ext.generation.editing import Editing
from lasyn.fairseq_ext.generation.flags import (
    CAREFUL,
    SAMPLING_FLAGS,
    checked_flags,
    search_options,
)
from lasyn.fairseq_ext.models.plain import named_weights
from lasyn.fairseq_ext.models.transformer import LasynModel
from lasyn.fairseq_ext.training.gold import gold_tags
from lasyn.models.backbone import Finished
from lasyn.models.latent.rescoring import rescore
from lasyn.models.latent.transformer import lasyn_network
from lasyn.options import Sampling
from lasyn.search.automata.templates import parse_templates, read_templates
from lasyn.search.pieces.sampling import sample as draw
from lasyn.search.pieces.steering import Steering
from lasyn.text.subwords import EOS, PAD

logger = logging.getLogger("lasyn")


def _cut_targets(sample: dict[str, Any], rows: Tensor) -> dict[str, Tensor]:
    """The references and their tags, with only the end marker left in `rows`."""
    target = sample["target"].masked_fill(rows[:, None], PAD)
    target[rows, 0] = EOS
    width = int(target.ne(PAD).sum(1).max())
    return {"target": target[:, :width], "tags": sample["tags"][:, :width]}


class Generator:
    """What `--task lasyn` gives fairseq in place of its `SequenceGenerator`."""

    eos = EOS

    def __init__(self, task: Any, models: Sequence[LasynModel], args: Any, steered: bool) -> None:
        """`steered` is false for --eval-bleu, whose weights change between calls."""
        flags = checked_flags(args)
        cfg = self.cfg = task.cfg
        self.models, self.subwords, self.stored_tags = models, task.subwords, task.data.tags
        self.steered, self.score_reference = steered, flags["score_reference"]
        self.options = search_options(flags, cfg)
        self.constraints = flags["constraints"] and str(flags["constraints"])
        self.sampling = None
        if flags["sampling"]:
            self.sampling = Sampling(*(flags[n] for n in SAMPLING_FLAGS))
        self._check_combination(flags["prefix_size"] > 0)
        self._read_weights()
        self.templates: list[str] | None = None
        if cfg.tag_templates:
            self.templates = list(read_templates(cfg.tag_templates, self.steering.tagset))
        if steered:  # the commands print only the first --nbest of what we return
            counts = [len(parse_templates(t, self.steering.tagset)) for t in self.templates or []]
            args.nbest = (cfg.variants or 1) * max([1, *counts]) * self.options.nbest

    def _check_combination(self, prefixed: bool) -> None:
        cfg, careful = self.cfg, self.options.careful
        controls = {
            **{flag_name(name): getattr(cfg, name) for name in CAREFUL},
            "--keep-meaning": careful,
            "--tag-pattern": cfg.tag_pattern is not None,
            "--forbid-tags": cfg.forbid_tags,
            "--variants": cfg.variants is not None,
        }
        modes = {
            "--sampling": self.sampling,
            "--diverse-beam-groups": self.options.diverse_beam_groups > 0,
            "--diversity-rate": self.options.diversity_rate > 0,
            "--constraints": self.constraints,
            "--prefix-size": prefixed and (careful or self.constraints),
            "an ensemble": len(self.models) > 1 and careful,
            "--score-reference": self.score_reference,
            "--tag-templates": cfg.tag_templates,
            "--latent-score gold": self.options.latent_score == "gold" and not self.score_reference,
        }
        used = [name for name, value in modes.items() if value]
        used += [name for name, value in controls.items() if value][:1]
        if len(used) > 1:
            raise InputError(f"{used[0]} does not work with {used[1]}")

    def _read_weights(self) -> None:
        networks = [lasyn_network(named_weights(model), model.config) for model in self.models]
        self.steering = Steering(networks, self.options, self.subwords.decode)
        self.editing = None
        if self.options.careful:
            languages = self.cfg.source_lang, self.cfg.target_lang
            self.editing = Editing(networks[0], self.subwords, languages, self.options)

    @torch.no_grad()
    def generate(
        self,
        models: Any,
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
        **_: Any,
    ) -> list[list[dict[str, Any]]]:
        source = sample["net_input"]["src_tokens"]
        if not self.steered:
            self._read_weights()
        # fairseq-interactive gives no ids, so the task sends line numbers after the constraints.
        ids = torch.arange(len(source)) if constraints is None else constraints[:, -1]
        lines = sample.get("id", ids).tolist()
        source, too_long = self._blank_too_long(source, sample, lines)
        if too_long.any() and sample.get("target") is not None:
            sample = {**sample, **_cut_targets(sample, too_long)}
        if self.score_reference:
            results = self._score(source, sample)
        elif self.sampling:
            networks = self.steering.networks
            results = draw(networks, source, self.options, self.sampling, prefix_tokens)
        elif self.options.latent_score == "gold":
            rows = zip(self._gold(sample).tolist(), sample["target"].ne(PAD).sum(1), strict=True)
            results = self.steering.gold(source, [t[: n - 1] for t, n in rows], prefix_tokens)
        elif self.constraints:
            if constraints is None:
                raise InputError("--constraints needs fairseq-interactive, with phrases after tabs")
            phrases = [[each.tolist() for each in unpack_constraints(row)] for row in constraints]
            results = self.steering.include(source, phrases, self.constraints == "ordered")
        elif self.templates is not None:
            if max(lines) >= len(self.templates):
                count = len(self.templates)
                raise InputError(f"{self.cfg.tag_templates} has {count} lines but the input more")
            templates = [parse_templates(self.templates[n], self.steering.tagset) for n in lines]
            results = self.steering.follow(source, templates, prefix_tokens)
        elif self.editing:
            results = self.editing.search(source, lines)
        else:
            results = self.steering.search(source, prefix_tokens)
        blanks = (source.ne(PAD).sum(1) == 1).tolist()
        for line, found, blank, skipped in zip(lines, results, blanks, too_long, strict=True):
            if skipped:
                found[:] = [Finished([EOS], [0], [-math.inf], -math.inf)]
            elif not found:
                if not blank:
                    logger.warning("sentence %d: nothing fits within the length limit", line)
                score = 0.0 if blank else -math.inf
                found.append(Finished([EOS], [0], [score], score))
        return [[self._as_fairseq(each) for each in found] for found in results]

    def _blank_too_long(
        self, source: Tensor, sample: dict[str, Any], lines: list[int]
    ) -> tuple[Tensor, Tensor]:
        """Warn of each line over a model's length limit, and empty it. Gives their mask too."""
        sizes = source.ne(PAD).sum(1)
        limits = torch.full_like(sizes, min(m.config.max_source_positions for m in self.models))
        if sample.get("target") is not None and (
            self.score_reference or self.options.latent_score == "gold"
        ):
            most = min(model.config.max_target_positions for model in self.models)
            lengths = sample["target"].ne(PAD).sum(1)
            sizes, limits = (
                sizes.where(lengths <= most, lengths),
                limits.where(lengths <= most, most),
            )
        too_long = sizes > limits
        for row in too_long.nonzero()[:, 0].tolist():
            logger.warning("sentence %d: %s", lines[row], over_limit(sizes[row], limits[row]))
        source = source.masked_fill(too_long[:, None] & (source != EOS), PAD)
        rows = [row[row != PAD] for row in source] if too_long.any() else None
        return pad_sequence(rows, True, PAD) if rows else source, too_long

    def _gold(self, sample: dict[str, Any]) -> Tensor:
        config = self.models[0].config
        if "tags" not in sample or not self.stored_tags or config.variant == "unsupervised":
            raise InputError(
                "--latent-score gold needs fairseq-generate, tagged data and a model with tags"
            )
        return gold_tags(sample["tags"], self.stored_tags, config)

    def _score(self, source: Tensor, sample: dict[str, Any]) -> list[list[Finished]]:
        if sample.get("target") is None:
            raise InputError("--score-reference needs fairseq-generate and a reference")
        target, mode = sample["target"], self.options.latent_score
        gold = self._gold(sample) if mode == "gold" else None
        return [[f] for f in rescore(self.steering.networks, source, target, self.options, gold)[0]]

    def _as_fairseq(self, found: Finished) -> dict[str, Any]:
        names = self.steering.tagset.names
        pairs = zip(found.pieces[:-1], found.tags, strict=False)
        return {
            "tokens": torch.tensor(found.pieces),
            "score": torch.tensor(found.score),
            "positional_scores": torch.tensor(found.step_scores),
            "attention": None,
            "alignment": [(self.subwords.pieces[piece], names[tag]) for piece, tag in pairs],
        }
