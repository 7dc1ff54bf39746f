"""Measure the three controls on a Multi30k split, and write the tables and plot of the docs."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any, cast

import torch
import tyro
from steering_tradeoff import Counts, count, overlap_gap, plot, quality_and_overlap
from tyro.conf import Positional

import lasyn
from lasyn.data.tagging import Tagger
from lasyn.models.backbone import Finished
from lasyn.models.batches import by_length, padded
from lasyn.models.latent.model import LatentModel
from lasyn.options import Sampling, SearchOptions
from lasyn.search.pieces.sampling import sample
from lasyn.search.pieces.steering import Steering as Search
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table
from transmetrics.text import distinct

DOCS = Path(__file__).parents[1] / "docs"
# what is asked for -> (pattern, forbidden tags)
PATTERNS = {
    'opens with "there"': ("EX _*", ""),
    "opens without an article": ("[NN NNS JJ CD] _*", ""),
    "present progressive": ("_* [VBZ VBP] VBG _*", ""),
    "simple present": ("[^VBG]* [VBZ VBP] [^VBG]*", ""),
    "a participle with a preposition": ("_* VBN IN _*", ""),
    "a relative clause": ("_* [WP WDT] [VBZ VBP] _*", ""),
    "no -ing form": ("_*", "VBG"),
    "no finite verb": ("_*", "VBZ VBP VBD"),
    # Captions hardly ever have these two, and they show the limits.
    "opens with a preposition": ("IN _*", ""),
    "past tense": ("_* VBD _*", ""),
}
OUTPUTS = 5
TEMPERATURES, STRENGTHS = (0.5, 0.58, 0.66), (0.07, 0.11, 0.15)
Row = dict[str, Any]
Outputs = list[list[str]]  # for each sentence


@dataclass
class Steering:
    work: Positional[Path]
    """A recipe's folder, with data and model. Outputs go to its subfolder steering."""
    model: str | None = None
    """Another model than the folder's own, such as multi30k-de-en."""
    tagger: str = "en_core_web_sm"
    split: str = "test"
    """Only the test split's figures are written to the docs."""
    parts: tuple[str, ...] = ("templates", "patterns", "variants")
    lines: int | None = None
    """For the variants, take only the first ones."""

    def __post_init__(self) -> None:
        self.out, self.raw = self.work / "steering" / self.split, self.work / "data/raw"
        self.out.mkdir(parents=True, exist_ok=True)
        self.translator = lasyn.load(self.model or self.work / "model")
        self.steerable = self.translator._model
        self.sources = list(read_lines(self.raw / f"{self.split}.de"))

    def run(self) -> None:
        for part in self.parts:
            rows = list(getattr(self, part)())
            formats = {
                name: ".1%" if "followed" in name or "obeyed" in name else ".2f"
                for row in rows
                for name in row
            }
            table = markdown_table(
                rows, formats | dict.fromkeys(("distinct-1", "over the first's"), ".3f")
            )
            print(table, flush=True)
            if self.split == "test":
                replace_table(DOCS / "results.md", part, table)
                if part == "variants":
                    plot(rows, DOCS / "img/variants.png")

    def templates(self) -> Iterable[Row]:
        tagged = Tagger(self.tagger)(read_lines(self.raw / f"{self.split}.en"))
        gold = [" ".join(word.tag for word in words) for words in tagged]
        # A reference may hold a tag that the training set lacks; its line then stays free.
        known = {tag.name for tag in self.translator.tags()}
        usable = [line if set(line.split()) <= known else "" for line in gold]
        (self.out / "gold.tags").write_text("".join(f"{line}\n" for line in gold), "utf-8")
        for name, templates in (("free", None), ("gold templates (an oracle)", usable)):
            path = self.translate(name.split()[0], tag_templates=templates)
            report = self.evaluate(path, tag_templates=self.out / "gold.tags")
            followed = report["template tags followed"]
            yield {"decoding": name, "gold tags followed": followed, "BLEU": report["BLEU"]}

    def patterns(self) -> Iterable[Row]:
        free = self.translate("free")
        for number, (name, (pattern, forbidden)) in enumerate(PATTERNS.items()):
            path = self.translate(f"pattern{number}", tag_pattern=pattern, forbid_tags=forbidden)
            judged = f"[^{forbidden}]*" if forbidden else pattern
            report = self.evaluate(path, tag_pattern=judged)
            yield {
                "asked for": name,
                "control": f"forbid `{forbidden}`" if forbidden else f"`{pattern}`",
                "obeyed unasked": self.evaluate(free, tag_pattern=judged)["pattern obeyed"],
                "obeyed": report["pattern obeyed"],
                "BLEU": report["BLEU"],
            }

    def variants(self) -> Iterable[Row]:
        references = list(read_lines(self.raw / f"{self.split}.en"))[: self.lines]
        tag, counts, rows = Tagger(self.tagger), dict[str, list[Counts]](), []
        for method, setting, search in self._methods():
            outputs = self._decode(search) if search else self._variants()
            (self.out / f"{method}{setting}.json").write_text(json.dumps(outputs), "utf-8")
            counts.setdefault(method, []).append(count(outputs, references))
            quality, overlap = quality_and_overlap(counts[method][-1].sum(0))
            single, _ = quality_and_overlap(count([x[:1] for x in outputs], references).sum(0))
            texts = list(dict.fromkeys(text for group in outputs for text in group))
            tagged = (tuple(word.tag for word in words) for words in tag(texts))
            tags = dict(zip(texts, tagged, strict=True))
            rows.append(
                {
                    "method": method,
                    "setting": str(setting),
                    "mean BLEU": quality,
                    "over the first's": quality / single,
                    "pairwise BLEU": overlap,
                    "texts": mean(float(len(set(group))) for group in outputs),
                    "tag sequences": mean(float(len({*map(tags.get, each)})) for each in outputs),
                    "distinct-1": distinct(outputs, 1),
                }
            )
        for rival in ("sampling", "diverse beam search"):
            first = next(row for row in rows if row["method"] == rival)
            first["variants' overlap at equal BLEU"] = overlap_gap(
                counts["variants"][0], counts[rival]
            )
        return rows

    def _methods(self) -> Iterable[tuple[str, object, Callable | None]]:
        """The rivals are the searches that fairseq-generate runs under --task lasyn."""
        networks = [cast(LatentModel, self.steerable).network]
        options = partial(SearchOptions, beam=OUTPUTS, nbest=OUTPUTS)
        yield "variants", SearchOptions.diversity, None
        yield "n-best list", "", Search(networks, options()).search
        for temperature in TEMPERATURES:
            torch.manual_seed(1)
            draw = partial(sample, networks, options=options(), sampling=Sampling(temperature))
            yield "sampling", temperature, draw
        for strength in STRENGTHS:
            groups = options(diverse_beam_groups=OUTPUTS, diverse_beam_strength=strength)
            yield "diverse beam search", strength, Search(networks, groups).search

    def _variants(self) -> Outputs:
        found = self.translator.translate(
            self.sources[: self.lines], variants=OUTPUTS, no_split=True
        )
        return [[each.text for each in result.hypotheses] for result in found]

    @torch.inference_mode()
    def _decode(self, search: Callable[[torch.Tensor], list[list[Finished]]]) -> Outputs:
        model = self.steerable
        ids = [model.vocabulary.encode_source(text) for text in self.sources[: self.lines]]
        found: dict[int, list[Finished]] = {}
        for rows in by_length(dict(enumerate(map(len, ids))), 2000):
            found |= dict(zip(rows, search(padded([ids[r] for r in rows], model)), strict=True))
        return [[model.vocabulary.decode(h.pieces) for h in found[r]] for r in range(len(ids))]

    def translate(self, name: str, **controls: Any) -> Path:
        lines = (
            {"source": each.source, "hypotheses": [vars(h) for h in each.hypotheses]}
            for each in self.translator.translate(self.sources, **controls)
        )
        path = self.out / f"{name}.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
        return path

    def evaluate(self, path: Path, **asked: Any) -> Row:
        reference = self.raw / f"{self.split}.en"
        return lasyn.evaluate(
            path, reference=reference, lowercase=True, tagger=self.tagger, **asked
        )


if __name__ == "__main__":
    tyro.cli(Steering, description=__doc__).run()
