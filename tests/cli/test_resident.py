"""Resident workers. Most of these are scripts with a made-up clock, whose times are exact and cost nothing."""
import os
import shutil
import signal
import subprocess
import sys

import pytest
from fake_machine import Machine
from support import PATIENCE, ROOT, is_alive, one, printed, select, strict_json, wait_until

CLIENTS = ROOT / "clients"
CPU = max(os.sched_getaffinity(0))


def worker(batch="echo done $((n * 1000))", first="", last=""):
    """n is the batch's size, i its number from 1, and t the iterations so far. What batch prints goes to assay."""
    return f"""{first}
        i=0 t=0; echo ready >&$ASSAY_FD
        while read -r word n <&$ASSAY_FD; do i=$((i + 1)) t=$((t + n)); {{ {batch}; }} >&$ASSAY_FD; done
        {last}"""


def spec(rounds=1, **variants):
    """Of scripts, whose own braces have a blank inside."""
    return {"resident": True, "rounds": rounds,
            "variants": {name: {"shell": script.replace("{ ", "{{ ").replace(" }", " }}")}
                         for name, script in variants.items()}}


def paced(nanoseconds, **more):
    return worker(f"echo done $((n * ({nanoseconds})))", **more)


def walls(run, variant):
    return [trial["fields"]["wall"] for trial in select(run.trials, variant=variant, kind="timed")]


def test_batches_are_sized_alike_and_shuffled_and_each_round_has_new_processes(assay):
    def logged(name, nanoseconds):
        return worker(f"echo {name} $$ $n >> log; echo done $((n * {nanoseconds}))")
    run = assay.run(spec(6, a=logged("a", 100_000), b=logged("b", 103_000)), "--fail-if-worse", "1%", status=3)
    assert walls(run, "a") == pytest.approx([100e-6] * 6, rel=1e-9)
    comparison = one(run.comparisons, metric="wall")
    assert comparison["verdict"] == "worse" and comparison["ratio"] == pytest.approx(1.03)
    log = [line.split() for line in (assay.folder / "log").read_text().splitlines()]
    passes = list(zip(log[::2], log[1::2]))
    assert all({first[0], second[0]} == {"a", "b"} and first[2] == second[2] for first, second in passes)
    assert 0.3 < sum(first[0] == "a" for first, _ in passes) / len(passes) < 0.7
    assert len({pid for _, pid, _ in log}) == 12
    assert 10 <= max(int(size) for _, _, size in log)
    assert not {"user", "faults"} & set(run.trials[0]["fields"]) and run.trials[0]["fields"]["max_rss"] > 0


def test_a_far_slower_worker_gets_smaller_batches(assay):
    run = assay.run(spec(quick=paced(10_000), slow=paced(50_000_000)))
    sizes = [trial["fields"]["resident_iterations"] / trial["fields"]["resident_batches"]
             for trial in (one(run.trials, variant=name) for name in ("quick", "slow"))]
    assert sizes[0] > 2 * sizes[1] and walls(run, "slow") == pytest.approx([0.05])


@pytest.mark.parametrize("pace", ["t < 20 ? 6000000 : 1000000", "t < 20 ? 1000000 * (21 - t) : 1000000"])
def test_the_warm_up_is_left_out_in_every_round(assay, pace):
    assert walls(assay.run(spec(3, jit=paced(pace))), "jit") == pytest.approx([1e-3] * 3)


def test_a_cost_in_some_batches_counts(assay):
    """With noise, no batch is left out for a busy machine."""
    quiet = {"noise": {"run": "sleep 100", "settle": 0}}
    run = assay.run({**spec(3, gc=worker("echo done $((n * 2000000 + (t / 20 - (t - n) / 20) * 40000000))")), **quiet})
    assert walls(run, "gc") == pytest.approx([4e-3] * 3, rel=0.3)


def test_a_rare_pause_counts_in_every_round(assay):
    # Asleep, a batch takes over 2 ms, so the pauses are further apart than a short round is long.
    pausing = worker("sleep 0.002; echo done $((n * 900000 + (i % 70 ? 0 : 70 * n * 300000)))")
    run = assay.run(spec(2, pausing=pausing), "--budget", "10m")
    assert walls(run, "pausing") == pytest.approx([1200e-6] * 2, rel=0.1)


def test_a_bare_done_is_timed_by_assay(assay):
    run = assay.run(spec(sleeper=worker("sleep $((n * 6))e-2; echo done")))
    fields = one(run.trials)["fields"]
    assert fields["wall"] >= 0.06 > fields["cpu"]


SOUND = paced(1_000_000)


@pytest.mark.parametrize("script, status, reason", [
    ("true", "error", "exited before it said 'ready'; a resident program must answer on ASSAY_FD"),
    ("exit 3", "failed", "exit code 3 before it said 'ready'"),
    ("echo hello >&$ASSAY_FD; sleep 100", "error", "said 'hello' on ASSAY_FD in place of 'ready'"),
    ("yes | tr -d '\\n' >&$ASSAY_FD", "error", "said 'yyy"),
    (worker("[ $i != 5 ] || kill -SEGV $$; echo done 2000000"), "crashed", "killed by SIGSEGV in a batch"),
    (worker("[ $i != 5 ] || exit 0; echo done 2000000"), "error", "exited in a batch"),
    (worker("echo done -5"), "error", "said 'done -5' on ASSAY_FD in place of 'done' or 'done NANOSECONDS'"),
    (worker("echo done 1e999"), "error", "said 'done 1e999'"),
    (worker("printf 'done 2000000\\ndone 2000000\\n'"), "error", "on ASSAY_FD"),
    (paced(1_000_000, last="echo done >&$ASSAY_FD"), "error", "said 'done' on ASSAY_FD unasked"),
    (worker("echo done 1"), "error", "it ignores the count"),
    (paced(1_000_000, last="exit 4"), "failed", "exit code 4"),
], ids=lambda value: value[-20:])
def test_a_worker_that_fails_gives_the_cause_and_the_other_goes_on(assay, script, status, reason):
    run = assay.run(spec(bad=script, good=SOUND), status=1)
    bad = one(run.trials, variant="bad")
    assert bad["status"] == status and reason in bad["reason"] and "wall" not in bad["fields"]
    assert walls(run, "good") == pytest.approx([1e-3])


HANG = "sleep 100 & echo $! > child; wait"


@pytest.mark.parametrize("script, when", [
    (HANG, "before it said 'ready'"), (worker(HANG), "in a batch"),
    (paced(100_000_000, last=HANG), "should have exited")],
    ids=["start", "batch", "exit"])
def test_a_worker_that_hangs_is_killed_with_its_children(assay, script, when):
    trial = one(assay.run({**spec(bad=script), "timeout": "1s"}, status=1).trials)
    assert trial["status"] == "timeout" and "timed out after 1s" in trial["reason"] and when in trial["reason"]
    assert not is_alive((assay.folder / "child").read_text())


def test_limits_pinning_and_checks_apply(assay):
    says = paced(1_000_000, first="grep Cpus_allowed_list /proc/self/status", last="echo answer=$ANSWER")
    whole = {**spec(right=says, wrong=says, loud=worker("head -c 9999 /dev/zero >&2; echo done 2000000")),
             "cpus": CPU, "max_output": "64KiB", "checks": [{"contains": "answer=42"}]}
    whole["variants"]["right"]["env"], whole["variants"]["wrong"]["env"] = {"ANSWER": 42}, {"ANSWER": 41}
    run = assay.run(whole, status=1)
    assert {trial["variant"]: trial["status"] for trial in run.trials} == {
        "right": "pass", "wrong": "wrong", "loud": "output-limit"}
    assert printed(run, one(run.trials, variant="right")).split()[:2] == ["Cpus_allowed_list:", str(CPU)]


def test_the_temperature_gate_also_holds_back_the_timed_batches(assay, tmp_path):
    machine = Machine(tmp_path)
    machine.add_nvidia(temperature=60)
    cools = worker("echo done $((n * ($(cat nvml/0/temperature) == 60 ? 2000000 : 1000000)))",
                   first="echo 30 > nvml/0/temperature")
    gate = {"sensor": "gpu", "min": 50, "warm": ["sh", "-c", "echo 60 > nvml/0/temperature"]}
    run = assay.run({**spec(gpu=cools), "wait": gate}, env=machine.env)
    assert walls(run, "gpu") == pytest.approx([2e-3]) and one(run.trials)["sensors"]["gpu0"]["temperature_after"] == 60


def test_a_service_is_started_once_for_a_round(assay):
    service = {"shell": "echo up >> log; echo up; exec sleep 100", "ready": {"log": "up"}, "fresh": True}
    assay.run({**spec(2, a=SOUND, b=SOUND), "services": {"db": service}})
    assert (assay.folder / "log").read_text() == "up\nup\n"


@pytest.mark.parametrize("more, words", [
    ({"metrics": {"user": {}}}, "user cannot be measured for one iteration"),
    ({"stdout": "out"}, "a and b both write"), ({"checks": [{"file": "out", "equals": "x"}]}, "both write"),
    ({"services": {"db": "serve {variant}"}}, "differ in their services or noise"),
    ({"suite": "go"}, "cannot be resident"), ({"order": "sliced"}, "cannot be sliced"),
    ({"resident": "twice"}, "resident")])
def test_what_cannot_work_is_refused(assay, more, words):
    assert words in assay.refusal({**spec(a=SOUND, b=SOUND), **more})


def starts(assay):
    return len((assay.folder / "starts").read_text().split())


def test_once_makes_many_rounds_of_one_start_and_says_what_is_left_out(assay):
    first = "echo $$ >> starts; echo sum=7"
    whole = {**spec(8, a=paced(1_000_000, first=first), b=paced(2_000_000, first=first)), "resident": "once",
             "checks": [{"contains": "sum=7"}], "metrics": {"wall": {}, "rate": {"expr": "1 / wall", "unit": "/s"}}}
    run = assay.run(whole)
    assert starts(assay) == 2 and "leave out how one start differs from the next" in run.stderr
    assert sorted(trial["round"] for trial in select(run.trials, variant="b", status="pass")) == list(range(1, 9))
    assert one(run.comparisons, metric="wall")["verdict"] == "worse"
    assert one(run.summaries, variant="b", metric="rate")["median"] == pytest.approx(500)
    again = strict_json(assay("report", run.folder, "--spec", "assay.yaml", "--format", "json").stdout)
    assert again["comparisons"] == run.comparisons
    assay("resume", run.folder, "--rounds", 11)
    assert starts(assay) == 4 and len(strict_json((run.folder / "results.json").read_text())["trials"]) == 22


def test_a_budget_ends_the_rounds_of_one_start(assay):
    run = assay.run({**spec(100_000, a=SOUND), "resident": "once"}, "--budget", "1s")
    assert 0 < len(run.trials) < 100_000


@pytest.mark.parametrize("gate", [False, True])
def test_a_dear_start_is_not_repeated_unless_there_is_a_gate(assay, gate):
    """The warm-up counts as part of the start, and by its own clock this one takes two seconds."""
    def dear(nanoseconds):
        return paced(f"i < 4 ? 1000000000 >> i : {nanoseconds}", first="echo $$ >> starts")
    whole = spec({"min_time": 0, "max_time": "10ms"}, a=dear(40_000_000), b=dear(80_000_000))
    run = assay.run(whole, *["--fail-if-worse", "5%"] * gate, status=3 * gate)
    assert one(run.comparisons, metric="wall")["verdict"] == "worse"
    assert (starts(assay) >= 14 if gate else starts(assay) == 2) and ("too long" in run.stderr) != gate


def test_an_interrupted_round_leaves_nothing_and_is_resumed(assay):
    holds = worker("[ -e go ] || [ $(wc -l < starts) != 4 ] || sleep 100; echo done $((n * 1000000))",
                   first="echo $$ >> starts")
    assay.spec(spec(3, a=holds, b=holds))
    process = assay.start("run", "--out", "run")
    wait_until(lambda: (assay.folder / "starts").exists() and starts(assay) == 4)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 130 and not any(map(is_alive, (assay.folder / "starts").read_text().split()))
    assay.write("go", "")
    trials = strict_json(assay("resume", "run", "--format", "json").stdout)["trials"]
    assert sorted((trial["round"], trial["status"]) for trial in trials) == [(n // 2 + 1, "pass") for n in range(6)]


def test_cases_run_as_jobs(assay):
    run = assay.run({**spec(2, a=paced("{pace}"), b=SOUND), "matrix": {"pace": [1_000_000, 3_000_000]}, "jobs": 2})
    assert [found["ratio"] for found in select(run.comparisons, metric="wall")] == pytest.approx([1, 1 / 3])


def timed(assay, *words, **options):
    return strict_json(assay("time", "-r", 1, "--format", "json", *words, **options).stdout)


PROGRAM = """
    #include <assay.h>
    int main(int argc, char **argv)
    {
        double large[9] = {1};
        ASSAY_LOOP {
            ASSAY_HIDE(argv);
            ASSAY_KEEP(large[0] * argc);
            if (argc > 1)
                assay_add_time(2500.5);
        }
        return 0;
    }
    """


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -xc++ -std=c++11"])
def test_the_header_is_found_and_works_with_and_without_assay(assay, compiler):
    assay.write("main.c", PROGRAM)
    run = assay.run({"resident": True, "build": f"{compiler} -O2 -Wall -Wextra -pedantic -Werror main.c -o main",
                     "run": "./main own"})
    assert walls(run, "default") == pytest.approx([2500.5e-9], rel=1e-5)
    assert subprocess.check_output(["./main", "own"], cwd=assay.folder, env={"ASSAY_ITERATIONS": "4"},
                                   text=True) == "2500.5 ns per iteration, in one batch of 4\n"
    if compiler.startswith("cc"):
        assert 1e-11 < one(timed(assay, "--resident", "./main")["summaries"], metric="wall")["median"] < 1e-6


def test_a_profile_is_of_one_iteration_and_leaves_out_the_set_up_and_the_exit(assay):
    assay.write("main.c", """
        #include <assay.h>
        static volatile long sink;
        #define SPEND(name, steps) void name(void) { for (long i = 0; i < steps; i++) sink += i; }
        SPEND(set_up, 20000000) SPEND(work, 100) SPEND(clear_up, 20000000)
        int main(void) { set_up(); ASSAY_LOOP work(); clear_up(); }
        """)
    assay.spec({"resident": True, "build": "cc main.c", "run": "./a.out",
                "profile": {"method": "sampled", "rounds": 3}})
    done = assay("run", "--out", "run", "--format", "json", status=(0, 2))
    if "cannot profile" in done.stderr:
        pytest.skip("perf events are refused")
    stacks = dict(line.rsplit(" ", 1) for line in next(assay.folder.glob("run/profiles/*/*")).read_text().splitlines())
    assert not [stack for stack in stacks if "_up" in stack]
    cpu = sum(trial["fields"]["cpu"] for trial in select(strict_json(done.stdout)["trials"], kind="profile"))
    in_work = sum(int(amount) for stack, amount in stacks.items() if ";work" in stack) / 1e12
    assert 0.2 * cpu < in_work < 5 * cpu


RUNTIME = """
    typedef int hipError_t, hipStream_t;
    typedef double *hipEvent_t;
    enum { hipSuccess };
    static double device_ms;
    static int failure;
    #define hipGetErrorString(error) "out of resources"
    #define hipGetLastError() failure
    static int hipDeviceSynchronize(void) { return 0; }
    static int hipEventCreate(hipEvent_t *event) { *event = calloc(1, sizeof **event); return 0; }
    static int hipEventRecord(hipEvent_t event, hipStream_t stream) { *event = device_ms; return 0; }
    static int hipEventSynchronize(hipEvent_t event) { return 0; }
    static int hipEventElapsedTime(float *ms, hipEvent_t from, hipEvent_t to) { *ms = *to - *from; return 0; }
    """


def test_a_gpu_loop_takes_the_time_of_events_and_notices_a_failed_launch(assay):
    assay.write("hip/hip_runtime.h", RUNTIME)
    assay.write("main.c", """
        #include <assay.h>
        int main(int argc, char **argv) { ASSAY_GPU_LOOP(0) device_ms += 0.25, failure = argc > 1; }
        """)
    subprocess.run(["cc", "-D__HIPCC__", "-I.", "-I", CLIENTS, "main.c"], cwd=assay.folder, check=True)
    run = assay.run({"resident": True, "rounds": 1,
                     "variants": {"good": {"run": "./a.out"}, "bad": {"run": "./a.out 1"}}}, status=1)
    assert walls(run, "good") == pytest.approx([250e-6])
    assert "the GPU failed: out of resources" in printed(run, one(run.trials, variant="bad"), "stderr")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_takes_the_header(assay):
    assay.write("main.cu", """
        #include <assay.h>
        __global__ void kernel() {}
        int main(int argc, char **) { ASSAY_GPU_LOOP(0) kernel<<<1, 1>>>(); ASSAY_HIDE(argc); ASSAY_KEEP(argc + 1); }
        """)
    subprocess.run(["nvcc", "-Werror", "all-warnings", "-I", CLIENTS, "-c", "main.cu"], cwd=assay.folder, check=True)


PYTHON = f"--python={sys.executable}"


def test_python_statements_share_the_names_of_their_set_up(assay):
    results = timed(assay, PYTHON, "-s", "from assay import *", "-s", "text = '''a\n b'''; count = 0",
                    "-L", "ms", "1,2", "count += 1\nadd_time({ms}e6 * len({text: 0}) * len(text))")
    assert [found["median"] for found in select(results["summaries"], metric="wall")] == pytest.approx([4e-3, 8e-3])


def test_python_compares_each_statement_across_environments(assay):
    for name, milliseconds in ("old", 1), ("new env", 3):
        assay.write(f"{name}/bin/python", f'#!/bin/sh\nMS={milliseconds} exec {sys.executable} "$@"\n', executable=True)
    results = timed(assay, "--python=old,new env", "-s", "import assay, os; ns = int(os.environ['MS']) * 1e6",
                    "-n", "once", "assay.add_time(ns)", "-n", "twice", "assay.add_time(2 * ns)")
    comparisons = select(results["comparisons"], metric="wall")
    assert [(c["variant"], c["reference"], round(c["ratio"], 6)) for c in comparisons] == [
        ("once @ new env", "once @ old", 3), ("twice @ new env", "twice @ old", 3)]


def test_an_exported_table_shows_nanoseconds(assay):
    table = assay("time", PYTHON, "-r", 1, "--export-markdown", "-", "-s", "import assay", "assay.add_time(7.5)").stdout
    assert "Mean [ns]" in table and "| 7.5 |" in table


@pytest.mark.parametrize("statement, words", [
    ("missing", "NameError"), ("break", "SyntaxError"), ("yield", "SyntaxError")])
def test_a_mistake_in_python_is_shown(assay, statement, words):
    done = assay("time", PYTHON, statement, status=1)
    assert words in done.stdout and "assay.py" not in done.stdout and "--ignore-failure" not in done.stderr


@pytest.mark.parametrize("words, message", [
    (["--python=a,,b"], "empty interpreter"), (["--python", "-N"], "no shell"), (["-s", "a", "-s", "b"], "given twice"),
    (["--resident=always"], "cannot be 'always'"), (["--resident", "--metrics", "time"], "user cannot be measured")])
def test_bad_flags(assay, words, message):
    assert message in assay("time", *words, "true", status=2).stderr


def test_the_python_client_runs_without_assay():
    said = subprocess.check_output([sys.executable, "-Bm", "assay", "import assay", "assay.add_time(7)"], cwd=CLIENTS)
    assert said == b"7.0 ns per iteration, in one batch of 1\n"
