"""The tensor check and the patch step, through specs."""
import shutil

import numpy as np
import pytest

from support import ROOT, one, select
from tensors import fields

REFERENCE = np.linspace(-1, 2, 32, dtype="f4")


def tiled(rows):
    return rows.astype("f2").reshape(3, 4, 8).transpose(1, 0, 2).tobytes()


def test_only_right_answers_are_summarised(assay):
    good = np.tile(REFERENCE, (3, 1)).astype("f2").astype("f8")
    outputs = {"good": good, "skewed": good + [[0], [0], [0.5]], "nan": good * [[1], [np.nan], [1]]}
    np.save(assay.folder / "reference.npy", REFERENCE)
    for name, rows in outputs.items():
        assay.write(f"{name}.bin", tiled(rows))
    assay.write("short.bin", tiled(good)[:-2])
    done = assay.run("""
        params: {least: 0.999, batch: 3}
        matrix: {kernel: [good, skewed, nan, short]}
        run: cp {kernel}.bin {dir.trial}/out.bin
        checks:
          - tensor:
              actual: {file: "{dir.trial}/out.bin", dtype: f16, shape: [4, "{batch}", 8], transpose: [1, 0, 2],
                       reshape: ["{batch}", -1]}
              expected: reference.npy
              min_cosine: "{least}"
        metrics: {cosine: {better: higher}}
        """, status=1)
    trials = {trial["case"]: trial for trial in done.trials}
    assert [trials[name]["status"] for name in outputs] == ["pass", "wrong", "wrong"]
    for name in ("good", "skewed"):
        wanted = fields(outputs[name].astype("f2").astype("f8"), REFERENCE.astype("f8"))
        assert {field: trials[name]["fields"][field] for field in wanted} == pytest.approx(wanted, abs=1e-12)
    assert "row 2 has cosine" in trials["skewed"]["reason"]
    assert trials["nan"]["fields"]["finite"] is False and "cosine" not in trials["nan"]["fields"]
    assert trials["short"]["status"] != "pass" and "needs 192 bytes" in trials["short"]["reason"]
    assert [summary["case"] for summary in done.summaries if summary["n"]] == ["good"]


def test_an_old_output_never_passes(assay):
    for name in ("out.npy", "reference.npy"):
        np.save(assay.folder / name, REFERENCE)
    checks = [{"tensor": {"actual": "out.npy", "expected": "reference.npy"}}]
    assert "out.npy" in assay.run({"run": "true", "checks": checks}, status=1).trials[0]["reason"]
    assert assay.run({"run": "cp reference.npy out.npy", "checks": checks}).trials[0]["fields"]["max_error"] == 0


@pytest.mark.parametrize("settings, words", [
    ({"min_cosin": 0.9}, "min_cosine"), ({"min_cosine": 99}, "from -1 to 1"),
    ({"actual": {"file": "a", "dtype": "f17"}}, "f17"), ({"actual": {"dtype": "f16"}}, "file"),
    ({"expected": {"file": "e", "shape": [2, 3], "transpose": [0, 0]}}, "each axis"),
])
def test_bad_settings_are_refused_before_any_trial(assay, settings, words):
    assert words in assay.refusal({"run": "true", "checks": [{"tensor": {"actual": "a", "expected": "e", **settings}}]})


def test_patch_overwrites_only_its_own_bytes(assay):
    assay.write("input.bin", b"0123456789")
    for name in ("abc", "xy", "pqr"):
        assay.write(name, name.encode())
    done = assay.run("""
        matrix: {piece: [abc, xy, pqr]}
        before: {patch: input.bin, with: "{piece}", at: 2, size: "{1 + 2}"}
        run: cp input.bin seen-{piece}
        """, status=1)
    assert {path.name: path.read_text() for path in assay.folder.glob("seen-*")} == {
        "seen-abc": "01abc56789", "seen-pqr": "01pqr56789"}
    refused = one(done.trials, case="xy")
    assert refused["status"] == "error" and "2" in refused["reason"] and "3" in refused["reason"]


@pytest.mark.parametrize("step", [{"patch": "input.bin", "with": "piece", "at": 8}, {"patch": "gone", "with": "piece"},
                                  {"patch": "input.bin", "with": "gone"}])
def test_a_patch_that_cannot_be_made_changes_nothing(assay, step):
    target = assay.write("input.bin", b"0123456789")
    assay.write("piece", b"abc")
    assert assay.run({"before": {**step, "size": 3}, "run": "true"}, status=1).trials[0]["status"] == "error"
    assert target.read_bytes() == b"0123456789" and not (assay.folder / "gone").exists()


def test_the_kernel_example_catches_the_wrong_version(assay):
    shutil.copytree(ROOT / "examples/kernel", assay.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*-runs"))
    done = assay.run((assay.folder / "assay.yaml").read_text(), "--rounds", 1, status=1)
    assert one(done.trials, variant="plain")["status"] == "pass"
    wrong = one(done.trials, variant="unrolled")
    assert wrong["status"] == "wrong" and "rtol" in wrong["reason"] and wrong["fields"]["cosine"] > 0.9999
    assert not select(done.comparisons, verdict="better")


def test_a_cosine_of_single_elements_is_refused(assay):
    np.save(assay.folder / "a.npy", np.array([[1.0], [2.0]]))
    np.save(assay.folder / "b.npy", np.array([[100.0], [0.01]]))
    assert "only signs" in assay("verify", "a.npy", "b.npy", "--min-cosine", 0.999, status=(1, 2)).stderr
