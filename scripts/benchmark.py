"""Time LaSyn beside fairseq and CTranslate2 on Multi30k, and write the tables of the docs."""

import logging
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from timeit import repeat
from typing import Any, Literal, cast

import ctranslate2_translate
import torch
import tyro
from fairseq import checkpoint_utils, options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.sequence_generator import SequenceGenerator
from fairseq.trainer import Trainer
from timing import Command, Row, Work, compare
from tyro.conf import Positional

import lasyn
from lasyn.models.latent import reference
from lasyn.models.latent.head import Head
from lasyn.models.latent.loss import Objective, em_loss
from lasyn.models.latent.model import LatentModel
from lasyn.models.latent.network import Network
from lasyn.options import PATTERN_BEAM, SearchOptions
from lasyn.search.pieces.steering import Steering
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

HERE = Path(__file__).parent
LASYN = (sys.executable, "-m", "lasyn")
OURS = "--task lasyn --criterion lasyn_em --optimizer lasyn_adam"
STOCK = "--task translation --criterion label_smoothed_cross_entropy --optimizer adam"
PEER_BATCHES = (32, 64, 128, 256)
PARTS = ("search", "command", "patterns", "beams", "training", "head", "scale")


@dataclass
class Benchmark:
    data: Positional[Path]
    """Multi30k De→En from data-prep/multi30k.sh."""
    transformer: Path
    """A stock Transformer of the model's size and vocabulary, as scripts/stock_base.py trains."""
    model: str = "multi30k-de-en"
    parts: tuple[str, ...] = PARTS
    sizes: tuple[str, ...] = ("tiny", "iwslt")
    """For the training step."""
    rounds: int = 5
    device: str = "cpu"
    precision: Literal["fp32", "fp16", "bf16"] = "fp32"
    """Of the training step."""

    def run(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self.scratch = Path(scratch)
            for part in self.parts:
                rows = list(getattr(self, part)())
                filled = [{k: v for k, v in row.items() if v is not None} for row in rows]
                print(table := markdown_table(filled), flush=True)
                if self.device == "cpu":
                    replace_table(HERE.parent / "docs/speed.md", part, table)

    def training(self) -> Iterator[Row]:
        for size in self.sizes:
            flags = (f"{OURS} --arch lasyn_{size}", f"{STOCK} --arch lasyn_{size}_baseline")
            pair = [self._training_steps(each, 4 if size == "tiny" else 1) for each in flags]
            yield compare(f"training steps, {size}", "fairseq's Transformer", pair, self.rounds)

    def _training_steps(self, flags: str, steps: int) -> Work:
        flags += " --label-smoothing 0.1 --max-tokens 2048 --lr 1e-4 --distributed-world-size 1"
        flags += " --cpu" * (self.device == "cpu") + " --fp16" * (self.precision == "fp16")
        args = options.parse_args_and_arch(
            options.get_training_parser(), [str(self.data), *flags.split()]
        )
        cfg = convert_namespace_to_omegaconf(args)
        task = tasks.setup_task(cfg.task)
        trainer = Trainer(
            cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion)
        )
        batches = list(islice(trainer.get_train_iterator(1).next_epoch_itr(), steps))
        if self.precision == "bf16":  # fairseq's own --bf16 is for TPUs
            narrow = torch.autocast(self.device, torch.bfloat16)
            trainer.criterion.forward = narrow(trainer.criterion.forward)

        def work() -> None:
            for batch in batches:
                trainer.train_step([batch])

        work()  # makes the optimiser's state
        return work

    def head(self) -> Iterator[Row]:
        for pieces in (8000, 40000):
            pair = self._heads(pieces, rows=256, tags=50, dim=512)
            yield compare(f"head, V = {pieces:,}", "the N×Z×V form", pair, 2)

    def _heads(self, pieces: int, rows: int, tags: int, dim: int) -> list[Work]:
        shapes = ((rows, dim), (pieces, dim), (tags, dim), (tags, dim), (tags,))
        h, output, vectors, prior, bias = leaves = [
            (torch.randn(s) / 5).to(self.device).requires_grad_() for s in shapes
        ]
        words, gold = (torch.randint(n, (rows,), device=self.device) for n in (pieces, tags))
        objective = Objective(smoothing=0.1, tag_weight=0.5)

        def factored() -> Any:
            loss = em_loss(Head(output, vectors, prior, bias), h[None], words, gold, objective)
            return torch.autograd.grad(loss.total, leaves)

        def dense() -> Any:
            joint = reference.log_joint(h, output, vectors, prior, bias)
            loss = reference.em_loss(joint, words, gold, objective)
            return torch.autograd.grad(loss, leaves)

        return [factored, dense]

    def search(self) -> Iterator[Row]:
        (model,), _, task = checkpoint_utils.load_model_ensemble_and_task(
            [str(self.transformer)], {"data": str(self.data)}
        )
        model.to(self.device).eval()
        task.load_dataset("valid")
        iterator = task.get_batch_iterator(task.dataset("valid"), max_tokens=2000)
        move = partial(utils.apply_to_sample, lambda tensor: tensor.to(self.device))
        batches = [move(batch) for batch in iterator.next_epoch_itr(shuffle=False)][1::3]
        # Both must write exactly as many pieces as the batch's references have on average.
        lengths = [batch["ntokens"] // batch["nsentences"] - 1 for batch in batches]
        network = self._network()

        def stock() -> None:
            for batch, length in zip(batches, lengths, strict=True):
                limits = {"min_len": length, "max_len_b": length}
                SequenceGenerator([model], task.target_dictionary, 5, **limits).generate([], batch)

        def ours(score: Any) -> None:
            for batch, length in zip(batches, lengths, strict=True):
                settings = SearchOptions(
                    latent_score=score, min_len=length, max_len_a=0, max_len_b=length
                )
                Steering([network], settings).search(batch["net_input"]["src_tokens"])

        for score in ("marginal", "joint"):
            pair: list[Work] = [partial(ours, score), stock]
            yield compare(f"beam 5, {score}", "fairseq's generator", pair, self.rounds, False)

    def _network(self) -> Network:
        return cast(LatentModel, lasyn.load(self.model, self.device)._model).network

    def patterns(self) -> Iterator[Row]:
        lines = list(read_lines(self.data / "raw/valid.de"))[:100]
        free = partial(
            lasyn.load(self.model, self.device).translate, lines, beam=PATTERN_BEAM, raw=True
        )
        for pattern in ("EX _*", "_* VBZ VBG _*", "_* VBN IN _*"):
            pair = [partial(free, tag_pattern=pattern), free]
            yield compare(f"under `{pattern}`", "free, at the same beam", pair, self.rounds, False)

    def command(self) -> Iterator[Row]:
        import ctranslate2

        converted, source = self.scratch / "converted", self.data / "raw/test.de"
        converter = ctranslate2.converters.FairseqConverter(str(self.transformer), str(self.data))
        converter.convert(str(converted))
        subwords, threads = self.data / "sentencepiece.model", torch.get_num_threads()
        lines = list(read_lines(source))[:500]
        peer = partial(ctranslate2_translate.load, str(converted), str(subwords), threads)
        valid = list(read_lines(self.data / "raw/valid.de"))[:500]
        batch = min(
            PEER_BATCHES, key=lambda x: min(repeat(partial(peer(x), valid), repeat=2, number=1))
        )
        print(f"CTranslate2 is fastest in batches of {batch}")
        loaded: list[Work] = [
            partial(lasyn.load(self.model).translate, lines),
            partial(peer(batch), lines),
        ]
        yield compare("500 sentences, loaded", "CTranslate2", loaded, self.rounds, memory=False)
        theirs = HERE / "ctranslate2_translate.py", converted, subwords, source, threads, batch
        pair = [
            Command(*LASYN, "translate", self.model, "--input", source),
            Command(sys.executable, *theirs),
        ]
        yield compare("1,000 sentences, whole process", "CTranslate2", pair, self.rounds)

    def beams(self) -> Iterator[Row]:
        lines = list(read_lines(self.data / "raw/valid.de"))[:2]
        translate = partial(lasyn.load(self.model, self.device).translate, lines)
        for name, pattern in (("free", None), ("under `_* VBG _*`", "_* VBG _*")):
            pair = [partial(translate, beam=beam, tag_pattern=pattern) for beam in (1000, 100)]
            yield compare(f"beam 1,000, {name}", "beam 100", pair, self.rounds, memory=False)

    def scale(self) -> Iterator[Row]:
        prepare, translate = [], []
        for times in (10, 1):
            for name in ("train.de", "train.en", "test.de"):
                text = (self.data / "raw" / name).read_bytes()
                (self.scratch / f"{times}{name}").write_bytes(text * times)
            prefix = self.scratch / str(times)
            flags = ["--source-lang", "de", "--target-lang", "en", "--no-tags", "--out", prefix]
            prepare.append(Command(*LASYN, "prepare", "--train", f"{prefix}train", *flags))
            translate.append(
                Command(*LASYN, "translate", self.model, "--input", f"{prefix}test.de")
            )
        yield compare("`prepare`, 290,000 pairs", "29,000 pairs", prepare, 1)
        yield compare("`translate`, 10,000 sentences", "1,000 sentences", translate, 1)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    tyro.cli(Benchmark, description=__doc__).run()
