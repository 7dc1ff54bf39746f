"""In Python 3.11, all instances of a class share each `cached_property`'s lock.

Work that paused inside one would block the request that is given its turn, and so itself.
"""

import functools
import traceback

import lasyn
from lasyn.supervision import supervised

LINES = [
    "The teacher told the doctors that <b>they</b> were late.",
    "My friend is a pilot, and it shows.",
    "You read the report.",
]
CALLS = [
    {"gender": "feminine", "markup": "html"},
    {"formality": "informal", "voice": "passive"},
    {"glossary": {"report": "Gutachten"}, "ban": ["spät"]},
    {"tag_pattern": "_* ADV _*", "keep_meaning": True},
]


def test_work_never_pauses_inside_a_cached_property():
    model, held, pauses = lasyn.load("t5-small-en-de", precision="int8"), set(), []

    def supervisor(may_pause):
        pauses.append(may_pause)
        for frame, _ in traceback.walk_stack(None) if may_pause else ():
            if frame.f_code is functools.cached_property.__get__.__code__:
                held.add(frame.f_locals["self"].func.__qualname__)

    with supervised(supervisor):
        for options in CALLS:
            model.translate(LINES, **options)
    assert any(pauses) and not held
