"""The studies in scripts/images keep runs and rows by their settings, not by their labels."""

import runpy
import shutil
from pathlib import Path

Study = runpy.run_path(str(Path(__file__).parents[2] / "scripts/images/study.py"))["Study"]


def test_a_changed_setting_or_data_set_gets_a_new_run(synthetic, tmp_path):
    data, tiny = synthetic / "seasons/test", {"size": 16, "steps": 1, "width": 4}
    fewer = shutil.copytree(data, tmp_path / "fewer", ignore=shutil.ignore_patterns("000.png"))
    study = Study(synthetic, tmp_path / "runs")
    first, again = (study.train("cdgan", data, "cpu", **tiny) for _ in range(2))
    others = (
        study.train("cdgan", data, "cpu", **tiny, lr=0.1),
        study.train("cdgan", fewer, "cpu", **tiny),
    )
    assert first == again and len({first, *others}) == 3


def test_a_row_is_measured_again_when_its_model_changes(tmp_path):
    study, model = Study(tmp_path, tmp_path), tmp_path / "model"
    figures = []
    for content, figure in (("a", 1), ("a", 2), ("b", 3)):
        model.write_text(content)
        figures.append(study.row({"system": "one label"}, model, dict, {"x": figure})["x"])
    assert figures == [1, 1, 3]
