"""Nothing that was launched outlives its launch, its slot or assay."""
import os
import signal
import time
from pathlib import Path

import pytest

from launcher import (HOG, MIB, NOOP, STRAYS, command, finish, kernel, launch, next_outcome, proceed, process_status,
                      read_pid, shell, start, strays_are_gone)
from support import PATIENCE, is_alive, wait_until


def start_strays(folder, *words, env=None, **options):
    """Gives the driver and the slot's process id, once the strays are all there."""
    script = f"echo $PPID > slot; exec {STRAYS} stay"
    driver = start(folder, *shell(script, then="start", **options), *words, env=env, start_new_session=True)
    wait_until((folder / "ready").exists)
    assert not strays_are_gone(folder)
    return driver, read_pid(folder / "slot")


@pytest.mark.parametrize("children_files", ["yes", "no"])
def test_what_a_launch_leaves_is_gone_when_it_ends(tmp_path, children_files):
    driver = start(tmp_path, *command(STRAYS, "leave"), "pause", env=kernel(children=children_files))
    outcome = next_outcome(driver)
    assert strays_are_gone(tmp_path)
    assert (outcome["ending"], outcome["left_running"]) == ("exit code 0", False)
    proceed(driver)
    finish(driver)


def test_a_timeout_ends_the_whole_tree(tmp_path):
    driver, _ = start_strays(tmp_path, "wait", "pause", timeout=1)
    outcome = next_outcome(driver)
    assert strays_are_gone(tmp_path)
    assert (outcome["ending"], outcome["signal"]) == ("timed out", signal.SIGKILL)
    proceed(driver)
    finish(driver)


@pytest.mark.parametrize("words", [["stop=0", "wait"], ["stop=1000", "stop=0.05", "wait"], ["stop=1000", "close"]])
def test_stopping_or_closing_ends_the_whole_tree(tmp_path, words):
    driver, _ = start_strays(tmp_path, "pause", *words, "pause")
    proceed(driver)
    assert next_outcome(driver).get("ending", "stopped") == "stopped"
    assert strays_are_gone(tmp_path)
    proceed(driver)
    finish(driver)


def test_a_stop_gives_even_a_stopped_child_time_to_tidy_up(tmp_path):
    script = """sh -c 'trap "sleep 0.1; echo > tidied; exit" TERM; echo $$ > pid; kill -STOP $$' & wait"""
    driver = start(tmp_path, *shell(script, then="start"), "pause", "stop=100", "wait")
    pid = wait_until(lambda: read_pid(tmp_path / "pid"))
    wait_until(lambda: process_status(pid)[0] == "T")
    proceed(driver)
    assert finish(driver)[0]["ending"] == "stopped"
    assert (tmp_path / "tidied").exists()


def test_kept_leftovers_last_until_a_stop_and_are_gone_before_the_next_launch(tmp_path):
    is_free = command("flock", "-n", "alive", "true")
    outcomes = launch(tmp_path, *command(STRAYS, "leave", keep=1), "keep=1", *is_free, "stop=0.1", *is_free)
    assert [(outcome["ending"], outcome["left_running"]) for outcome in outcomes] == [
        ("exit code 0", True), ("exit code 1", True), ("exit code 0", False)]


@pytest.mark.parametrize("victim", ["assay", "assay's group", "supervisor", "slot", "assay and supervisor"])
def test_kill_9_leaves_no_process_and_no_cgroup(tmp_path, victim):
    driver, slot = start_strays(tmp_path, "wait", memory=1024 * MIB)
    supervisor = int(process_status(slot)[1])
    pids = {"assay": driver.pid, "assay's group": -driver.pid, "supervisor": supervisor, "slot": slot}
    for name in victim.split(" and "):
        os.kill(pids[name], signal.SIGKILL)
    _, complaint = driver.communicate(timeout=PATIENCE)  # returns only if nobody keeps the pipes open
    assert strays_are_gone(tmp_path)
    wait_until(lambda: not is_alive(slot) and not is_alive(supervisor))
    assert not list(Path("/sys/fs/cgroup").rglob(f"assay-{slot}"))
    assert "assay" in victim or "supervisor process was killed" in complaint


def test_no_other_signal_disturbs_the_slot_or_the_supervisor(tmp_path):
    script = """keeper=$(cut -d ' ' -f 4 /proc/$PPID/stat)
                for name in HUP INT QUIT TERM TSTP USR1 PIPE RTMIN; do kill -s $name $PPID $keeper; done
                kill -STOP $PPID; kill -KILL 0"""
    outcomes = launch(tmp_path, *shell(script), *command(NOOP))
    assert [outcome["ending"] for outcome in outcomes] == ["killed by SIGKILL", "exit code 0"]


def test_a_suspended_tree_stands_still_and_its_timeout_waits(tmp_path):
    os.mkfifo(tmp_path / "gate")
    script = "setsid sh -c 'echo $$ > pid; cat gate' & wait"
    driver = start(tmp_path, *shell(script, then="start", timeout=1.5), "pause", "suspend", "pause", "continue", "wait",
                   *command(NOOP))
    pid = wait_until(lambda: read_pid(tmp_path / "pid"))
    proceed(driver)
    wait_until(lambda: process_status(pid)[0] == "T")
    time.sleep(1.6)
    proceed(driver)
    (tmp_path / "gate").write_text("go")
    first, second = finish(driver)
    assert (first["ending"], first["was_suspended"], second["was_suspended"]) == ("exit code 0", True, False)


def test_a_program_stopped_from_outside_counts_as_suspended(tmp_path):
    script = """(until grep -q '^State:.T' /proc/$$/status; do sleep 0.01; done; sleep 0.2; kill -CONT $$) &
                kill -STOP $$"""
    assert launch(tmp_path, *shell(script))[0]["was_suspended"]


def without_cgroups(folder):
    (folder / "root/proc/self").mkdir(parents=True)
    (folder / "root/proc/self/cgroup").write_text("")
    return kernel(root=folder / "root")


@pytest.mark.parametrize("method", ["cgroup", "sampling"])
def test_a_memory_limit_covers_the_tree_and_counts_shared_pages_once(tmp_path, method):
    limit = {"memory": 48 * MIB}
    together, shared, alone, after = launch(
        tmp_path, *command(HOG, 20, 4, "own", 100, **limit), *command(HOG, 20, 4, "shared", 0.2, **limit),
        *command(HOG, 64, 1, "own", 0, **limit), *command(NOOP),
        env=without_cgroups(tmp_path) if method == "sampling" else None)
    if method == "cgroup" and "cgroup" not in together["memory_method"]:
        pytest.skip("this machine grants no memory cgroup")
    assert method in together["memory_method"]
    assert together["ending"] == alone["ending"] == "passed its memory limit"
    assert shared["ending"] == after["ending"] == "exit code 0"
    assert after["memory_method"] is None


def fake_cgroup_v2(folder, files):
    root = folder / "root"
    mounts = f"30 25 0:26 / {root}/groups rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
    for name, text in {"proc/self/cgroup": "0::/user/own\n", "proc/self/mountinfo": mounts, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_version_2_cgroup_is_set_up_joined_read_and_removed(tmp_path):
    root = fake_cgroup_v2(tmp_path, {"groups/user/own/cgroup.subtree_control": "cpu memory\n"})
    script = "echo oom_kill 1 > root/groups/user/own/assay-$PPID/memory.events"
    outcome, = launch(tmp_path, *shell(script, memory=64 * MIB), env=kernel(root=root))
    assert (outcome["ending"], outcome["memory_method"]) == ("passed its memory limit", "a cgroup (version 2)")
    written = [(root / "removed" / name).read_text() for name in ("memory.max", "memory.swap.max", "cgroup.procs")]
    assert written == [str(64 * MIB), "0", "0"]


@pytest.mark.parametrize("own_limit", ["max", "1000000000"])
def test_a_cgroup_goes_beside_ours_only_if_that_escapes_no_limit(tmp_path, own_limit):
    root = fake_cgroup_v2(tmp_path, {"groups/user/cgroup.subtree_control": "memory pids\n",
                                     "groups/user/own/memory.max": own_limit + "\n"})
    outcome, = launch(tmp_path, *command(NOOP, memory=64 * MIB), env=kernel(root=root))
    assert ("cgroup" in outcome["memory_method"]) == (own_limit == "max" and os.geteuid() != 0)


def test_steal_and_throttling_are_the_growth_of_the_kernels_totals(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu%d 1 2 3 4 5 6 7 %d 0 0\nintr 5\n"
    root = fake_cgroup_v2(tmp_path, {"proc/stat": stat % (cpu, 100), "later": stat % (cpu, 130),
                                     "groups/user/own/cpu.max": "max 100000\n", "groups/user/cpu.max": "5000 100000\n",
                                     "groups/user/cpu.stat": "nr_throttled 3\nthrottled_usec 1000000\n"})
    script = "cp root/later root/proc/stat; echo throttled_usec 1250000 > root/groups/user/cpu.stat; sleep 0.1"
    outcome, = launch(tmp_path, *shell(script, cpu=cpu), env=kernel(root=root))
    assert (outcome["steal"], outcome["throttled"]) == pytest.approx((0.3, 0.25))


def test_throttling_is_absent_without_a_quota(tmp_path):
    assert launch(tmp_path, *command("sleep", 0.1), env=without_cgroups(tmp_path))[0]["throttled"] is None


def test_a_flood_is_ended_and_cut_and_the_short_log_is_kept(tmp_path):
    script = "echo why >&2; head -c 200000 /dev/zero; sleep 100"
    outcome, = launch(tmp_path, *shell(script, out="out", err="err", max_output=1000))
    assert (outcome["ending"], outcome["stdout_bytes"]) == ("passed its output limit", 996)
    assert ((tmp_path / "out").stat().st_size, (tmp_path / "err").read_text()) == (996, "why\n")


@pytest.mark.parametrize("size, ending", [(1000, "exit code 0"), (1001, "passed its output limit")])
def test_the_output_limit_is_exact_even_for_a_quick_program(tmp_path, size, ending):
    (tmp_path / "log").write_text("x" * 5000)
    outcome, = launch(tmp_path, *command("head", "-c", size, "/dev/zero", out="+log", max_output=1000))
    assert (outcome["ending"], (tmp_path / "log").stat().st_size) == (ending, 6000)


def test_the_output_limit_holds_for_what_is_left_running(tmp_path):
    os.mkfifo(tmp_path / "gate")
    script = "(cat gate; head -c 5000 /dev/zero; sleep 100) & echo $! > pid"
    driver = start(tmp_path, *shell(script, keep=1, out="log", max_output=1000), "pause")
    assert next_outcome(driver)["left_running"]
    (tmp_path / "gate").write_text("go")
    wait_until(lambda: not is_alive(read_pid(tmp_path / "pid")) and (tmp_path / "log").stat().st_size == 1000)
    proceed(driver)
    finish(driver)
