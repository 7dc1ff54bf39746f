import numpy as np
import pytest

from transmetrics.intervals import Estimate, bootstrap
from transmetrics.tables import markdown_table, replace_table


def test_the_interval_of_a_mean_matches_the_normal_formula():
    values = np.random.default_rng(0).normal(5, 2, 400)
    estimate, margin = bootstrap(values), 1.96 * values.std() / 20
    assert estimate.value == values.mean()
    assert estimate.low == pytest.approx(values.mean() - margin, abs=0.02)
    assert estimate.high == pytest.approx(values.mean() + margin, abs=0.02)
    assert estimate == bootstrap(values)


def test_rows_are_resampled_whole():
    rows = [(n, 2 * n) for n in range(1, 20)]
    assert bootstrap(rows, lambda r: r[:, 0].sum() / r[:, 1].sum()) == Estimate(0.5, 0.5, 0.5)
    with pytest.raises(ValueError, match="at least one"):
        bootstrap([])


def test_tables_format_cells_and_keep_names_as_text():
    rows = [{"name": "a|<b>\n[c](d)", "hit": Estimate(0.5, 0.25, 1)}, {"name": "e", "n": 1200}]
    assert markdown_table(rows, {"hit": ".0%", "n": ","}).splitlines() == [
        "| name | hit | n |",
        "| --- | --- | --- |",
        r"| a\|\<b> [c]\(d) | 50% [25%, 100%] |  |",
        "| e |  | 1,200 |",
    ]


def test_a_table_replaces_its_section_only(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("a\n<!-- t -->\nold\n<!-- /t -->\nb\n")
    replace_table(page, "t", "new")
    assert page.read_text() == "a\n<!-- t -->\nnew\n<!-- /t -->\nb\n"
    with pytest.raises(ValueError, match="no <!-- u -->"):
        replace_table(page, "u", "new")
