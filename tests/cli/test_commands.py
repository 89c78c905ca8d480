"""The command line as a whole: help, usage errors, init, and the run folder."""
import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, strict_json


def commands(assay):
    return re.findall(r"^  (\w+) +\w", assay("--help").stdout, re.M)


def test_every_command_has_help_that_fits_a_terminal(assay):
    assert {"run", "plan", "report", "init"} <= set(commands(assay))
    for name in commands(assay):
        text = assay(name, "--help").stdout
        assert text.startswith(f"Usage: assay {name} ")
        assert text == assay("help", name).stdout
        assert max(map(len, text.partition("Examples:")[0].splitlines()[1:])) <= 80


def test_version(assay):
    assert re.fullmatch(r"assay \d+\.\d+\.\d+\n", assay("--version").stdout)


@pytest.mark.parametrize("words, said", [
    ([], "Usage"),
    (["rnu"], "did you mean 'run'"),
    (["run", "--ronds", "3"], "did you mean --rounds"),
    (["run", "--rounds"], "needs N"),
    (["run", "--rounds", "1", "--rounds", "2"], "given twice"),
    (["run", "--fail-fast=yes"], "takes no value"),
    (["run", "a.yaml", "b.yaml"], "did not expect 'b.yaml'"),
    (["run"], "assay init"),
    (["report"], "needs RUN"),
    (["report", "x", "--format", "pdf"], "json"),
])
def test_bad_usage_exits_2_and_says_what_to_do(assay, words, said):
    done = assay(*words, status=2)
    assert said in done.stderr and not done.stdout


def test_init_writes_a_spec_that_runs_and_overwrites_nothing(assay):
    assay("init")
    assert "general" in assay("run", "--rounds", 1, "--set", "lines=100").stdout
    assay.write("assay.yaml", "mine")
    assert "exists already" in assay("init", status=2).stderr
    assert (assay.folder / "assay.yaml").read_text() == "mine"


def test_default_folder_has_a_latest_link_and_the_result_files(assay):
    assay.spec("run: echo hi", "greeting.yaml")
    assay("run", "greeting.yaml")
    assay("run", "greeting.yaml")
    runs = assay.folder / "assay-runs/greeting"
    assert len(list(runs.iterdir())) == 3
    names = {path.name for path in (runs / "latest").iterdir()}
    assert {"run.json", "results.json", "report.md", "summary.csv", "samples.csv"} <= names
    assert not [name for name in names if name.startswith(".")]


def test_a_run_folder_is_never_overwritten(assay):
    run = assay.run("run: 'true'")
    before = (run.folder / "results.json").read_bytes()
    assay("run", "--out", run.folder, status=2)
    assert (run.folder / "results.json").read_bytes() == before


def test_report_gives_the_same_json_as_the_run_even_after_a_move(assay):
    run = assay.run("{run: 'echo 1.50', rounds: 3, extract: [{regex: '(?<x>.+)'}], metrics: {x: {}}}")
    shutil.move(run.folder, assay.folder / "moved")
    again = strict_json(assay("report", "moved", "--format", "json").stdout)
    assert again == run.results


def test_provenance(assay):
    git = ["git", "-C", assay.folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    program = assay.write("tool", "#!/bin/sh\n", executable=True)
    assay.write("data", "abc")
    run = assay.run("""
        run: ./tool
        seed: 7
        provenance: {files: [data, absent], repos: [.], commands: [echo version 3], env: [KEPT]}
        """, env={"KEPT": "yes", "SECRET": "hunter2"})
    facts = run.provenance
    assert facts["programs"] == {str(program): hashlib.sha256(program.read_bytes()).hexdigest()}
    assert facts["files"] == {"data": hashlib.sha256(b"abc").hexdigest(), "absent": None}
    assert facts["git"]["commit"] == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert facts["repos"]["."] == facts["git"]
    assert (facts["commands"], facts["env"], facts["seed"]) == ({"echo version 3": "version 3"}, {"KEPT": "yes"}, 7)
    assert {"host", "kernel", "started", "ended", "assay_version"} <= set(facts)
    assert any("absent" in warning for warning in run.warnings)
    assert not [path for path in run.folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_the_include_check_catches_an_upward_include(tmp_path):
    (tmp_path / "base").mkdir()
    check = [sys.executable, ROOT / "scripts/check-includes", tmp_path]
    Path(tmp_path / "base/a.c").write_text('#include "base/b.h"\n')
    subprocess.run(check, check=True)
    Path(tmp_path / "base/a.c").write_text('#include "run/run.h"\n')
    assert "base may not include run/run.h" in subprocess.run(check, capture_output=True, text=True).stderr


def test_a_folder_stands_for_its_spec(assay):
    assay.spec("run: echo from the folder", "study/assay.yaml")
    assert "from the folder" in assay("plan", "study").stdout
