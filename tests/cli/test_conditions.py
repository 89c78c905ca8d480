"""Holding the machine still, disturbing it, and evidence."""
import csv
import os

import pytest

from support import is_alive, one, printed, select

CPU = min(os.sched_getaffinity(0))


def test_cpus(assay):
    run = assay.run({"run": "grep Cpus_allowed_list /proc/self/status", "cpus": CPU})
    assert printed(run, run.trials[0]).split()[1] == str(CPU) == run.trials[0]["cpus"]


def test_a_memory_limit_says_how_it_was_enforced(assay):
    run = assay.run("{run: tail /dev/zero, memory: 64MiB, timeout: 60s}", status=1)
    assert run.trials[0]["status"] == "out-of-memory"
    assert "memory limit was enforced by" in " ".join(run.stdout.split())


@pytest.mark.parametrize("cold", ["data", "links"])
def test_cold_drops_the_file_before_each_trial_or_says_that_it_could_not(assay, cold):
    data = assay.write("data", os.urandom(1 << 20))
    (assay.folder / "links").mkdir()
    (assay.folder / "links/blob").symlink_to(data)
    run = assay.run({"shell": "fincore -bn -o RES data; cat data > /dev/null", "cold": cold, "rounds": 2})
    stayed = any("could not drop" in warning for warning in run.warnings)
    assert [int(printed(run, trial)) > 0 for trial in run.trials] == [stayed, stayed]
    assert "absent" in assay.run("{run: 'true', cold: absent}", status=1).trials[0]["reason"]


def test_noise_lives_exactly_as_long_as_the_trial(assay):
    assay.run("""
        noise: {shell: 'echo $$ > noise.pid; exec sleep 100', settle: 10ms}
        before: rm -f noise.pid
        shell: until [ -s noise.pid ]; do sleep 0.01; done; kill -0 $(cat noise.pid)
        after: {shell: '! kill -0 $(cat noise.pid)'}
        rounds: 2
        """)
    assert not is_alive((assay.folder / "noise.pid").read_text())


@pytest.mark.parametrize("code, status", [(0, "pass"), (1, "error")])
def test_noise_that_ends_early_is_never_passed_over(assay, code, status):
    run = assay.run({"noise": {"shell": f"echo $$ > pid; exit {code}", "settle": 0},
                     "shell": "until [ -s pid ] && ! kill -0 $(cat pid); do sleep 0.01; done; sleep 0.5"}, status=code)
    assert run.trials[0]["status"] == status
    assert code or any("ended before the trial" in warning for warning in run.warnings)


def test_a_burner_makes_a_program_worse_and_the_cause_is_named(assay):
    run = assay.run({
        "shell": "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done", "cpus": CPU, "rounds": {"max_time": "100s"},
        "variants": {"quiet": {}, "disturbed": {"noise": [{"cpu": CPU, "settle": "5ms"}] * 4 + [{"memory": "8MiB"}]}}})
    comparison = one(run.comparisons, metric="wall")
    assert comparison["verdict"] == "worse" and "queue_wait" in comparison["causes"]
    assert "of its time for a CPU" in " ".join(run.stdout.split())


def test_counters_that_the_machine_lacks_are_absent_with_a_warning(assay):
    run = assay.run("{run: 'true', metrics: {wall: {}, instructions: {}}}")
    count = run.trials[0]["fields"].get("instructions")
    assert count > 0 if count is not None else any("instructions is not measured" in text for text in run.warnings)


EVIDENCE = r"""
    params: {verbose: false}
    variants: {a: {params: {lanes: 10}}, b: {params: {lanes: 2}}}
    shell: |
      echo t=1
      if {verbose}; then echo lanes {lanes} lanes 9 lanes 9 $EXTRA; echo 64 '->' 0; echo 8 '->' {lanes}; fi
    extract: [{pairs: [t]}]
    checks: [{lacks: lanes}]
    rounds: 2
    evidence:
      params: {verbose: true}
      env: {EXTRA: direct}
      facts:
        direct: {has: direct}
        mentions: {count: lanes}
        widths: {set: 'lanes (\d+)'}
        choices: {map: '(?<size>\d+) -> (?<id>\d+)', key: "{size}", value: "{id == 0 and 'tree' or id}"}
        stale: {has: never printed}
    """


def test_evidence(assay):
    run = assay.run(EVIDENCE)
    assert [trial["kind"] for trial in run.trials] == ["timed"] * 4 + ["evidence"] * 2
    assert one(run.evidence, variant="a")["facts"] == {
        "direct": True, "mentions": 3, "widths": [9, 10], "choices": {"8": 10, "64": "tree"}, "stale": False}
    assert one(run.comparisons, metric="wall")["changed"] == ["widths", "choices"]
    assert [warning for warning in run.warnings if "stale" in warning]
    assert len(list(csv.DictReader((run.folder / "evidence.csv").open()))) == 2


def test_two_values_for_one_key_are_wrong(assay):
    run = assay.run(EVIDENCE.replace("echo 8", "echo 64"), status=1)
    assert all("two values for '64'" in trial["reason"] for trial in select(run.trials, kind="evidence"))


def test_the_command_line_beats_the_evidence(assay):
    run = assay.run(EVIDENCE, "--env", "EXTRA=other")
    assert one(run.evidence, variant="a")["facts"]["direct"] is False


def test_a_trials_counters_are_no_cause_of_a_hooks_metric(assay):
    hog = "dd if=/dev/zero of=/dev/null count=1 bs={size}M"
    run = assay.run({"variants": {"a": {"params": {"size": 1}}, "b": {"params": {"size": 128}}}, "rounds": 12,
                     "run": hog,
                     "before": {"name": "step", "run": hog}, "metrics": {"step_cpu": {}, "cpu": {"judge": True}}})
    assert {c["metric"]: (c["verdict"], bool(c["causes"])) for c in run.comparisons} == {
        "step_cpu": ("worse", False), "cpu": ("worse", True)}
