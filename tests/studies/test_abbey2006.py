import pandas as pd
import pytest

from ldgpu.workflows.abbey2006 import reproduce_abbey2006

# Thresholds in mm² for tasks 1 to 5, from an independent NumPy implementation at 6,400 pairs.
REFERENCE = {
    ("object", ""): [0.1572, 0.00633, 0.00354, 0.00664, 0.00163],
    ("rf", ""): [0.3376, 0.0241, 0.0309, 0.0294, 0.00468],
    ("hotelling", "standard"): [0.843, 0.152, 0.424, 0.167, 0.0581],
    ("hotelling", "wiener"): [0.339, 0.0647, 0.176, 0.0717, 0.0484],
}


def test_the_quick_reproduction_agrees_with_an_independent_one(cli, tmp_path):
    outcome = cli("reproduce", "abbey2006", "--quick", "-o", tmp_path)
    assert outcome.status == 0
    table = pd.read_csv(tmp_path / "thresholds.csv", keep_default_na=False)
    assert len(table) == 30
    for (observer, processing), expected in REFERENCE.items():
        rows = table[(table["observer"] == observer) & (table["processing"] == processing)]
        assert rows["task"].tolist() == [1, 2, 3, 4, 5]
        # 200 pairs leave a standard error of about 5%; the exact values are quoted to 3 digits.
        tolerance = 0.15 if processing else 0.005
        assert rows["contrast_mm2"].tolist() == pytest.approx(expected, rel=tolerance)
    assert "Holds: RF data keep 10% to 40%" in outcome.out
    assert "Partly: They keep about 1%" in outcome.out
    assert "Does not hold: How finely" in outcome.out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<td>chosen to agree with the paper</td>") == 2 and "rough run" in page
    assert all((tmp_path / f"figure{number}.pdf").exists() for number in (2, 3, 6, 7, 8))


def test_an_existing_report_is_refused_before_any_work(tmp_path):
    (tmp_path / "figure8.png").touch()
    with pytest.raises(ValueError, match="exists"):
        reproduce_abbey2006(tmp_path, progress=lambda *_: pytest.fail("work began"))
