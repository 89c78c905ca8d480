"""What a launched program is given, and what is measured of it."""
import errno
import os
import signal
from pathlib import Path

import pytest

from launcher import HOG, MIB, NOOP, command, finish, kernel, launch, next_outcome, proceed, shell, start
from support import PATIENCE, SANITIZED


def test_a_program_inherits_no_signal_settings_and_no_descriptors(tmp_path):
    def spoil():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    with open(os.devnull) as stray:
        launch(tmp_path, *command("grep", "^Sig[BI]", "/proc/self/status", out="signals"),
               *command("ls", "/proc/self/fd", out="fds", err="drain", memory=512 * MIB, stdin=os.devnull),
               preexec_fn=spoil, pass_fds=[stray.fileno()])
    assert (tmp_path / "signals").read_text().split() == ["SigBlk:", "0" * 16, "SigIgn:", "0" * 16]
    assert (tmp_path / "fds").read_text().split() == ["0", "1", "2", "3"]  # the last is that of ls


def test_changes_to_the_environment_last_for_one_launch(tmp_path):
    launch(tmp_path, *command("env", "-0", env=["A=new", "AB", "C=1", "C=2=3"], padding=5, out="first"),
           *command("env", "-0", out="second"), env={"A": "old", "AB": "gone", "ABC": "kept"})
    first, second = ([item for item in (tmp_path / name).read_text().split("\0")
                      if item.partition("=")[0] in ("A", "AB", "ABC", "C", "ASSAY_STACK_OFFSET")]
                     for name in ("first", "second"))
    assert sorted(first) == ["A=new", "ABC=kept", "ASSAY_STACK_OFFSET=XXXXX", "C=2=3"]
    assert sorted(second) == ["A=old", "AB=gone", "ABC=kept"]


def test_a_script_without_an_interpreter_line_is_found_from_cwd_and_run_by_sh(assay):
    assay.write("work/skipped/tool", "exit 1")
    assay.write("work/bin/tool", 'echo "$1" "$(basename "$PWD")" "$(cat)"', executable=True)
    assay.write("input", "text")
    launch(assay.folder, *command("tool", "a b", cwd="work", env="PATH=skipped:bin:/usr/bin:/bin", stdin="input",
                                  out="out"))
    assert (assay.folder / "out").read_text() == "a b work text\n"


@pytest.mark.parametrize("program, options, problem", [
    ("no-such-program", {}, "cannot start no-such-program: No such file"),
    ("./plain", {}, "cannot start ./plain: Permission denied"),
    ("/tmp", {}, "cannot start /tmp: Is a directory"),
    ("./lost", {}, "its interpreter /no/python: No such file"),
    ("./windows", {}, "carriage return"),
    ("./foreign", {}, "Exec format error"),
    (NOOP, {"cwd": "nowhere"}, "cannot enter the folder nowhere: No such file"),
    (NOOP, {"stdin": "nothing"}, "cannot read nothing as stdin: No such file"),
    (NOOP, {"stdin": "."}, "Is a directory"),
    (NOOP, {"out": "no/out"}, "cannot write to no/out: No such file"),
    (NOOP, {"cpu": [min(os.sched_getaffinity(0)), 8000]}, "cannot run on CPU 8000"),
    (NOOP, {"cpu": 1 << 40}, f"cannot run on CPU {1 << 40}"),
    (NOOP, {"numa": 1000}, "NUMA node 1000"),
    (NOOP, {"padding": 4 * MIB}, "Argument list too long"),
    (NOOP, {"builtin": 1 << 60}, "cannot get"),
])
def test_a_failure_to_start_names_its_cause_and_the_slot_goes_on(assay, program, options, problem):
    assay.write("plain", "true")
    assay.write("lost", "#! /no/python -u\n", executable=True)
    assay.write("windows", b"#!/bin/sh\r\ntrue\r\n", executable=True)
    assay.write("foreign", b"\x7fELF" + bytes(100), executable=True)
    failed, after = launch(assay.folder, *command(program, **options), *shell("exit 127"))
    assert problem in failed["ending"]
    assert failed["wall"] is failed["max_rss"] is None
    assert after["ending"] == "exit code 127"


def test_a_named_pipe_that_nobody_writes_to_times_out(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert launch(tmp_path, *command("cat", stdin="pipe", timeout=0.1))[0]["ending"] == "timed out"


def test_each_kind_of_output_is_counted(tmp_path):
    both = "echo one; echo two >&2; echo three"
    outcomes = launch(tmp_path, *shell(both, out="a", err="./a"), *shell(both, out="+a", err="b"), *shell(both),
                      *2 * command("head", "-c", 3000000, "/dev/zero", out="drain"))
    assert [(outcome["stdout_bytes"], outcome["stderr_bytes"]) for outcome in outcomes] == [
        (14, None), (10, 4), (None, None), (3000000, None), (3000000, None)]
    assert (tmp_path / "a").read_text() == "one\ntwo\nthree\none\nthree\n"


@pytest.mark.parametrize("out", ["inherit", "/dev/stdout"])
def test_assays_own_streams_can_be_named(tmp_path, out):
    driver = start(tmp_path, *command("echo", "kept", out="log"), *command("cat", stdin="/dev/stdin", out=out))
    assert driver.communicate("typed\n", timeout=PATIENCE)[0].splitlines()[1] == "typed"
    assert (tmp_path / "log").read_text() == "kept\n"


@pytest.mark.parametrize("meddle", [Path.unlink, lambda path: path.rename(path.with_name("moved")),
                                    lambda path: path.write_text("stale and long"), lambda path: None])
def test_an_output_file_kept_open_is_not_trusted(tmp_path, meddle):
    driver = start(tmp_path, *shell("echo undone; : > log", out="log"), "pause", *command("echo", "new", out="log"))
    assert next_outcome(driver)["stdout_bytes"] == 0
    meddle(tmp_path / "log")
    proceed(driver)
    finish(driver)
    assert (tmp_path / "log").read_text() == "new\n"


def test_cpus_and_niceness_apply_to_one_launch(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    script = "nice; nproc; grep Cpus_allowed_list /proc/self/status"
    launch(tmp_path, *shell(script, cpu=cpu, nice=3, out="first"), *shell(script, out="second"))
    niceness = min(os.nice(0) + 3, 19)
    assert (tmp_path / "first").read_text().split() == [str(niceness), "1", "Cpus_allowed_list:", str(cpu)]
    assert (tmp_path / "second").read_text().split()[:2] == [str(os.nice(0)), str(len(os.sched_getaffinity(0)))]


@pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="this kernel has no NUMA")
def test_memory_is_bound_to_a_node(tmp_path):
    outcome, = launch(tmp_path, *command("cat", "/proc/self/numa_maps", numa=0, out="maps"))
    if "not permitted" in outcome["ending"]:
        pytest.skip("this container forbids memory policies")
    assert " bind:0" in (tmp_path / "maps").read_text()


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory is inherited")
def test_peak_memory_owes_nothing_to_earlier_launches(tmp_path):
    earlier = [command(HOG, 40, 1, "own", 0), command(NOOP, padding=120000), command(NOOP, padding=8 * MIB),
               shell("sleep 100 & sleep 100", timeout=0.12), command("missing"), command(NOOP, memory=64 * MIB),
               command(NOOP, counters=31, out="drain")]
    noop = command(NOOP, out="out", err="err", max_output=MIB)
    outcomes = launch(tmp_path, *noop, *(word for words in earlier for word in words + noop), *noop * 50)
    assert 40 * MIB <= outcomes.pop(1)["max_rss"] < 42 * MIB
    noops = [outcome["max_rss"] for outcome in outcomes if outcome["stderr_bytes"] == 0]
    assert len(noops) == 58 and max(noops) < 1e6


def test_an_orphans_costs_are_counted(tmp_path):
    script = f"({HOG} 40 1 own 0 &) | cat"
    outcome, after = launch(tmp_path, *shell(script), *command(NOOP))
    assert outcome["max_rss"] >= 40 * MIB > after["max_rss"]
    assert outcome["faults"] >= 40 * MIB / os.sysconf("SC_PAGESIZE") > after["faults"]
    assert outcome["user"] + outcome["sys"] > 0 and outcome["switches"] > 0


def test_two_burners_on_one_cpu_wait_for_each_other(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    rival = start(tmp_path, *command(NOOP), *command(builtin=0, cpu=cpu))
    next_outcome(rival)
    outcome, = launch(tmp_path, *command(builtin=0, cpu=cpu, timeout=0.3))
    rival.kill()
    rival.communicate(timeout=PATIENCE)
    assert outcome["ending"] == "timed out" and outcome["user"] > 0
    assert 0.2 * outcome["wall"] < outcome["queue_wait"] <= outcome["wall"]


def test_memory_pressure_takes_the_memory(tmp_path):
    outcome, = launch(tmp_path, *command(builtin=128 * MIB, memory=48 * MIB, timeout=PATIENCE / 2))
    assert outcome["ending"] == "passed its memory limit"


def test_counters_cover_children_and_start_afresh(tmp_path):
    big, small = launch(tmp_path, *command(HOG, 8, 3, "own", 0, counters=0b101), *command(NOOP, counters=1),
                        env=kernel(perf="faults"))
    if big["counters"][0] is None:
        pytest.skip("this machine forbids perf events")
    pages = 24 * MIB / os.sysconf("SC_PAGESIZE")
    assert big["counters"] == [pytest.approx(pages, abs=200), None, pytest.approx(pages, abs=200), None, None]
    assert 0 < small["counters"][0] < 200


def test_a_counter_that_took_turns_is_scaled(tmp_path):
    assert launch(tmp_path, *command(NOOP, counters=1), env=kernel(perf="shared"))[0]["counters"][0] == 400


@pytest.mark.parametrize("errnum, remedy", [(errno.ENOENT, "PMU"), (errno.EACCES, "perf"), (errno.ENOSYS, "kernel")])
def test_unavailable_counters_are_absent_and_explained(tmp_path, errnum, remedy):
    outcome, = launch(tmp_path, *command(NOOP, counters=31), env=kernel(perf=errnum))
    assert (outcome["ending"], outcome["counters"]) == ("exit code 0", [None] * 5)
    assert remedy in start(tmp_path, "why_no_counters", env=kernel(perf=errnum)).communicate(timeout=PATIENCE)[0]


def test_a_helpers_output_is_captured_and_its_failure_is_in_its_own_words(tmp_path):
    out, _ = start(tmp_path, *command("seq", 100000, then="capture")).communicate(timeout=PATIENCE)
    assert out.split() == [str(number) for number in range(1, 100001)]
    _, err = start(tmp_path, *shell("echo no luck >&2; exit 3", then="capture")).communicate(timeout=PATIENCE)
    assert err.endswith("failed (exit code 3): no luck\n")
