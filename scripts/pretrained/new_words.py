"""Whether the words that a control brings in exist, as hunspell's dictionaries judge them.

It needs the hunspell command, with de_DE and fr_FR. The product uses neither.
"""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator

from trial import NAMES, Row, Trial, shipped

from transmetrics.tables import markdown_table

LINES = {"tatoeba": 1000, "news": 1000}
CONTROLS = "formality=informal formality=formal tense=past tense=future voice=passive"
DICTIONARIES = {"de": "de_DE", "fr": "fr_FR"}
# With its apostrophe, since hunspell cannot judge an elided word alone.
WORD = re.compile(r"[^\W\d]+['’]?")


def rejected(words: Iterable[str], language: str) -> set[str]:
    command = ["hunspell", "-l", "-i", "utf-8", "-d", DICTIONARIES[language]]
    text = "\n".join(each for each in words if not each.endswith("'"))
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    return set(done.stdout.split())


def words_of(text: str) -> Counter[str]:
    return Counter(WORD.findall(text.replace("’", "'")))


def rows(trial: Trial, language: str) -> Iterator[Row]:
    model = shipped(language)
    sources, drafts = (
        [
            line
            for each, count in LINES.items()
            for line in trial.lines(language, each, side)[:count]
        ]
        for side in ("en", language)
    )
    requests = [dict([each.split("=")]) for each in CONTROLS.split()]
    # A line's requests stand together, so that it is parsed once.
    found = model.revise(
        [each for each in drafts for _ in requests],
        [each for each in sources for _ in requests],
        requests=requests * len(drafts),
    )
    for at, name in enumerate(CONTROLS.split()):
        own = [each for each in found[at :: len(requests)] if each.free]
        new: Counter[str] = Counter()
        for each in own:
            assert each.free
            old = words_of(each.free.text.lower())
            new += Counter({x: n for x, n in words_of(each.text).items() if x.lower() not in old})
        wrong = sorted(rejected(new, language))
        yield {
            "language": NAMES[language],
            "control": name,
            "changed lines": len(own),
            "new words": new.total(),
            "rejected": sum(new[each] or 1 for each in wrong),
            "which": ", ".join(wrong),
        }


if __name__ == "__main__":
    trial = Trial(__doc__)
    print(markdown_table([x for language in trial.languages for x in rows(trial, language)], {}))
