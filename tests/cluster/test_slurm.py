"""assay on a real Slurm: two nodes with two CPUs each, and arrays of four tasks at most."""
import os
import signal
from collections import Counter

import pytest

from findings import findings
from support import PATIENCE, is_alive, one, select, strict_json, wait_until

SWEEP = {
    "matrix": {"size": {"range": [1, 10]}},
    "variants": {"old": {"params": {"cost": 100}}, "new": {"params": {"cost": 70}}},
    "build": {"shell": "echo build {variant} >> hooks"},
    "setup": {"shell": "echo setup >> hooks; echo base=7", "per": "run", "name": "start"},
    "teardown": {"shell": "echo teardown >> hooks", "per": "run"},
    "run": "echo cycles={size * cost + round}",
    "extract": [{"pairs": ["cycles"]}, {"pairs": ["base"], "from": {"step": "start"}}],
    "metrics": {"cycles": {}, "base": {}},
    "rounds": 12,
    "provenance": {"commands": ["printenv SLURMD_NODENAME"]},
    "slurm": {"cases_per_job": 2, "exclusive": True, "time": "5m"},
}

# The first attempt at each case stands still in round 3, for as long as the file `hold` is there.
HELD = {
    "matrix": {"size": [1]},
    "variants": {"a": {}, "b": {"env": {"B": 1}}},
    "setup": [{"shell": "echo setup >> hooks", "per": "run"}, {"shell": "echo + >> case-hooks", "per": "case"}],
    "teardown": [{"shell": "echo teardown >> hooks", "per": "run"}, {"shell": "echo - >> case-hooks", "per": "case"}],
    "shell": """if [ {round} = 3 ] && mkdir held-{size} 2>/dev/null; then
                    echo $SLURM_JOB_ID $SLURMD_NODENAME $$ > held-{size}/draft; mv held-{size}/draft held-{size}/by
                    while [ -e hold ]; do sleep 0.1; done
                fi
                echo job=$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}5""",
    "extract": [{"pairs": ["job"]}],
    "rounds": 4,
    "slurm": {"grace": "3s"},
}
CUT_SHORT = [4, 5]  # two rounds, and the held trial if Slurm's signal reached it before its worker


def start_held(assay, **changes):
    """Gives the submitter, and the job, node and process of the trial that is held."""
    assay.spec({**HELD, **changes})
    assay.write("hold", "")
    submitter = assay.start("run", "--slurm", "--out", "run")
    held = assay.folder / "held-1/by"
    wait_until(lambda: held.exists() or submitter.poll() is not None)
    assert held.exists(), submitter.communicate()[1]
    return submitter, *held.read_text().split()


def finish(submitter, status=0):
    said = submitter.communicate(timeout=PATIENCE)[1]
    assert submitter.returncode == status, said
    return said


def check_complete(assay, superseded):
    """Every trial is counted once, and all of a case's come from one attempt."""
    results = strict_json((assay.folder / "run/results.json").read_text())
    timed = select(results["trials"], kind="timed")
    cases = {trial["case"] for trial in timed}
    assert results["complete"] and {trial["status"] for trial in timed} == {"pass"}
    assert Counter((trial["case"], trial["variant"], trial["round"]) for trial in timed) == {
        (case, variant, round): 1 for case in cases for variant in "ab" for round in (1, 2, 3, 4)}
    assert len({(trial["case"], trial["host"], trial["fields"]["job"]) for trial in timed}) == len(cases)
    assert len(select(results["trials"], kind="superseded")) in superseded
    assert strict_json(assay("report", "run", "--format", "json").stdout)["trials"] == results["trials"]
    return timed


def lines(assay, name):
    return (assay.folder / name).read_text().splitlines()


def test_a_sweep_of_more_jobs_than_an_array_holds_gives_the_results_of_a_local_run(assay, cluster):
    local = assay.run(SWEEP, env={"SLURMD_NODENAME": "here"})
    (assay.folder / "hooks").unlink()
    remote = assay.run(SWEEP, "--slurm")
    assert findings(remote.results) == findings(local.results)
    assert one(remote.comparisons, case="5", metric="cycles")["verdict"] == "better"
    assert lines(assay, "hooks") == ["build old", "build new", "setup", "teardown"]
    assert [len(list(batch.glob("*.log"))) for batch in sorted(remote.folder.glob("slurm/*"))] == [4, 1]
    assert {trial["host"] for trial in remote.trials} == {"n1", "n2"}
    assert len({(trial["case"], trial["host"]) for trial in remote.trials}) == 10
    assert remote.provenance["host"] == "n1, n2"
    for name, node in remote.provenance["nodes"].items():
        assert node["commands"] == {"printenv SLURMD_NODENAME": name}
    assert {path.name for path in local.folder.iterdir()} <= {path.name for path in remote.folder.iterdir()}
    assert (remote.folder / remote.trials[0]["dir"] / "stdout").read_text().startswith("cycles=")


def test_srun_reaches_the_nodes_that_a_case_asks_for(assay, cluster):
    run = assay.run({"matrix": {"nodes": [1, 2]}, "prefix": "srun", "env": {"WORD": "a,b c"},
                     "shell": 'echo "$SLURMD_NODENAME:$WORD"', "slurm": {"nodes": "{nodes}"}}, "--slurm")
    printed = {trial["case"]: sorted(lines(assay, run.folder / trial["dir"] / "stdout")) for trial in run.trials}
    assert printed["2"] == ["n1:a,b c", "n2:a,b c"] and len(printed["1"]) == 1


def test_max_jobs_holds_across_arrays(assay, cluster):
    assay.run({"matrix": {"size": [1, 2, 3]}, "shell": "mkdir busy && sleep 0.5 && rmdir busy",
               "slurm": {"max_jobs": 1, "time": "{size // 2 + 1}m"}}, "--slurm")


def test_a_requeued_job_starts_its_case_again(assay, cluster):
    submitter, job, _, _ = start_held(assay, prefix="srun")
    cluster("scontrol", "requeue", job)
    finish(submitter)
    assert check_complete(assay, superseded=CUT_SHORT)[0]["fields"]["job"] == float(f"{job}.15")
    assert lines(assay, "hooks") == ["setup", "teardown"] and lines(assay, "case-hooks") == ["+", "-", "+", "-"]


def test_a_case_on_a_downed_node_is_done_again_on_the_other(assay, cluster):
    submitter, _, node, _ = start_held(assay, slurm={"grace": "3s", "options": "--no-requeue"})
    cluster("scontrol", "update", f"nodename={node}", "state=down", "reason=test")
    try:
        assert "NODE_FAIL" in finish(submitter)
    finally:
        cluster("scontrol", "update", f"nodename={node}", "state=resume")
    assert check_complete(assay, superseded=CUT_SHORT)[0]["host"] != node


def test_the_jobs_outlive_a_killed_submitter(assay, cluster):
    submitter, job, _, _ = start_held(assay)
    submitter.kill()
    submitter.communicate()
    status = strict_json(assay("status", "run", "--format", "json").stdout)
    assert (status["state"], status["jobs"]) == ("running", {"running": 1, "pending": 0})
    assert "1 job running" in assay("resume", "run", "--rounds", 9, status=2).stderr
    again = assay.start("resume", "run")
    wait_until(lambda: len(list(assay.folder.glob("run/journal/*.jsonl"))) == 4)
    (assay.folder / "hold").unlink()
    finish(again)
    assert check_complete(assay, superseded=[0])[0]["fields"]["job"] == float(f"{job}.05")
    assert lines(assay, "hooks") == ["setup", "teardown"]


@pytest.mark.parametrize("how, status", [("ctrl-c", 130), ("assay cancel", 1), ("scancel", 1)])
def test_cancelling_ends_only_this_runs_jobs_and_the_run_can_be_resumed(assay, cluster, how, status):
    other = cluster("sbatch", "--parsable", "--hold", "--job-name=assay-0123456789ab-1", "--wrap=true").strip()
    submitter, _, _, process = start_held(assay, matrix={"size": [1, 2, 3]}, slurm={"max_jobs": 1})
    if how == "ctrl-c":
        submitter.send_signal(signal.SIGINT)
    elif how == "scancel":
        cluster("scancel", *{job.split("_")[0] for job in cluster.jobs()} - {other})
    else:
        assert "Cancelled 3 jobs" in assay("cancel", "run").stderr
    assert "assay resume run" in finish(submitter, status)
    assert cluster.jobs() == [other] and not is_alive(process)
    cluster("scancel", other)
    assert lines(assay, "hooks") == ["setup", "teardown"] and lines(assay, "case-hooks") == ["+", "-"]
    (assay.folder / "hold").unlink()
    assay("resume", "run")
    assert len(check_complete(assay, superseded=CUT_SHORT)) == 24


def test_a_detached_run_finishes_by_itself(assay, cluster):
    assay.spec({**HELD, "matrix": {"size": [1, 2]}})
    folder = "50%a 'run"
    assert assay("run", "--slurm", "--detach", "--out", folder).stdout == folder + "\n"
    cluster.wait_until(lambda: not cluster.jobs())
    assert "complete" in assay("status", folder).stdout and lines(assay, "hooks") == ["setup"]
    assert (assay.folder / folder / "slurm/1/1.log").exists()
    (assay.folder / folder).rename(assay.folder / "run")
    assay("resume", "run")
    assert len(check_complete(assay, superseded=[0])) == 16 and lines(assay, "hooks") == ["setup", "teardown"]


def test_a_refused_submission_leaves_no_job(assay, cluster):
    assay.spec({"matrix": {"where": ["main", "nowhere"]}, "run": "sleep 100", "slurm": {"partition": "{where}"}})
    assert "Invalid partition name" in assay("run", "--slurm", status=1).stderr
    assert not cluster.jobs()


def test_cpus_are_checked_inside_the_job(assay, cluster):
    assay.spec({"run": "true", "cpus": 1000})
    said = assay("run", "--slurm", status=1).stderr
    assert "FAILED" in said and "1000" in said.partition("before its worker began")[2]


def test_a_script_that_outlives_its_lost_node_is_recalled(assay, cluster):
    submitter, _, node, process = start_held(assay, slurm={"grace": "3s", "options": "--no-requeue"})
    os.kill(cluster.daemon(node), signal.SIGSTOP)
    try:
        cluster("scontrol", "update", f"nodename={node}", "state=down", "reason=test")
        finish(submitter)
        assert not is_alive(process)
    finally:
        os.kill(cluster.daemon(node), signal.SIGCONT)
        cluster("scontrol", "update", f"nodename={node}", "state=resume")
    assert check_complete(assay, superseded=CUT_SHORT)[0]["host"] != node
    assert lines(assay, "case-hooks") == ["+", "-", "+", "-"]
