"""`lasyn prepare`: checks raw parallel text, and writes a folder of it or adds a split to one."""

import logging
import re
from contextlib import closing

from joblib import cpu_count
from tqdm import tqdm

from lasyn.data.corpus import Corpus
from lasyn.data.encoding import CHUNK_ROWS, Encoder, encode_rows
from lasyn.data.tagging import Tagger
from lasyn.errors import InputError, flag_name
from lasyn.files import staged
from lasyn.settings import PrepareOptions
from lasyn.storage.prepared import PREPARED, SUBWORDS, Prepared, file_names
from lasyn.text.subwords import Subwords
from lasyn.text.tagset import CONTINUE, END

logger = logging.getLogger("lasyn")


def prepare(options: PrepareOptions) -> Prepared:
    """Write the folder `options.out`, and return what its manifest says.

    Without `train`, the splits are added to those that the folder has.
    """
    _check(options)
    out, languages = options.out, [options.source_lang, options.target_lang]
    suffixes = [*languages, options.tags_from] if options.tags_from else languages
    prefixes = {"train": options.train, "valid": options.valid, "test": options.test}
    corpora = {split: Corpus(path, suffixes) for split, path in prefixes.items() if path}
    given = options.spm_model
    subwords = Subwords(given.read_bytes(), options.lowercase, given) if given else None
    in_place = bool(given and (out / SUBWORDS).exists() and given.samefile(out / SUBWORDS))
    names = file_names(languages, corpora, not options.no_tags) + [SUBWORDS] * (not in_place)

    with staged(out, PREPARED, names, options.overwrite) as scratch:
        earlier = _folder_to_extend(options, set(corpora), subwords)
        tagger = Tagger(options.tagger, options.tagset) if options.tagger else None
        if not subwords:
            lines = (line for row in corpora["train"] if row[0] and row[1] for line in row[:2])
            subwords = Subwords.learn(lines, options.vocab_size, options.lowercase)
        if earlier:
            data = earlier.model_copy(update={"folder": scratch})
        else:
            tags = [] if options.no_tags else [END, CONTINUE]
            data = Prepared(
                folder=scratch,
                source_lang=options.source_lang,
                target_lang=options.target_lang,
                lowercase=options.lowercase,
                tags=tags,
                splits={},
            )
            data.users_subwords = in_place and SUBWORDS not in PREPARED.owned(out)
            if not in_place:
                (scratch / SUBWORDS).write_bytes(subwords.model)

        # Imported only now, so that bad input is refused without waiting seconds for fairseq.
        from lasyn.fairseq_ext.split_writer import SplitWriter

        writer = SplitWriter(data, subwords, options.max_length, earlier)
        for split, corpus in corpora.items():
            workers = min(options.workers or cpu_count(), -(-len(corpus) // CHUNK_ROWS))
            with closing(encode_rows(corpus, Encoder(subwords, tagger), workers)) as pairs:
                writer.write(split, tqdm(pairs, split, len(corpus), unit=" pairs", mininterval=1))
        writer.finish()
    return data.model_copy(update={"folder": out})


def _folder_to_extend(
    options: PrepareOptions, splits: set[str], subwords: Subwords | None
) -> Prepared | None:
    """The finished folder at `options.out`, if this run adds `splits` to it."""
    out = options.out
    if not PREPARED.listed(out):
        has_train = any(name.startswith("train.") for name in PREPARED.unfinished(out))
        if has_train and not (options.train or options.overwrite):
            raise InputError(f"{out}: an earlier run was killed; prepare it again with --train")
        return None
    earlier = Prepared.open(out)
    others = " and ".join(split for split in earlier.splits if split not in splits)
    if not others:
        return None
    if options.train:
        logger.warning("%s: the earlier run's %s will be removed", out, others)
        return None
    same = {
        "--source-lang": earlier.source_lang == options.source_lang,
        "--target-lang": earlier.target_lang == options.target_lang,
        "--spm-model": subwords and earlier.subwords().model == subwords.model,
        "--lowercase": earlier.lowercase == options.lowercase,
        "--no-tags": bool(earlier.tags) != options.no_tags,
    }
    differing = next((flag for flag, equal in same.items() if not equal), None)
    if differing and not options.overwrite:
        raise InputError(
            f"{out}: cannot add a split, because {differing} differs from the earlier run's; "
            f"--overwrite would remove its {others}"
        )
    return None if differing else earlier


def _check(options: PrepareOptions) -> None:
    if sum(map(bool, (options.tagger, options.tags_from, options.no_tags))) != 1:
        raise InputError("give exactly one of --tagger, --tags-from and --no-tags")
    if not (options.train or (options.spm_model and (options.valid or options.test))):
        raise InputError("give --train, or --spm-model with --valid or --test")
    if options.source_lang == options.target_lang:
        raise InputError("--source-lang and --target-lang must differ")
    for language in (options.source_lang, options.target_lang):
        # fairseq reads the language pair back from file names, split at . and -
        if not re.fullmatch(r"\w+", language) or language == "tags":
            raise InputError(f"language {language}: use letters, digits and _, and not 'tags'")
    for name in ("vocab_size", "max_length", "workers"):
        if getattr(options, name) is not None and getattr(options, name) < 1:
            raise InputError(f"{flag_name(name)} must be at least 1")
