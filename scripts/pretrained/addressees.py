"""--addressees several and --instructions, in German and French, by blind labels."""

import random
import re

from labelled import Results, score
from trial import NAMES, Trial, shipped

from lasyn.text.lines import read_lines

SPOKEN, INSTRUCTIONS = 20, 10  # for each language; the second also for each value
# An English instruction of three words or more.
INSTRUCTION = re.compile(
    r"(Please )?(?i:add|choose|click|confirm|create|delete|enter|select|set|use|upload|save) \S+ \S"
)
COMMANDS = {"de": re.compile(r"en Sie\b"), "fr": re.compile(r"ez\b")}


def outputs(trial: Trial) -> Results:
    found, folder = {}, trial.data.parent / "controls/interface"
    for language, name in NAMES.items():
        model, pick = shipped(language), random.Random(1).sample
        spoken = [x for x in trial.lines(language, "tatoeba", "en") if re.search(r"\b[Yy]ou\b", x)]
        found[f"addressees=several, informal, {name}"] = model.translate(
            pick(spoken, SPOKEN), addressees="several", formality="informal"
        )
        sides = ("en", {"de": "formal.de", "fr": "fr"}[language])
        pairs = dict(zip(*(read_lines(folder / f"{trial.split}.{x}") for x in sides), strict=True))
        for value in ("infinitive", "imperative"):
            wrong = [
                source
                for source, draft in pairs.items()
                if INSTRUCTION.match(source)
                and bool(COMMANDS[language].search(draft)) == (value == "infinitive")
            ]
            sources = pick(wrong, INSTRUCTIONS)
            found[f"instructions={value}, {name}"] = model.revise(
                [pairs[each] for each in sources], sources, instructions=value
            )
    return found


if __name__ == "__main__":
    trial = Trial(__doc__)
    score(trial, "addressees", lambda: outputs(trial))
