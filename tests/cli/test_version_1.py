"""A run folder of format version 1 opens for good. The fixture was killed once and resumed. Never make it anew."""
import shutil

import pytest

from mishaps import places, report
from support import ROOT, one, strict_json


@pytest.fixture
def results(assay):
    """Copies the fixture to `run`, and gives the results.json that was written with it."""
    shutil.copytree(ROOT / "tests/fixtures/run-version-1", assay.folder / "run")
    return strict_json((assay.folder / "run/results.json").read_text())


def like(old, new):
    """new without the members that were added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: like(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(like, old, new))
    return pytest.approx(new, rel=1e-12) if isinstance(new, float) else new


def test_it_opens_whole(assay, results):
    now = report(assay)
    for part in ("name", "complete", "provenance", "trials", "summaries", "evidence"):
        assert results[part] == like(results[part], now[part])
    assert not [text for text in now["warnings"] if "journal" in text or "run.json" in text]
    assert places(now, "superseded") == [("small", "old", 2)]
    assert one(now["trials"], status="failed")["failure"] == "lost"
    assert one(now["summaries"], case="large", keys={"step": "read"}, metric="time")["median"] == 32
    compared = one(now["comparisons"], case="small", keys={"step": "read"}, metric="time")
    assert compared["ratio"] == pytest.approx(12 / 22)


def test_its_logs_are_judged_again(assay, results):
    assay.spec({"extract": [{"regex": r"write (?<w>\d+)"}, {"pairs": ["items"], "from": {"step": "prepare"}}],
                "metrics": {"both": {"expr": "w + items"}}})
    summaries = report(assay, "run", "--spec", "assay.yaml")["summaries"]
    assert one(summaries, case="small", variant="new", metric="both")["median"] == 29


def test_it_is_extended(assay, results):
    assay("resume", "run", "--rounds", 4, "--force", status=1)
    assert places(report(assay)) == places(results) + [("small", "old", 4), ("small", "new", 4), ("large", "old", 4)]
