"""The controls of agreement that one model offers."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

from lasyn.controls.agreement.cues import Align
from lasyn.controls.agreement.demands import Setting
from lasyn.controls.agreement.gender import GenderControl
from lasyn.controls.agreement.grammar import Grammar
from lasyn.controls.agreement.terms import TermControl
from lasyn.controls.demand import Demand
from lasyn.controls.glossary import Glossary, Term
from lasyn.languages.forms import Forms
from lasyn.models.interface import Model


class Agreement:
    """It offers nothing unless the model has a parser, and its language a dictionary of nouns."""

    def __init__(self, model: Model, source_forms: Forms, align: Align) -> None:
        self.model, self.source_forms = model, source_forms
        grammar, cues = Grammar.of(model.language), source_forms.language.agreement.cues
        self.setting = (
            Setting(grammar, model.parser, cues, align) if grammar and model.parser else None
        )
        # Demands are batched by their identity.
        self.term = lru_cache(1 << 12)(self._term)

    @cached_property
    def controls(self) -> list[GenderControl]:
        return [
            GenderControl(name, value, table, self.setting, table.people)
            for name, table in self.model.language.controls.items()
            for value in table.values
            if table.people and self.setting
        ]

    def _term(self, term: Term, glossary: Glossary) -> TermControl | None:
        """None for a term that only a search can place."""
        if not (self.setting and self.setting.cues):
            return None
        find = partial(glossary.occurrences, forms=self.source_forms)
        control = TermControl(term, find, self.setting)
        return control if control.parts else None


def divided(demands: Sequence[Demand]) -> list[Demand]:
    """With each person left to the narrowest control of gender that speaks for them."""
    genders = [each for each in demands if isinstance(each, GenderControl)]
    return [x.beside(genders) if isinstance(x, GenderControl) else x for x in demands]
