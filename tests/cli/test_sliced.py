"""`order: sliced`. The program counts its own CPU time, so that a busy machine changes little."""
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from fake_slurm import FakeSlurm
from repositories import QUIET_GIT, Repository
from support import PATIENCE, SANITIZED, built, is_alive, one, printed, select, strict_json, wait_until

WORK = built("programs/static_work")


def pair(old, new, **more):
    return {"variants": {"old": {"run": f"{WORK} {old}"}, "new": {"run": f"{WORK} {new}"}}, "order": "sliced", **more}


def scripts(old, new=None, **more):
    return {"variants": {"old": {"shell": old}, "new": {"shell": new or old}}, "order": "sliced", "rounds": 2, **more}


def sliced(trials):
    return [trial for trial in select(trials, kind="timed") if "slices" in trial["fields"]]


def objection(run):
    """Why it went back to shuffled rounds, which must then be all that counts."""
    assert not sliced(run.trials) and not any("took turns" in note for note in run.notes)
    rounds = [trial["round"] for trial in select(run.trials, kind="timed", variant="new")]
    assert rounds and rounds == list(range(1, len(rounds) + 1))
    return one([{"text": text} for text in run.warnings if text.startswith("Slices were given up")])["text"]


def report(assay):
    return strict_json(assay("report", "run", "--format", "json").stdout)


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def test_a_difference_is_found_with_each_side_s_own_time_and_fails_the_gate(assay):
    run = assay.run(pair(40, 46, compare={"margin": "5%"}), "--fail-if-worse", "5%", status=3)
    found = one(run.comparisons, metric="wall")
    assert found["verdict"] == "worse" and found["ratio"] == pytest.approx(1.15, abs=0.03)
    assert one(run.summaries, metric="wall", variant="old")["median"] == pytest.approx(0.04, abs=0.004)
    assert len(sliced(run.trials)) == 2 * found["rounds"] >= 16 and len(select(run.trials, kind="check")) >= 6
    assert any("took turns" in note for note in run.notes)
    assert len({trial["dir"] for trial in run.trials}) == len(run.trials)


@pytest.mark.parametrize("shape", ["", "threads=2", "threads=2 detach=1"])
def test_only_one_tree_runs_at_a_time_and_they_alternate(assay, shape):
    run = assay.run(pair(f"60 marks=1 {shape}", f"60 marks=1 {shape}", rounds=1))
    trials = sliced(run.trials)
    marks = sorted((int(mark), trial["variant"]) for trial in trials for mark in printed(run, trial).split())
    changes = sum(earlier[1] != later[1] for earlier, later in zip(marks, marks[1:]))
    assert len(marks) > 500 and 4 <= changes <= 2 * sum(trial["fields"]["slices"] for trial in trials)


def test_serial_programs_share_one_cpu_and_threads_keep_all(assay):
    def allowed(words):
        run = assay.run(scripts(f"grep Cpus_allowed_list /proc/self/status; exec {WORK} {words}", rounds=1,
                                compare={"margin": "30%"}))
        return {printed(run, trial).split()[1] for trial in sliced(run.trials)}
    own = re.search(r"Cpus_allowed_list:\s*(\S+)", Path("/proc/self/status").read_text())[1]
    assert one([{"cpu": cpu} for cpu in allowed("60")])["cpu"].isdigit() and allowed("30 threads=2") == {own}


def test_a_longer_program_gets_longer_turns(assay):
    run = assay.run(pair(30, 150, rounds=2))
    old, new = (one(sliced(run.trials), variant=name, round=2)["fields"] for name in ("old", "new"))
    assert new["slices"] < 3 * old["slices"]
    assert SANITIZED or new["max_rss"] < 1 << 20
    assert new["wall"] / old["wall"] == pytest.approx(5, abs=0.5)


def test_rounds_run_alone_overrule_slices_that_have_the_wrong_sign(assay):
    run = assay.run(pair("30 tax=1000 threads=2", "33 threads=2", rounds=5, metrics={"cpu": {}}))
    assert re.search(r"alone contradict the slices: new against old was \+.* alone, and -.* in slices", objection(run))
    assert one(run.comparisons, metric="cpu")["ratio"] > 1


@pytest.mark.parametrize("spec, why", [
    (pair(30, "20 sleep=60", rounds=2), "new sleeps or waits for"),
    (pair(30, "30 hold=128", rounds=2), "of memory and old"),
    (pair(30, "30 threads=4", rounds=2), "only one of new and old works on several CPUs"),
    (pair(20, 20, rounds=2, services={"idle": {"run": "sleep 100"}}), "`services`"),
    (pair(20, 20, rounds=2, before={"shell": "echo {variant} > mode"}), "a `before` of its own"),
    (scripts(f"mkdir -p dev; exec {WORK} 40 3> dev/nvidia0"), "uses a GPU"),
    (scripts(f"mkdir lock; {WORK} 60; rmdir lock"), "passed alone, and failed beside the others (exit code 1"),
    (scripts(f"{WORK} 30; echo t=$$", extract=[{"regex": r"t=(?<t>\d+)"}], metrics={"t": {}}), "t is printed"),
], ids=lambda given: given if isinstance(given, str) else "")
def test_what_slices_would_distort_goes_back_to_shuffled_rounds(assay, spec, why):
    assert why in objection(assay.run(spec))


def test_a_failure_outlasts_the_slices_that_it_happened_in(assay):
    new = "if [ {round} = 2 ] && mkdir once; then exit 7; fi; test {round} != 3 || sleep 0.2; exec " + WORK + " 40"
    run = assay.run(scripts(f"exec {WORK} 40", new, rounds=3, compare={"margin": "20%"}), status=1)
    assert "sleeps" in objection(run) and "new failed in slices: exit code 7" in run.stdout


@pytest.mark.parametrize("metrics", [
    {"t": {"unit": "ms"}}, {"t": {"unit": "tok/s"}},
    {"twice": {"expr": "2 * t"}, "t": {"unit": "s"}}, {"switches": {}}])
def test_printed_times_and_rates_are_refused(assay, metrics):
    spec = scripts("echo t=1", extract=[{"regex": r"t=(?<t>\d+)"}], metrics=metrics)
    assert f"the order sliced cannot judge {next(iter(metrics))}" in assay.refusal(spec)


def test_a_suite_and_a_shared_file_are_refused(assay):
    assert "both write" in assay.refusal(pair(20, 20, stdout="both.txt"))
    assert "judge a suite" in assay("time", "--suite", "go", "--order", "sliced", "true", "true", status=2).stderr


def test_it_works_with_few_rounds_and_with_a_budget(assay):
    run = assay.run(pair(30, 60, rounds=3), "--fail-if-worse", "5%", status=3)
    assert len(sliced(run.trials)) == 6
    run = assay.run(pair(20, "{ms}", matrix={"ms": [20, 21]}), "--budget", "1s")
    assert run.trials and len(sliced(run.trials)) == len(select(run.trials, kind="timed"))


def biased(alone, in_slices, **more):
    """Against 40 ms. A check has a folder of its own."""
    new = f"case {{dir.trial}} in */check-*) ms={alone};; *) ms={in_slices};; esac; exec {WORK} $ms"
    return scripts(f"exec {WORK} 40", new, metrics={"cpu": {}}, compare={"confidence": "60%"}, **more)


@pytest.mark.parametrize("alone, in_slices, gate", [(30, 80, "open"), (80, 80, "failed"), (52, 34, "open")])
def test_a_gate_of_two_rounds_needs_the_checks_to_agree(assay, alone, in_slices, gate):
    run = assay.run(biased(alone, in_slices), "--fail-if-worse", "5%", status=3 * (gate == "failed"))
    found, said = one(run.comparisons, metric="cpu"), " ".join(run.stdout.split())
    assert found["gate"] == gate and "did not contradict" not in said
    assert ("do not bear the slices out" in said) == ("have the other sign" in found["advice"]) == (gate == "open")
    assert bool(found["hint"]) == (gate == "failed")


@pytest.mark.parametrize("alone, verdict, status", [(30, "inconclusive", 0), (80, "worse", 3), (44, "worse", 0)])
def test_a_geomean_of_few_rounds_needs_the_checks_to_agree(assay, alone, verdict, status):
    run = assay.run(biased(alone, 80, matrix={"n": {"range": [1, 5]}}), "--fail-if-worse", "30%", status=status)
    assert one(run.geomeans, metric="cpu")["verdict"] == verdict


def test_two_checks_show_a_program_that_waits_in_a_loop(assay):
    assert "new does far less work in slices" in objection(assay.run(biased(90, 30)))


def test_a_rate_from_wall_is_judged_and_a_printed_time_is_not_even_later(assay):
    spec = scripts(f"echo n=5; exec {WORK} 30", extract=[{"regex": r"n=(?<n>\d+)"}],
                   metrics={"speed": {"expr": "n / wall", "unit": "op/s"}})
    run = assay.run(spec)
    assert len(sliced(run.trials)) == 4
    assay.spec({**spec, "metrics": {"n": {"unit": "ms"}}}, "other.yaml")
    assert "cannot judge n" in assay("report", run.folder, "--spec", "other.yaml", status=2).stderr


def test_a_timeout_counts_only_a_variant_s_own_turns(assay):
    script = f"test {{round}} != 2 || exec {WORK} 100000; exec {WORK} 40"
    began = time.monotonic()
    run = assay.run(scripts(script, timeout="1s"), status=1)
    assert [trial["status"] for trial in select(run.trials, kind="timed", round=2)] == ["timeout"] * 2
    assert time.monotonic() - began > 2


def statuses_in_slices(assay):
    return [trial["status"] for trial in report(assay)["trials"] if "slices" in trial["fields"]]


def start_long_round(assay):
    """In its second round, until the file `go` exists. Sides of unlike length are stopped in turn."""
    hold = f"if [ {{round}} = 2 ] && [ ! -e go ]; then echo $$ > {{variant}}.pid; exec {WORK} 100000 threads=2; fi"
    assay.spec(scripts(f"{hold}; exec {WORK} 40", f"{hold}; exec {WORK} 120"))
    process = assay.start("run", "--out", "run")
    files = [assay.folder / f"{name}.pid" for name in ("old", "new")]
    wait_until(lambda: all(file.exists() and file.read_text() for file in files))
    pids = [int(file.read_text()) for file in files]
    wait_until(lambda: "T" in map(state, pids))
    return process, pids


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_nothing_stays_stopped_when_assay_dies_and_resume_goes_on_in_slices(assay, number):
    process, pids = start_long_round(assay)
    process.send_signal(number)
    process.communicate(timeout=PATIENCE)
    wait_until(lambda: not any(map(is_alive, pids)))
    assay.write("go", "")
    assay("resume", "run")
    assert statuses_in_slices(assay) == ["pass"] * 4


def test_ctrl_z_stops_both_and_the_round_is_run_again(assay):
    process, pids = start_long_round(assay)
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: [state(pid) for pid in pids] == ["T", "T"] and state(process.pid) == "T")
    assay.write("go", "")
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
    process.send_signal(signal.SIGCONT)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 0 and statuses_in_slices(assay) == ["pass"] * 2 + ["crashed"] * 2 + ["pass"] * 2
    assert len(select(report(assay)["trials"], kind="timed", status="pass")) == 4


def test_profile_rounds_and_plans_follow_the_order(assay):
    assay.spec(pair(30, 30, rounds=4))
    assert [line.split()[0] for line in assay("plan").stdout.splitlines()[::2]] == ["check", "round"] * 3 + ["round"]
    done = assay("run", "--rounds", 1, "--profile=sampled", "--format", "json", status=(0, 2))
    if done.returncode:
        pytest.skip(f"no sampling here: {done.stderr}")
    profiled = select(strict_json(done.stdout)["trials"], kind="profile")
    assert profiled and all("slices" in trial["fields"] for trial in profiled)


def test_a_resumed_case_stays_shuffled(assay):
    run = assay.run(pair(20, "20 hold=128", rounds=2))
    assay("resume", run.folder, "--rounds", 4)
    trials = strict_json((run.folder / "results.json").read_text())["trials"]
    assert len(select(trials, kind="timed")) == 8 and not sliced(trials) and len(select(trials, kind="check")) == 2


@pytest.mark.parametrize("words", [["--jobs", 2], ["--slurm"]], ids=["jobs", "slurm"])
def test_each_case_decides_for_itself(assay, words):
    spec = pair(30, "30 sleep={nap}", matrix={"nap": [0, 60]}, rounds=2, slurm={"grace": 0})
    run = assay.run(spec, *words, env=FakeSlurm(assay.folder).env)
    assert [trial["case"] for trial in sliced(run.trials)] == ["0"] * 4
    assert any("given up in the case 60" in warning for warning in run.warnings)


def test_bisect_takes_the_order(assay, tmp_path):
    assay.folder = tmp_path / "repo"
    repo = Repository(assay.folder)
    commits = [repo.commit({"ms": ms}) for ms in (20, 20, 28)]
    done = assay("bisect", commits[0], "main", "--order", "sliced", "--max-time", "1s", "--out", tmp_path / "out", "--",
                 f"read ms < ms; exec {WORK} $ms", env={**QUIET_GIT, "ASSAY_CACHE_DIR": str(tmp_path / "cache")})
    assert done.stdout.splitlines()[-1] == commits[2]
    assert any(sliced(strict_json(step.read_text())["trials"]) for step in tmp_path.glob("out/steps/*/results.json"))
    done = assay("bisect", "main~", "main", "--order", "sliced", "--max-time", "0.1s", "--out", tmp_path / "brief",
                 "--", "sleep", "0.03", status=(0, 1), env={**QUIET_GIT, "ASSAY_CACHE_DIR": str(tmp_path / "cache")})
    assert "Slices were given up" in done.stderr


def test_a_shuffled_bisect_without_an_answer_gives_the_command(assay, tmp_path):
    """The second commit is faster and slower by turns."""
    def last_line(more):
        script = f"read ms < ms; echo >> launches; exec {WORK} $(($(wc -l < launches) % 2 * $ms)) {more}"
        words = ["main~", "main", "--max-time", "0.1s", "--", script]
        done = assay("bisect", "--out", tmp_path / f"out{more}", *words, status=1,
                     env={**QUIET_GIT, "ASSAY_CACHE_DIR": str(tmp_path / "cache")})
        return done.stdout.splitlines()[-1], words
    assay.folder = tmp_path / "repo"
    repo = Repository(assay.folder)
    for ms in "0 + 65", "20 + 55":
        repo.commit({"ms": ms})
    text, words = last_line("")
    assert shlex.split(re.search("`(assay bisect .*)`", text)[1]) == ["assay", "bisect", "--order", "sliced", *words]
    assert "sliced" not in last_line("sleep=100")[0]


def test_a_shuffled_comparison_without_a_verdict_gives_the_command(assay):
    def advice(more):
        command = f"sh -c 'exec {WORK} $((55 + HYPERFINE_ITERATION % 2 * 20)) {more}'"
        words = ["-N", "-r", "6", "-n", "a", "-n", "b", f"sh -c 'exec {WORK} 65 {more}'", command, "--format", "json"]
        results = strict_json(assay("time", "--order=shuffle", *words).stdout)
        return one(results["comparisons"], metric="wall")["advice"], words
    text, words = advice("")
    assert shlex.split(re.search("`(assay time .*)`", text)[1]) == ["assay", "time", "--order", "sliced", *words]
    assert "sliced" not in advice("sleep=100")[0]
