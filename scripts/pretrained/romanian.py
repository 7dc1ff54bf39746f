"""Romanian's formality and tense, by blind labels."""

import random
import re

from labelled import Results, score
from trial import Trial, shipped

EACH = 20  # sentences for each of a control's two values
ADDRESSES = re.compile(r"(?i)\byour?\b|please")
# A statement in the present.
PRESENT = re.compile(
    r"(?!.*(ed\b|\?|'ll|\b(was|were|will|did|had|\w+ould)\b))(I|We|He|She|It|They|Tom|Th\w+|My)\b"
)


def outputs(trial: Trial) -> Results:
    """T5 is formal already, so `formal` gets references."""
    pairs = dict(zip(*(trial.lines("ro", "tatoeba", side) for side in ("en", "ro")), strict=True))
    sources, model = random.Random(1).sample(list(pairs), len(pairs)), shipped("ro")
    spoken = list(filter(ADDRESSES.search, sources))
    stated = [each for each in sources if PRESENT.match(each) and each not in spoken]
    given = spoken[EACH : 2 * EACH]
    references = [pairs[each] for each in given]
    return {
        "formality=informal": model.translate(spoken[:EACH], formality="informal"),
        "formality=formal": model.revise(references, given, formality="formal"),
        "tense=past": model.translate(stated[:EACH], tense="past"),
        "tense=future": model.translate(stated[EACH : 2 * EACH], tense="future"),
    }


if __name__ == "__main__":
    trial = Trial(__doc__)
    score(trial, "romanian", lambda: outputs(trial))
