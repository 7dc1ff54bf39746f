"""Spelling one form of a word from another, by a language file's rules and irregular stems."""

import re
from collections.abc import Sequence

from lasyn.errors import InputError

COLUMNS = re.compile(r"<(\d+)>")


def check_template(pattern: re.Pattern, template: str) -> None:
    """Raise now, and not at the first word that fits, if `template` names a missing group."""
    try:
        pattern.sub(template, "")
    except (re.error, IndexError) as error:
        raise InputError(f"{template}: {error}") from error


class Conjugation:
    """One form's `spell` list. Each rule is a regular expression, and templates for what it gives.

    In the expression, <12> matches a stem in column 1 or 2 of `stems`, after any of `inseparable`.
    In a template, <3> is the same verb's column 3.
    """

    def __init__(
        self, rules: Sequence[Sequence[str]], stems: Sequence[str], inseparable: str
    ) -> None:
        rows, fronts = [row.split() for row in stems], "|".join(inseparable.split())
        self.rules = []
        for pattern, templates in rules:
            columns = "".join(COLUMNS.findall(pattern))
            widest = max(map(int, columns + "".join(COLUMNS.findall(templates))), default=0)
            for row in (row for row in rows if len(row) < widest):
                raise InputError(f"the row {' '.join(row)!r} of forms.stems has no column {widest}")
            if widest and not columns:
                raise InputError(
                    f"{templates} takes a stem's column, but {pattern} matches no stem"
                )
            by_stem = {row[int(column) - 1]: row for column in columns for row in rows}
            known = f"(?P<front>{fronts}|)(?P<stem>{'|'.join(by_stem)})"
            compiled = re.compile(COLUMNS.sub(known, pattern))
            check_template(compiled, templates)
            self.rules.append((compiled, templates, by_stem))

    def __call__(self, word: str) -> list[str]:
        """By the first rule that fits."""
        for pattern, templates, by_stem in self.rules:
            if match := pattern.fullmatch(word):
                for column, stem in enumerate(by_stem[match["stem"]] if by_stem else (), 1):
                    templates = templates.replace(f"<{column}>", match["front"] + stem)
                return match.expand(templates).split()
        return []
