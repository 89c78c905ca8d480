"""Ctrl-C, Ctrl-Z, and a terminal or pipe that goes away."""
import fcntl
import os
import signal
import termios
import time

import pytest

from mishaps import ended, hold, let_go, lines, places, process_status, processes_in, report, start_held
from support import is_alive, one, select, strict_json, wait_until

# Every stage can be held, as "trial-2-b" or "setup-b". All of them leave a daemon behind.
DAEMON = "setsid sleep 600 >/dev/null 2>&1 &\n"
SPEC = {
    "variants": {"a": {}, "b": {}}, "rounds": 3, "order": "listed", "warmup": 1,
    **{hook: {"shell": f"echo {hook} {{variant}} >> log; {DAEMON}" + hold(hook + "-{variant}")}
       for hook in ("build", "setup", "before", "after", "teardown")},
    "shell": DAEMON + hold("trial-{round}-{variant}"),
    "evidence": {"shell": hold("evidence-{variant}")},
    "services": {"idle": {"run": "sleep 600", "ready": {"shell": hold("ready")}}},
    "noise": {"run": "sleep 600", "settle": 0},
}
ALL = [("assay", variant, number) for number in (1, 2, 3) for variant in "ab"]


def hooks_run(assay, hook):
    return sorted(line.split()[1] for line in lines(assay.folder / "log") if line.startswith(hook))


def assert_resumes(assay):
    assay("resume", "run")
    results = report(assay)
    assert places(results) == ALL and {trial["status"] for trial in results["trials"]} == {"pass"}
    return results


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_first_signal_stops_cleanly_and_reports_what_there_is(assay, number):
    assay.spec(SPEC)
    process = start_held(assay, "trial-2-b", start_new_session=True)
    os.killpg(process.pid, number)
    status, out, err = ended(process)
    assert status == 128 + number and "wall" in out and "assay resume run" in err
    assert not processes_in(assay.folder)
    assert hooks_run(assay, "teardown") == ["a", "b"] and hooks_run(assay, "after") == hooks_run(assay, "before")
    results = strict_json((assay.folder / "run/results.json").read_text())
    assert not results["complete"] and places(results) == ALL[:3]
    let_go(assay, "trial-2-b")
    assert places(assert_resumes(assay), "superseded") == [ALL[2]]


@pytest.mark.parametrize("stage", ["build-b", "setup-b", "ready", "before-b", "trial-0-b", "evidence-b"])
def test_ctrl_c_in_any_stage_records_no_failure(assay, stage):
    assay.spec(SPEC)
    process = start_held(assay, stage)
    process.send_signal(signal.SIGINT)
    assert ended(process)[0] == 130 and not processes_in(assay.folder)
    assert hooks_run(assay, "teardown") == hooks_run(assay, "setup")
    let_go(assay, stage)
    assert_resumes(assay)


def test_a_trial_that_exits_well_when_it_is_stopped_is_not_counted(assay):
    assay.spec({"shell": "trap 'exit 0' TERM; " + hold("trial")})
    process = start_held(assay, "trial")
    process.terminate()
    assert ended(process)[0] == 143 and not report(assay)["trials"]


def test_the_first_ctrl_c_lets_a_teardown_finish(assay):
    assay.spec({"run": "true", "teardown": {"shell": hold("teardown") + "; touch undone"}})
    process = start_held(assay, "teardown")
    process.send_signal(signal.SIGINT)
    time.sleep(0.1)
    let_go(assay, "teardown")
    assert ended(process)[0] == 130 and (assay.folder / "undone").exists()


def test_the_second_ctrl_c_does_not_wait_and_the_teardown_stays_owed(assay):
    assay.spec(SPEC)
    assay.write("hold-teardown-b", "")
    process = start_held(assay, "trial-2-b")
    process.send_signal(signal.SIGINT)
    wait_until(lambda: hooks_run(assay, "teardown"))
    time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert ended(process)[0] == 130
    wait_until(lambda: not processes_in(assay.folder))
    assert "a teardown is owed" in assay("status", "run").stdout
    let_go(assay, "teardown-b")
    let_go(assay, "trial-2-b")
    (assay.folder / "log").unlink()
    assert_resumes(assay)
    assert lines(assay.folder / "log")[:3] == ["teardown b", "teardown a", "setup a"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGALRM])
@pytest.mark.parametrize("stage", ["setup-b", "trial-2-b"])
def test_a_signal_that_ends_assay_at_once_leaves_no_process(assay, stage, number):
    assay.spec({**SPEC, "noise": [{"memory": "1MiB", "settle": 0}, {"run": "sleep 600"}]})
    process = start_held(assay, stage)
    assert len(processes_in(assay.folder)) > 5
    process.send_signal(number)
    assert ended(process)[0] == -number
    wait_until(lambda: not processes_in(assay.folder))


def test_nohup_is_respected(assay):
    assay.spec({"shell": hold("trial")})
    process = start_held(assay, "trial", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    let_go(assay, "trial")
    assert ended(process)[0] == 0


def suspend(process):
    """A shell whose child is stopped between vfork and exec shows as D."""
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: process_status(process.pid)[0] == "T" and process_status(process.held)[0] in "TD")


def test_ctrl_z_stops_the_trial_and_its_round_is_run_again(assay):
    assay.spec(SPEC)
    process = start_held(assay, "trial-2-b")
    suspend(process)
    let_go(assay, "trial-2-b")
    time.sleep(0.1)
    assert is_alive(process.held)
    process.send_signal(signal.SIGCONT)
    assert ended(process)[0] == 0
    results = report(assay)
    assert places(results) == ALL and places(results, "superseded") == ALL[2:4]
    assert len({trial["dir"] for trial in results["trials"]}) == len(results["trials"])
    assert {summary["n"] for summary in results["summaries"]} == {3}


def run_with_a_pause(assay, spec, stage):
    assay.spec(spec)
    process = start_held(assay, stage)
    suspend(process)
    let_go(assay, stage)
    process.send_signal(signal.SIGCONT)
    assert ended(process)[0] == 0
    return report(assay)


@pytest.mark.parametrize("hook", ["before", "after"])
def test_ctrl_z_in_a_hook_parts_a_round_so_it_is_run_again(assay, hook):
    results = run_with_a_pause(assay, {"variants": {"a": {}, "b": {}}, "rounds": 3, "order": "listed", "run": "true",
                                       hook: {"shell": hold("hook-{round}-{variant}")}}, "hook-2-b")
    assert places(results) == ALL and places(results, "superseded") == ALL[2:4]


def test_a_suspended_build_step_has_no_wall_time(assay):
    results = run_with_a_pause(assay, {"build": {"name": "make", "shell": hold("build")}, "run": "true"}, "build")
    fields = results["trials"][0]["fields"]
    assert "make_cpu" in fields and "make_wall" not in fields
    assert any("make_wall is left out" in warning for warning in results["warnings"])


def test_a_timeout_waits_while_assay_is_suspended(assay):
    assay.spec({"shell": hold("trial"), "timeout": 2})
    process = start_held(assay, "trial")
    suspend(process)
    let_go(assay, "trial")
    time.sleep(2.1)
    process.send_signal(signal.SIGCONT)
    assert ended(process)[0] == 0
    assert [(trial["kind"], trial["status"]) for trial in report(assay)["trials"]] == [("superseded", "pass"),
                                                                                       ("timed", "pass")]


def test_a_suspended_assay_that_is_killed_leaves_no_stopped_process(assay):
    assay.spec(SPEC)
    process = start_held(assay, "trial-1-a")
    suspend(process)
    process.kill()
    ended(process)
    wait_until(lambda: not processes_in(assay.folder))


def test_a_trial_that_is_stopped_every_time_is_an_error_and_no_endless_loop(assay):
    script = """(until grep -q '^State:.T' /proc/$$/status; do sleep 0.01; done; sleep 0.2; kill -CONT $$) &
                kill -STOP $$"""
    run = assay.run({"shell": script}, status=1)
    assert "suspended" in one(run.trials, kind="timed", status="error")["reason"]
    assert len(select(run.trials, kind="superseded")) == 3 and not run.summaries


def test_a_closed_terminal_stops_the_run_cleanly(assay):
    assay.spec(SPEC)
    window, terminal = os.openpty()
    process = start_held(assay, "trial-2-b", stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True,
                         preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(terminal)
    os.close(window)
    assert ended(process)[0] == 129 and not processes_in(assay.folder)
    assert hooks_run(assay, "teardown") == ["a", "b"] and (assay.folder / "run/results.json").exists()


def test_a_closed_pipe_does_not_stop_the_run(assay):
    assay.spec({**SPEC, "shell": "echo out; echo err >&2"})
    reader, writer = os.pipe()
    os.close(reader)
    process = assay.start("run", "--out", "run", "-v", "--show-output", stdout=writer, stderr=writer)
    os.close(writer)
    assert ended(process)[0] == 0 and places(report(assay)) == ALL


def test_ctrl_c_stops_every_job(assay):
    assay.spec({"matrix": {"n": [1, 2, 3]}, "jobs": 3, "shell": "echo >> started; " + hold("trial"),
                "teardown": {"shell": "echo teardown {n} >> log"}})
    process = start_held(assay, "trial")
    wait_until(lambda: len(lines(assay.folder / "started")) == 3)
    process.send_signal(signal.SIGINT)
    assert ended(process)[0] == 130 and not processes_in(assay.folder)
    assert hooks_run(assay, "teardown") == ["1", "2", "3"] and not report(assay)["trials"]
