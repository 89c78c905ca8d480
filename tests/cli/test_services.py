import os
import signal
import socket
import time

import pytest

from mishaps import ended, hold, kill_at, let_go, report, start_held
from support import free_port, is_alive, one, select

SERVER = """
    #!/bin/sh
    echo "$$ $1" >> starts
    trap 'echo $$ >> polite; exit' TERM
    sleep 1000 &
    echo $! >> children
    echo listening
    touch up
    wait
    """


def starts(assay):
    return [line.split()[1] for line in (assay.folder / "starts").read_text().splitlines()]


def nothing_is_left(assay):
    pids = [line.split()[0] for name in ("starts", "children") for line in (assay.folder / name).open()]
    return not any(map(is_alive, pids))


@pytest.fixture(autouse=True)
def server(assay):
    assay.write("server", SERVER, executable=True)


@pytest.mark.parametrize("fresh, expected", [(False, "x y"), (True, "x x x x y y y y")])
def test_a_service_stays_up_while_it_is_filled_in_alike(assay, fresh, expected):
    assay.run({"matrix": {"mode": ["x", "y"], "load": [1, 2]}, "run": "true", "rounds": 2,
               "services": {"s": {"run": "./server {mode}", "ready": {"log": "^listening"}, "fresh": fresh}}})
    assert starts(assay) == expected.split() and nothing_is_left(assay)
    assert len((assay.folder / "polite").read_text().split()) == len(expected.split())


def test_ready_by_command_and_a_stop_command(assay):
    assay.run("""
        services:
          s:
            run: ./server x
            env: {NAME: stopped}
            ready: {run: test -e up}
            stop: sh -c 'touch $NAME; kill $(cut -d" " -f1 starts)'
        run: test -e up
        """)
    assert (assay.folder / "stopped").exists() and nothing_is_left(assay)


@pytest.mark.parametrize("service, reason", [
    ({"shell": "echo bad config; exit 2", "ready": {"log": "never"}}, "ended before it was ready: exit code 2"),
    ({"shell": "echo bad config; sleep 100", "ready": {"log": "never"}, "ready_timeout": "1s"}, "not ready within 1s"),
])
def test_a_service_that_does_not_come_up(assay, service, reason):
    run = assay.run({"services": {"s": service}, "run": "touch ran", "failures": {"config": "bad config"}}, status=1)
    assert reason in one(run.trials, status="error", failure="config")["reason"]
    assert not (assay.folder / "ran").exists()


def test_a_service_that_dies_fails_that_trial_and_starts_again(assay):
    run = assay.run("""
        services: {s: {run: ./server x, ready: {log: listening}}}
        shell: |
          [ {round} = 2 ] || exit 0
          pid=$(cut -d' ' -f1 starts); kill -9 $pid
          while kill -0 $pid; do sleep 0.01; done; sleep 0.5
        rounds: 3
        """, status=1)
    assert [trial["status"] for trial in run.trials] == ["pass", "error", "pass"]
    assert len(starts(assay)) == 2 and nothing_is_left(assay)


def test_a_stranger_on_the_port_is_not_measured(assay):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        ready = {"port": stranger.getsockname()[1]}
        run = assay.run({"services": {"s": {"run": "./server x", "ready": ready}}, "run": "true"}, status=1)
    assert "already" in run.trials[0]["reason"]


@pytest.mark.parametrize("daemon", ["no", "yes"])
def test_redis(assay, daemon):
    port = free_port()
    run = assay.run({
        "services": {"redis": {
            "run": f"redis-server --bind 127.0.0.1 --port {port} --save '' --loglevel verbose --daemonize {daemon} "
                   f"--pidfile {assay.folder}/pid",
            "ready": {"port": port}}},
        "run": f"redis-benchmark -h 127.0.0.1 -p {port} -t set -n 200 -c {{round}} --csv", "rounds": 2,
        "extract": [{"csv": ["test", "rps"], "keys": ["test"]},
                    {"regex": r"Accepted (?<client>\S+)", "take": "all", "from": {"service": "redis"},
                     "optional": daemon == "yes"}],
        "metrics": {"rps": {"better": "higher"}}})
    assert one(run.summaries, keys={"test": "SET"})["n"] == 2
    if daemon == "no":
        first, second = ({row["client"] for row in trial["rows"] if "client" in row} for trial in select(run.trials))
        assert first and second and not first & second
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def redis_on(port, delay="0"):
    return {"redis": {"shell": f"sleep {delay}; exec redis-server --bind 127.0.0.1 --port {port} --save ''",
                      "ready": {"port": port}}}


def test_no_job_measures_the_server_of_another(assay):
    port = free_port()
    run = assay.run({"matrix": {"delay": [0.2, 5]}, "jobs": 2, "services": redis_on(port, "{delay}"),
                     "run": f"redis-cli -p {port} ping"}, status=1)
    assert "another job's service" in one(run.trials, status="error")["reason"]


def test_with_spread_and_jobs_a_service_goes_with_its_case(assay):
    ports = list({free_port() for _ in range(9)})[:3]
    run = assay.run({"matrix": {"port": ports}, "jobs": 2, "spread": True, "rounds": 8, "services": redis_on("{port}"),
                     "shell": "redis-cli -p {port} ping; sleep 0.0{(port + round) % 4}",
                     "checks": [{"contains": "PONG"}]})
    assert len(select(run.trials, status="pass")) == 24


def test_a_service_is_taken_over_from_a_job_that_has_no_case_left(assay):
    ports = list({free_port() for _ in range(9)})[:2]
    run = assay.run({"matrix": {"port": ports}, "jobs": 2, "spread": True, "services": redis_on("{port}"),
                     "run": f"echo v={{port == {ports[0]} and 1 or round}}", "extract": [{"pairs": ["v"]}],
                     "metrics": {"v": {}}, "rounds": {"cv": "1%", "window": 2, "min": 2, "max": 6, "min_time": 0}})
    assert [case["rounds"] for case in run.cases] == [2, 6]


def test_a_teardown_finds_its_service_after_ctrl_c_and_is_excused_after_a_kill(assay):
    port = free_port()
    assay.spec({"services": redis_on(port), "shell": hold("trial"), "teardown": f"redis-cli -p {port} flushall"})
    process = start_held(assay, "trial")
    process.send_signal(signal.SIGINT)
    ended(process)
    assert not report(assay)["errors"] and not report(assay)["warnings"]
    kill_at(assay, "trial", "resume", "run")
    assay("resume", "run")
    assert "may have been down" in report(assay)["warnings"][0]


def test_a_pause_does_not_use_up_ready_timeout(assay):
    assay.spec({"services": {"s": {"shell": hold("start") + "; sleep 0.2; echo up; sleep 100", "ready": {"log": "up"},
                                   "ready_timeout": 3}}, "run": "true"})
    process = start_held(assay, "start")
    process.send_signal(signal.SIGTSTP)
    time.sleep(3.1)
    let_go(assay, "start")
    process.send_signal(signal.SIGCONT)
    assert ended(process)[0] == 0


def test_helpers_that_cannot_start_are_named(assay):
    run = assay.run({"services": {"s": {"run": "./server x", "ready": {"run": "nonesuch"}}}, "run": "true"}, status=1)
    assert "cannot start nonesuch" in run.trials[0]["reason"]
    run = assay.run({"services": {"s": {"run": "./server x", "stop": "nonesuch"}}, "run": "true"})
    assert "cannot start nonesuch" in run.warnings[0]


def test_sigterm_reaches_a_child_whose_parent_dies_of_it_first(assay):
    cpu = min(os.sched_getaffinity(0))
    assay.spec({"services": {"s": {"shell": "./server x & wait", "ready": {"log": "^listening"}, "fresh": True},
                             "busy": {"shell": "while :; do :; done"}},
                "run": "true", "rounds": 20})
    assay("run", preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert len((assay.folder / "polite").read_text().split()) == 20
