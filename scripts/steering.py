"""Measure the three controls on a Multi30k split, and write the tables and plot of the docs."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tyro
from matplotlib.figure import Figure
from tyro.conf import Positional

import lasyn
from lasyn.data.tagging import Tagger
from lasyn.search.options import SearchOptions
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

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
# method -> fairseq-generate's flags, once for each setting
RIVALS = {
    "n-best list": ["--task lasyn"],
    "sampling": [f"--task lasyn --sampling --temperature {t}" for t in (0.4, 0.5, 0.6, 0.7)],
    "diverse beam search": [
        f"--task translation --diverse-beam-groups 5 --diverse-beam-strength {s}"
        for s in (0.1, 0.3, 0.6)
    ],
}
Row = dict[str, Any]


@dataclass
class Steering:
    work: Positional[Path]
    """A recipe's folder, with data, model and model.pt. Outputs go to its subfolder steering."""
    tagger: str = "en_core_web_sm"
    split: str = "test"
    """Only the test split's figures are written to the docs."""
    parts: tuple[str, ...] = ("templates", "patterns", "variants")

    def __post_init__(self) -> None:
        self.out, self.raw = self.work / "steering" / self.split, self.work / "data/raw"
        self.out.mkdir(parents=True, exist_ok=True)
        self.translator = lasyn.load(self.work / "model")

    def run(self) -> None:
        for part in self.parts:
            rows = list(getattr(self, part)())
            formats = {
                name: ".1%" if "followed" in name or "obeyed" in name else ".2f"
                for row in rows
                for name in row
            }
            table = markdown_table(rows, formats | {"distinct-1": ".3f"})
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
        paths = {
            ("variants", str(d)): self.translate(f"variants{d}", variants=5, diversity=d)
            for d in (0.1, SearchOptions.diversity)
        }
        for method, settings in RIVALS.items():
            for flags in settings:
                setting = flags.split()[-1] if len(settings) > 1 else ""
                paths[method, setting] = self.generate(method + setting, flags, 5)
        paths["variants", "10 outputs"] = self.translate("variants10", variants=10)
        paths["n-best list", "10 outputs"] = self.generate("n-best 10", "--task lasyn", 10)
        columns = ("BLEU", "mean BLEU", "pairwise BLEU", "distinct tag sequences", "distinct-1")
        for (method, setting), path in paths.items():
            report = self.evaluate(path)
            yield {"method": method, "setting": setting, **{name: report[name] for name in columns}}

    def translate(self, name: str, **controls: Any) -> Path:
        sources = list(read_lines(self.raw / f"{self.split}.de"))
        lines = (
            {"source": each.source, "hypotheses": [vars(h) for h in each.hypotheses]}
            for each in self.translator.translate(sources, **controls)
        )
        path = self.out / f"{name}.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
        return path

    def generate(self, name: str, flags: str, outputs: int) -> Path:
        flags += f" --user-dir lasyn --beam {outputs} --nbest {outputs} --gen-subset {self.split}"
        flags += " --max-tokens 3000 --num-workers 0 --max-len-a 2 --max-len-b 30"
        path = self.out / f"{name}.txt"
        with path.open("wb") as file:
            command = ["fairseq-generate", self.work / "data", "--path", self.work / "model.pt"]
            subprocess.run([*map(str, command), *flags.split()], stdout=file, check=True)
        return path

    def evaluate(self, path: Path, **asked: Any) -> Row:
        reference = self.raw / f"{self.split}.en"
        return lasyn.evaluate(
            path, reference=reference, lowercase=True, tagger=self.tagger, **asked
        )


def plot(rows: Sequence[Row], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for method, marker in zip(("variants", *RIVALS), "*so^", strict=True):
        points = [r for r in rows if r["method"] == method and "outputs" not in r["setting"]]
        x, y = ([point[name] for point in points] for name in ("pairwise BLEU", "mean BLEU"))
        axes.plot(x, y, marker=marker, markersize=14 if marker == "*" else 6, label=method)
    axes.set(
        xlabel="pairwise BLEU (lower is more diverse)",
        ylabel="mean BLEU of five outputs",
        title="Multi30k De→En, test 2016",
    )
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    tyro.cli(Steering, description=__doc__).run()
