"""Translate a project's English catalogues, and have gettext check every new message."""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

import lasyn
from transmetrics.tables import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a folder with en/LC_MESSAGES/*.po, as Django's")
    parser.add_argument("work", type=Path, help="gets the translations")
    parser.add_argument("--languages", nargs="+", default=["de", "fr"])
    args, rows = parser.parse_args(), []
    for language in args.languages:
        translator, counts = lasyn.load(f"t5-small-en-{language}"), Counter[str]()
        for path in sorted(args.project.rglob("en/LC_MESSAGES/*.po")):
            out = args.work / language / path.relative_to(args.project)
            (report,) = translator.translate_document(path, out)
            # Without --use-fuzzy, msgfmt would pass over all that is marked for review.
            command = ["msgfmt", "-c", "--use-fuzzy", "-o", str(out.with_suffix(".mo")), str(out)]
            passed = not report.error and not subprocess.run(command).returncode
            counts.update(files=1, passed=passed, segments=report.segments)
            counts.update(each.kind for each in report.findings)
            for each in report.findings:
                print(f"{out}:{each.place}: {each.kind}: {each.text}: {each.message}")
        columns = ("files", "passed", "segments", "error", "warning")
        rows.append({"language": language} | {name: counts[name] for name in columns})
    print(markdown_table(rows, {}))


if __name__ == "__main__":
    main()
