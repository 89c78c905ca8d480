"""A limit on the whole run, and where its time goes. A budget is a matter of the clock, so the programs sleep, and the
tests hold however much slower than that the machine is."""
import re
import signal

import pytest
from fake_slurm import FakeSlurm
from scripted import noise
from support import one, select, strict_json, wait_until


def suite(assay, ratios, rounds, sleep=0, **more):
    """Each case's `new` prints its ratio times noise of its sigma, and `old` prints 100."""
    for seed, (name, (ratio, sigma)) in enumerate(ratios.items()):
        values = noise(seed, 2000, sigma)
        values[1::2] = 1e4 / values[::2]  # so that chance cannot decide
        assay.write(f"{name}.new", "".join(f"t={value * ratio:.6f}\n" for value in values))
        assay.write(f"{name}.old", "t=100.000000\n" * 2000)
    return {"matrix": {"c": list(ratios)}, "variants": {"old": {}, "new": {}}, "rounds": rounds,
            "shell": f"sleep {sleep}; sed -n {{round}}p {{c}}.{{variant}}", "extract": [{"pairs": ["t"]}],
            "metrics": {"t": {"unit": "ms"}}, **more}


def advised_seconds(run, **where):
    amount, unit = re.search(r"--budget ([\d.]+)([sm])", one(run.comparisons, metric="t", **where)["advice"]).groups()
    return float(amount) * {"s": 1, "m": 60}[unit]


def stops(run):
    return {case["case"]: case["stopped"] for case in run.cases}


@pytest.mark.parametrize("keys", [{}, {"spread": True}, {"jobs": 2}], ids=str)
def test_a_hopeless_case_does_not_keep_the_others_from_their_answers(assay, keys):
    ratios = {"hopeless": (1, 0.5), "slower": (1.3, 0.01), "faster": (0.7, 0.01)}
    run = assay.run(suite(assay, ratios, {"budget": "8s", "min_time": 0}, sleep=0.02, **keys))
    assert stops(run) == {"hopeless": "budget", "slower": "decided", "faster": "decided"}
    assert [c["verdict"] for c in run.comparisons if c["metric"] == "t"] == ["inconclusive", "worse", "better"]
    assert "out of budget (8s for the run)" in run.stdout and advised_seconds(run, case="hopeless") >= 24


def test_the_nearest_answer_gets_the_time_and_a_case_is_torn_down_between_its_turns(assay):
    ratios = {"far1": (1, 0.6), "far2": (1, 0.6), "far3": (1, 0.6), "near": (1.3, 0.01)}
    hooks = {"setup": {"per": "case", "shell": "test ! -e up; echo {c} > up; echo {c} >> turns"},
             "teardown": {"per": "case", "shell": "rm up"}, "before": {"shell": "grep -q {c} up"}}
    run = assay.run(suite(assay, ratios, {"budget": "10s", "min_time": 0}, sleep=0.1, **hooks))
    assert one(run.comparisons, case="near", metric="t")["verdict"] == "worse"
    assert (assay.folder / "turns").read_text().count("near") > 1 and not (assay.folder / "up").exists()
    assert all(trial["status"] == "pass" for trial in run.trials)


def test_what_never_ran_and_an_overrun_are_told_and_leave_the_gate_open(assay):
    spec = suite(assay, {"first": (1, 0.001), "second": (1, 0.001)}, 2, sleep=1.5)
    run = assay.run(spec, "--budget", "2s", "--fail-if-worse", "5%", status=1)
    said = " ".join(run.warnings)
    assert "over its budget of 2s" in said and "before 1 of 2 cases had a round: second" in said
    assert stops(run) == {"first": "budget", "second": "budget"} and len(run.trials) == 2
    assert "leaves the run no time" in assay("resume", run.folder, "--budget", "1s", status=2).stderr
    assert "--budget" in assay("resume", run.folder, "--retry-failed", status=2).stderr


def test_planning_counts_and_a_run_without_any_round_fails(assay):
    run = assay.run({"matrix": {"n": {"command": "sh -c 'sleep 0.3; echo 1'"}}, "run": "echo {n}"}, "--budget", "0.2s",
                    status=1)
    assert not run.trials and "ended before 1 of 1 case had a round" in " ".join(run.stdout.split())


def test_a_larger_budget_goes_on_from_where_the_run_was(assay):
    run = assay.run(suite(assay, {"only": (1.3, 0.01)}, {"budget": "1.5s"}, sleep=0.2))
    assert stops(run) == {"only": "budget"} and 0 < len(run.trials) < 8
    results = strict_json(assay("resume", run.folder, "--budget", "10m", "--format", "json").stdout)
    assert one(results["comparisons"], metric="t")["verdict"] == "worse"
    assert results["trials"][:len(run.trials)] == run.trials and not select(results["trials"], kind="superseded")


def test_the_advised_budget_is_enough_and_status_and_report_tell_of_it(assay):
    run = assay.run(suite(assay, {"only": (1.3, 0.01)}, {"budget": "1s"}, sleep=0.3))
    assert "the budget of 1s ended some early" in assay("status", run.folder).stdout
    assert advised_seconds(run) >= 7 * 0.6
    said = " ".join(assay("resume", run.folder, "--budget", "10m").stdout.split())
    assert re.search("Then extended by .?assay resume --budget 10m", said)
    assert "budget" not in assay("status", run.folder).stdout.replace(str(run.folder), "")


def test_a_gate_gets_both_orders_where_the_budget_rules_a_verdict_out(assay):
    """Such confidence takes more rounds than the budget has."""
    ratios = {f"c{i}": (1.3, 0.001) for i in range(8)}
    spec = suite(assay, ratios, {"budget": "6s"}, sleep=0.1, compare={"confidence": "99.999%"})
    run = assay.run(spec, "--fail-if-worse", "5%", status=(0, 3))
    orders = [[trial["variant"] for trial in select(run.trials, case=name)][:4] for name in ratios]
    assert {order[:2] == order[:1:-1] for order in orders if len(order) == 4} == {True}


def test_an_interrupted_run_is_unfinished_and_resumes(assay):
    spec = suite(assay, {"a": (1.3, 0.01), "b": (1.3, 0.01)}, {"budget": "10m", "min_time": 0})
    spec["before"] = {"shell": "if [ {c}{round} = b2 -a ! -e seen ]; then touch seen; sleep 60; fi"}
    assay.spec(spec)
    process = assay.start("run", "--out", "out")
    wait_until((assay.folder / "seen").exists)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    results = strict_json(assay("resume", "out", "--format", "json").stdout)
    assert [case["stopped"] for case in results["cases"]] == ["decided"] * 2


def test_a_slurm_job_keeps_the_rounds_of_its_earlier_turns(assay):
    spec = suite(assay, {"far": (1, 0.6), "near": (1.3, 0.01)}, {"budget": "3s"}, 0.05, slurm={"cases_per_job": 2})
    run = assay.run(spec, "--slurm", env=FakeSlurm(assay.folder).env)
    assert run.complete and stops(run)["far"] == "budget" and not select(run.trials, kind="superseded")
    assert "each job has the whole budget" in " ".join(run.notes)


def test_blocks_share_the_budget(assay):
    run = assay.run(suite(assay, {"a": (1, 0.3), "b": (1, 0.3)}, "auto", sleep=0.1, order="blocks"), "--budget", "3s")
    assert set(stops(run).values()) == {"budget"} and len(select(run.summaries, metric="t")) == 4


def test_time_takes_both_limits_and_says_when_it_overruns_the_soft_one(assay):
    done = assay("time", "--max-time", "100ms", "--margin", "0", "sleep 0.05", "sleep 0.051")
    assert "at least 7 rounds" in done.stderr and "over the time limit of 100ms" in " ".join(done.stdout.split())
    done = assay("time", "--max-time", "100ms", "--statistic", "p99", "sleep 0.05", "sleep 0.051")
    assert "at least 7 rounds" in done.stderr
    results = strict_json(assay("time", "--budget", "1.5s", "--format", "json", "sleep 0.2", "sleep 0.21").stdout)
    assert results["cases"][0]["stopped"] == "budget" and len(results["trials"]) < 8
    printed = assay("time", "--budget", "1m", "--print-spec", "a", "b").stdout
    assert "budget: 60s" in printed.replace('"', "") and "max_time" not in printed


@pytest.mark.parametrize("words", [["--budget", "0"], ["--budget", "soon"], ["--max-time", "1s", "--runs", "3"],
                                   ["--max-time", "1s", "--min-benchmarking-time", "2s"]])
def test_bad_limits_are_refused(assay, words):
    assert words[0] in assay("time", *words, "true", status=2).stderr


def test_a_spec_cannot_have_a_budget_of_nothing(assay):
    assert "budget" in assay.refusal({"run": "true", "rounds": {"budget": 0}})


@pytest.mark.parametrize("words, said", [
    ([], "at least 10 rounds: 100 timed launches"), (["--rounds", "3"], "at least 8 rounds: 80 timed launches"),
    (["--budget", "10m"], "within 10m")])
def test_plan_says_what_a_verdict_takes(assay, words, said):
    assay.spec({"matrix": {"n": [1, 2, 3, 4, 5]}, "variants": {"a": {}, "b": {}}, "run": "echo {n} {variant}"})
    assert said in " ".join(assay("plan", *words).stderr.split())
