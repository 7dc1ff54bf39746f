"""`lasyn graft`: from a base and some text to a model folder."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from tqdm import tqdm

from lasyn.controls.named import check_controls
from lasyn.data.corpus import Corpus
from lasyn.data.tagging import explain
from lasyn.errors import InputError
from lasyn.files import staged
from lasyn.grafting.examples import Examples
from lasyn.grafting.fitting import Accuracy, fit, measure
from lasyn.grafting.labels import Labeller
from lasyn.grafting.pairs import check_pairs
from lasyn.grafting.parsing import can_parse, fit_parser, spacy_parses
from lasyn.grafting.reading import CorpusReader
from lasyn.grafting.shortlist import learn_shortlist
from lasyn.languages.features import check_features
from lasyn.languages.schema import Language
from lasyn.models.bases.registry import describe, load_base
from lasyn.models.linear import checked_device
from lasyn.settings import GraftOptions
from lasyn.storage.graft_folder import (
    GRAFTED,
    LANGUAGE,
    WEIGHTS,
    GraftFields,
    StoredGraft,
    TagUsage,
)
from lasyn.storage.shortlist_file import SHORTLIST, write_shortlist
from lasyn.text.words import Boundaries

FEWEST_SENTENCES = 100
COMMON_WORDS = 12


@dataclass(frozen=True)
class Grafted:
    """What `graft` made."""

    folder: Path
    tags: list[str]
    sentences: int  # that the head was trained on
    held_out: int
    accuracy: dict[str, Accuracy]  # of the head and of a baseline


def graft(options: GraftOptions | str | Path, **settings: Any) -> Grafted:
    """Write the folder `options.out`. In place of options, give the base and the other fields."""
    if not isinstance(options, GraftOptions):
        options = GraftOptions(base=str(options), **settings)
    out, own = Path(options.out), options.language_file and Path(options.language_file)
    if options.epochs < 1:
        raise InputError("--epochs must be at least 1")
    device = checked_device(options.device)
    language = Language.read(own) if own else Language.shipped(options.target_lang)
    check_controls(language)
    check_features(language)
    corpus = _corpus(options)
    files = [WEIGHTS, SHORTLIST, *[LANGUAGE] * bool(own)]
    with staged(out, GRAFTED, files, options.overwrite) as scratch, ExitStack() as stack:
        labeller = Labeller(options.tagger, options.source_lang, options.target_lang, language)
        card = describe(options)
        base = load_base(
            card, None if card.revision else Path(card.name), options.precision, device
        )
        check_pairs(corpus, base)
        pieces, dim = base.model.embeddings.shape
        # Beside the output, since a temporary folder may be in memory.
        sets = [Examples(stack.enter_context(TemporaryFile(dir=scratch)), dim) for _ in range(2)]
        reader = CorpusReader(
            base, labeller, Boundaries(base.vocabulary, pieces, language.words), sets
        )
        with tqdm(desc="reading", total=len(corpus), unit=" sentences", mininterval=1) as bar:
            for done in reader.read(corpus, len(corpus), corpus.paths[0]):
                bar.update(done)
        _check_size(corpus, sum(map(len, sets)) * bool(sets[1]))
        head, names = fit(reader, options.epochs, options.seed)
        result = Grafted(out, names, len(sets[0]), len(sets[1]), measure(head, names, reader))
        training: dict[str, Any] = {
            "tagger": labeller.version,
            "seed": options.seed,
            "epochs": options.epochs,
        }
        training |= {name: asdict(result)[name] for name in ("sentences", "held_out", "accuracy")}
        if shortlist := learn_shortlist(reader.written, base.model.embeddings):
            write_shortlist(scratch, shortlist, pieces)
            training |= {"shortlist": len(shortlist)}
        parser = None
        if can_parse(options.tagger):
            parses = spacy_parses(options.tagger, labeller.texts, language.words)
            parser, training["parser"] = fit_parser(
                parses, language.words, options.epochs, options.seed
            )
        fields = GraftFields(
            source_lang=options.source_lang,
            target_lang=options.target_lang,
            training=training,
            base=card,
            sizes=head.sizes,
            joiners=language.words,
            own_language=bool(own),
            tags=_usage(reader, names),
        )
        StoredGraft(fields, head, labeller.lexicon(), parser).write(scratch, own or None)
    return result


def _corpus(options: GraftOptions) -> Corpus:
    """The pairs, or the sources alone if there is no file of targets."""
    if options.source_lang == options.target_lang:
        raise InputError("--source-lang and --target-lang must differ")
    target = f"{options.train}.{options.target_lang}"
    paired = Path(target).exists() or Path(f"{target}.gz").exists()
    corpus = Corpus(options.train, [options.source_lang, *[options.target_lang] * paired])
    _check_size(corpus, sum(map(all, corpus)))
    return corpus


def _check_size(corpus: Corpus, usable: int) -> None:
    if usable < FEWEST_SENTENCES:
        raise InputError(
            f"{corpus.paths[0]}: too little text: {usable} usable sentences, "
            f"but a head needs at least {FEWEST_SENTENCES}, and several thousand to be good"
        )


def _usage(reader: CorpusReader, names: list[str]) -> dict[str, TagUsage]:
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, counts in reader.word_tags.items():
        for tag, count in counts.items():
            words[tag][word] = count
    total = reader.tag_counts.total()
    return {
        name: TagUsage(
            meaning=explain(name),
            share=round(reader.tag_counts[name] / total, 6),
            words=" ".join(word for word, _ in words[name].most_common(COMMON_WORDS)),
        )
        for name in names
    }
