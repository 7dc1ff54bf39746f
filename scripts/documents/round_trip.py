"""Pass real files through two stand-ins for a model, and have other libraries read the results.

One returns its input. Copying the file would pass that, so the other writes the prose in capitals:
then the structure must stay, and the capitals show how much of the text was reached.
"""

import argparse
import runpy
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from readers import READERS, contents

from transmetrics.tables import markdown_table

Fake = runpy.run_path(str(Path(__file__).parents[2] / "tests/support/engines.py"))["Fake"]
BOM = "\ufeff".encode()


def as_saved(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    yield "as it is", data
    if not name.endswith(".docx"):
        yield "BOM", BOM + data.removeprefix(BOM)
        yield "CRLF", data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        yield "no last newline", data.rstrip(b"\r\n")


def trial(data: bytes, name: str) -> Counter[str]:
    frame, prose = contents(data, name)
    same, _ = Fake(str, "en", "en" if name.endswith((".html", ".docx")) else "de").convert(
        data, name
    )
    loud, report = Fake().convert(data, name)
    new_frame, new_prose = contents(loud, name)
    errors = any(each.kind == "error" for each in report.findings)
    return Counter(
        {
            "versions": 1,
            "equal": contents(same, name) == (frame, prose),
            "same bytes": same == data,
            "structure kept": (new_frame, new_prose.lower(), errors)
            == (frame, prose.lower(), False),
            "small letters": sum(each.isascii() and each.islower() for each in prose),
            "left": sum(each.isascii() and each.islower() for each in new_prose),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="documents in English, at any depth")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(parser.parse_args().folder.rglob("*")):
        if path.suffix in READERS:
            total = totals[path.suffix.replace(".pot", ".po")]
            total["files"] += 1
            for form, data in as_saved(path.read_bytes(), path.name):
                total.update(found := trial(data, path.name))
                if not (found["equal"] and found["structure kept"]):
                    print(f"differs: {path}, {form}")
    columns = ("files", "versions", "equal", "same bytes", "structure kept")
    rows = [
        {"format": suffix, **{name: total[name] for name in columns}}
        | {"letters reached": 1 - total["left"] / total["small letters"]}
        for suffix, total in totals.items()
    ]
    print(markdown_table(rows, {"letters reached": ".1%"}))


if __name__ == "__main__":
    main()
