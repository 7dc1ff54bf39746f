"""The classes of a model's latent variable."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lasyn.errors import InputError, nearest

END = "</s>"  # the end marker's tag
CONTINUE = "<cont>"  # the tag of every piece after a word's first


@dataclass(frozen=True)
class TagSet:
    """Tag names, in the order of their ids."""

    names: tuple[str, ...]

    @classmethod
    def of_variant(cls, variant: str, word_tags: Sequence[str]) -> "TagSet":
        marks = {"tied": (END, CONTINUE), "paper": (END,), "unsupervised": ()}[variant]
        return cls((*marks, *sorted(word_tags)))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def word_tags(self) -> dict[str, int]:
        """The tags that templates and patterns may name."""
        return {name: index for name, index in self.ids.items() if name not in (END, CONTINUE)}

    def matching(self, name: str) -> set[int]:
        """The tags that have all the parts of a name such as VVFIN, VVFIN/Past or _/Past."""
        base, *features = name.split("/")
        parts = {index: tag.split("/") for tag, index in self.word_tags.items()}
        return {
            z for z, own in parts.items() if base in ("_", own[0]) and {*features} <= {*own[1:]}
        }

    def select(self, name: str) -> set[int]:
        """What a name means in a pattern: the tag of that name, or else all that match it."""
        found = set() if name in self.word_tags else self.matching(name)
        return found or {self.word_tag(name)}

    def word_tag(self, name: str) -> int:
        if name not in self.word_tags:
            raise InputError(
                f"unknown tag {name[:40]}; the model's nearest are {nearest(name, self.word_tags)}"
            )
        return self.word_tags[name]


def is_finite(tag: str) -> bool:
    return bool({"1", "2", "3"} & set(tag.split("/")[1:])) or tag in ("VBD", "VBP", "VBZ", "MD")
