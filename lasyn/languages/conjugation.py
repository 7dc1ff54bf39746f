"""Spelling one form of a word from another, by a language file's rules and irregular stems."""

import re
from collections.abc import Sequence

COLUMNS = re.compile(r"<(\d+)>")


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
            by_stem = {row[int(column) - 1]: row for column in columns for row in rows}
            known = f"(?P<front>{fronts}|)(?P<stem>{'|'.join(by_stem)})"
            self.rules.append((re.compile(COLUMNS.sub(known, pattern)), templates, by_stem))

    def __call__(self, word: str) -> list[str]:
        """By the first rule that fits."""
        for pattern, templates, by_stem in self.rules:
            if match := pattern.fullmatch(word):
                for column, stem in enumerate(by_stem[match["stem"]] if by_stem else (), 1):
                    templates = templates.replace(f"<{column}>", match["front"] + stem)
                return match.expand(templates).split()
        return []
