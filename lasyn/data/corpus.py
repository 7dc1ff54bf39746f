"""The raw files of one split, checked against each other before any work starts."""

from collections.abc import Iterator
from pathlib import Path

from lasyn.errors import InputError
from lasyn.text.lines import Length, common_length, read_lines
from lasyn.text.tagset import CONTINUE, END

MAX_TAGS = 2000  # besides the two reserved ones


class Corpus:
    """Rows with a line of each file: the source, then the target and its tags if asked for."""

    def __init__(self, prefix: Path, suffixes: list[str]) -> None:
        self.paths = [_find(prefix, suffix) for suffix in suffixes]
        self._size = common_length(*(Length.of(path, read_lines(path)) for path in self.paths))
        if not any(all(row[:2]) for row in self):
            names = " and ".join(map(str, self.paths[:2]))
            what = "hold no pair of sentences" if self.paths[1:] else "holds no sentence"
            raise InputError(f"{names} {what}")
        if len(self.paths) == 3:
            self._check_tags()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return zip(*map(read_lines, self.paths), strict=False)

    def _check_tags(self) -> None:
        _, text_path, tag_path = self.paths
        seen: set[str] = set()
        for number, (_, target, line) in enumerate(self, 1):
            words, tags = target.split(), line.split()
            if len(words) != len(tags):
                raise InputError(
                    f"{text_path}:{number} has {len(words)} words "
                    f"but {tag_path}:{number} has {len(tags)} tags"
                )
            if END in tags or CONTINUE in tags:
                raise InputError(f"{tag_path}:{number}: the tags {END} and {CONTINUE} are reserved")
            seen.update(tags)
            if len(seen) > MAX_TAGS:
                raise InputError(
                    f"{tag_path}:{number}: over {MAX_TAGS:,} different tags; are they words?"
                )


def _find(prefix: Path, suffix: str) -> Path:
    plain = Path(f"{prefix}.{suffix}")
    for path in (plain, Path(f"{plain}.gz")):
        if path.is_file():
            return path
    raise InputError(f"{plain}: no such file, plain or .gz")
