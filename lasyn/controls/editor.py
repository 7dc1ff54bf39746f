"""The controls that keep the meaning: translate freely, search near that, and check the result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from lasyn.controls.changes import Attempt, by_rules, near
from lasyn.controls.glossary import Glossary
from lasyn.controls.named import NamedControl, find_control, named_controls
from lasyn.controls.request import Request, Sentence
from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.languages.schema import Language
from lasyn.models.interface import Model, Reading
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions
from lasyn.search.automata.pattern import wanted_pattern
from lasyn.search.words.beam import guided_search
from lasyn.search.words.guides import Phrase, contains
from lasyn.text.lexicon import Lexicon
from lasyn.text.lines import clean

# The wider beam is tried where the first finds nothing that passes the check.
RULE_BEAMS, TERM_BEAMS = (4, 16), (6, 24)


class Task(NamedTuple):
    """A sentence and its share of its line's request."""

    sentence: Sentence
    request: Request


class Outcome(NamedTuple):
    """What became of one line's request. If it failed, `changed` is empty."""

    status: str  # met, already or failed
    changed: list[Reading | None]  # None for a sentence that needed no change
    warning: str | None = None


class Editor:
    """Applies named controls, terms and careful patterns with one model."""

    def __init__(self, model: Model) -> None:
        self.model, self.language = model, model.language
        self.languages = model.source_lang, model.target_lang
        self._glossary = lru_cache(4)(lambda path, _: Glossary(path, self.languages))

    @cached_property
    def controls(self) -> list[NamedControl]:
        return list(named_controls(self.language, self.model.tagset))

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.language, self.model.lexicon)

    @cached_property
    def source_forms(self) -> Forms:
        return Forms(Language.shipped(self.languages[0]), Lexicon())

    def request(self, options: SearchOptions) -> Request:
        """A line's request, without its glossary terms. Raises if the model cannot take it."""
        self.glossary(options)
        pattern = options.tag_pattern, options.forbid_tags, self.model.tagset
        required, banned, prefix = (
            [self.phrase(text) for text in map(clean, texts) if text]
            for texts in (options.require, options.ban, [options.prefix or ""])
        )
        request = Request(
            self.forms,
            [find_control(self.controls, *each) for each in options.named.items()],
            wanted_pattern(*pattern) if options.patterned else None,
            *(required, banned, prefix[0] if prefix else None),
            inflect=options.inflect,
            weight=1 + options.tag_fidelity,
        )
        for phrase in (*required, *prefix):
            for ban in (each for each in banned if contains(each, phrase.words, request.is_banned)):
                raise InputError(f"{phrase.text!r} is asked for, but {ban.text!r} is banned")
        return request

    def glossary(self, options: SearchOptions) -> Glossary | None:
        if not options.glossary:
            return None
        if isinstance(options.glossary, tuple):
            return self._glossary(options.glossary, None)
        path = Path(options.glossary)
        return self._glossary(path, path.is_file() and path.stat().st_mtime_ns)

    def phrase(self, text: str) -> Phrase:
        boundaries, pieces = self.model.boundaries, self.model.vocabulary.encode(text)
        spans = boundaries.spans(pieces)
        return Phrase(text, boundaries.words(pieces), [tuple(pieces[span]) for span in spans])

    def edit(
        self,
        lines: Sequence[tuple[Sequence[Sentence], SearchOptions]],
        cache: EncoderCache | None = None,
    ) -> list[Outcome]:
        """An outcome for each line. Lines may differ only in the options marked `per_line`."""
        flat = [each for sentences, _ in lines for each in sentences]
        tagged = iter(self.model.for_editing([x.source for x in flat], [x.free for x in flat]))
        shared = [
            self._share([each._replace(free=next(tagged)) for each in sentences], options, cache)
            for sentences, options in lines
        ]
        todo = [
            task for tasks in shared for task in tasks if task.request.unmet(task.sentence.free)
        ]
        searched = self.search(todo, lines[0][1], cache) if todo else []
        scored = (each and self.scored(each, lines[0][1]) for each in searched)
        found = dict(zip(map(id, todo), scored, strict=True))
        outcomes = []
        for tasks in shared:
            changed = [found.get(id(task), task.sentence.free) for task in tasks]
            if None in changed:
                outcomes.append(Outcome("failed", [], self._excuse(tasks, changed.index(None))))
                continue
            own = [
                new if id(task) in found else None for task, new in zip(tasks, changed, strict=True)
            ]
            outcomes.append(Outcome("met" if any(own) else "already", own))
        return outcomes

    def search(
        self, tasks: Sequence[Task], options: SearchOptions, cache: EncoderCache | None
    ) -> list[Reading | None]:
        """For each task, a translation that passes every check. The named controls come first."""
        going = {at: t.sentence for at, t in enumerate(tasks) if not self._unwritable(t.request)}

        def apply(changes: dict[int, Attempt | None], beams: Sequence[int]) -> None:
            found = self.run(list(changes.values()), options, cache, beams)
            for at, reading in zip(changes, found, strict=True):
                sentence = going.pop(at)
                going.update({at: sentence._replace(free=reading)} if reading else {})

        asked = {(each.step, each.name) for task in tasks for each in task.request.controls}
        for _, name in sorted(asked):
            changes = {
                at: by_rules(self.model, tasks[at].request, control, each)
                for at, each in going.items()
                for control in tasks[at].request.controls
                if control.name == name and not control.holds(each.free.words, each.free.tags)
            }
            apply(changes, RULE_BEAMS)
        left = {at: each for at, each in going.items() if tasks[at].request.unmet(each.free)}
        apply({at: near(self.model, tasks[at].request, s) for at, s in left.items()}, TERM_BEAMS)
        return [going[at].free if at in going else None for at in range(len(tasks))]

    def run(
        self,
        changes: Sequence[Attempt | None],
        options: SearchOptions,
        cache: EncoderCache | None,
        beams: Sequence[int],
    ) -> list[Reading | None]:
        """The best translation that passes each change's check."""
        results: list[Reading | None] = [None] * len(changes)
        most = self.model.backbone.max_target
        for beam in dict.fromkeys(max(each, options.beam) for each in beams):
            todo = {at: each for at, each in enumerate(changes) if each and not results[at]}
            jobs = [
                replace(job, longest=min(job.longest, options.longest(job.source, most)))
                for job, _ in todo.values()
            ]
            for at, found in zip(todo, guided_search(self.model, jobs, beam, cache), strict=True):
                results[at] = next(filter(None, map(todo[at].check, found)), None)
        return results

    def attempt(self, control: NamedControl, sentence: Sentence) -> Attempt | None:
        return by_rules(self.model, Request(self.forms, [control]), control, sentence)

    def scored(self, found: Reading, options: SearchOptions) -> Reading:
        return found.normalised(options.lenpen, self.model.specials)

    def _share(
        self, sentences: Sequence[Sentence], options: SearchOptions, cache: EncoderCache | None
    ) -> list[Task]:
        """Give the prefix to the first sentence, and each term to the sentence that it fits."""
        whole, glossary = self.request(options), self.glossary(options)
        tasks = []
        for at, sentence in enumerate(sentences):
            forms = self.source_forms if options.inflect else None
            entries = glossary.find(sentence.text, forms) if glossary else []
            own = replace(
                whole,
                required=[self.phrase(each.target) for each in entries],
                replaced=[each.source for each in entries],
                prefix=None if at else whole.prefix,
            )
            tasks.append(Task(sentence, own))
        for phrase in whole.required:
            alone = Request(self.forms, required=[phrase], inflect=whole.inflect)
            fits = [float(not alone.unmet(each.free)) for each in sentences]
            if len(sentences) > 1 and not any(fits):
                tried = [Task(each, alone) for each in sentences]
                fits = [
                    found.score - sum(each.free.step_scores) if found else -float("inf")
                    for each, found in zip(
                        sentences, self.search(tried, options, cache), strict=True
                    )
                ]
            if fits:
                tasks[fits.index(max(fits))].request.required.append(phrase)
        return tasks

    def _unwritable(self, request: Request) -> list[str]:
        phrases, unknown = (
            filter(None, (*request.required, request.prefix)),
            self.model.specials.unk,
        )
        return [
            p.text for p in phrases if not p.pieces or any(unknown in word for word in p.pieces)
        ]

    def _excuse(self, tasks: list[Task], at: int) -> str:
        sentence, request = tasks[at]
        if terms := self._unwritable(request):
            return f"the model cannot write {terms[0]!r}; this is its free translation"
        place = f" in sentence {at + 1}" * (len(tasks) > 1)
        wanted = " and ".join(request.unmet(sentence.free))
        return f"could not meet {wanted}{place} and keep the meaning; this is the free translation"
