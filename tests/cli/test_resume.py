"""assay resume and assay status, and run folders that were moved or damaged."""
import os
import shutil
import signal

import pytest

from mishaps import ended, hold, kill_at, let_go, lines, places, report, start_held
from support import one, select, strict_json

SPEC = {
    "matrix": {"n": ["x", "y"]}, "variants": {"a": {}, "b": {}}, "rounds": 2, "order": "listed",
    "shell": "echo {n}{variant}{round} | tee -a log; " + hold("{n}{variant}{round}") +
             "; [ ! -e fail-{n}{variant}{round} ]",
}
ALL = [(case, variant, number) for case in "xy" for number in (1, 2) for variant in "ab"]


def resume(assay, *words, folder="run", status=0):
    """Gives what it ran, and the results."""
    assay.write("log", "")
    assay("resume", folder, *words, status=status)
    return " ".join(lines(assay.folder / "log")), report(assay, folder)


def status_of(assay):
    return strict_json(assay("status", "run", "--format", "json").stdout)


def test_owed_teardowns_come_first_then_set_ups_and_warm_ups_then_what_is_missing(assay):
    hooks = {hook: {"shell": f"echo {hook}-{{n}}{{variant}} >> log"} for hook in ("setup", "teardown")}
    assay.spec({**SPEC, **hooks, "warmup": 1, "build": {"shell": "echo build >> log"}})
    kill_at(assay, "yb2")
    ran, results = resume(assay)
    assert ran == "teardown-yb teardown-ya setup-ya setup-yb ya0 yb0 ya2 yb2 teardown-ya teardown-yb"
    assert places(results) == ALL and places(results, "superseded") == [("y", "a", 2)]
    assert {summary["n"] for summary in results["summaries"]} == {2}
    assert len({trial["dir"] for trial in results["trials"]}) == len(results["trials"])
    assert resume(assay) == ("", results)


def test_blocks_go_on_in_the_block_that_was_cut_off(assay):
    assay.spec({**SPEC, "order": "blocks"})
    kill_at(assay, "xb2")
    assert resume(assay)[0] == "xb2 ya1 ya2 yb1 yb2"


def test_spread_finishes_the_round_in_all_cases_first(assay):
    assay.spec({**SPEC, "spread": True})
    kill_at(assay, "yb1")
    assert resume(assay)[0] == "ya1 yb1 xa2 xb2 ya2 yb2"


def test_the_run_keeps_its_spec_options_cases_and_working_folder(assay):
    assay.write("inputs/x", "")
    assay.write("inputs/y", "")
    assay.spec({**SPEC, "matrix": {"n": {"glob": "inputs/*"}}, "params": {"word": "old"},
                "after": {"shell": "echo {word}$E{args} >> log"}})
    kill_at(assay, "ya2", "run", "--out", "run", "--set", "word=w", "--env", "E=e", "--variants", "a", "--", "z")
    assay.write("inputs/new", "")
    assay.spec("no longer a spec")
    assay.write("log", "")
    assay("resume", "../run", cwd=assay.folder / "inputs")
    assert lines(assay.folder / "log") == ["ya2", "wez"]


def test_a_moved_folder_is_resumed_and_judged_again(assay):
    assay.spec({**SPEC, "setup": {"shell": "echo v=7", "name": "made"},
                "extract": [{"pairs": ["v"], "from": {"step": "made"}}]})
    kill_at(assay, "ya1")
    (assay.folder / "run").rename(assay.folder / "it's moved")
    assert places(resume(assay, folder="it's moved")[1]) == ALL
    shutil.move(assay.folder / "it's moved", assay.folder / "again")
    assay.spec({"extract": [{"regex": r"(?<w>\d)"}], "metrics": {"w": {}}, "checks": ["w == round"]}, "new.yaml")
    assert [(trial["status"], trial["fields"]["w"]) for trial in report(assay, "again", "--spec", "new.yaml")["trials"]
            ] == [("pass", number) for _, _, number in ALL]
    assert not (assay.folder / "run").exists()


def test_a_changed_program_is_refused_until_it_is_forced(assay):
    program = assay.write("tool", "#!/bin/sh\n" + hold("$1"), executable=True)
    assay.spec({"run": "./tool {round}", "rounds": 2})
    kill_at(assay, "2")
    program.write_text("#!/bin/sh\n")
    said = assay("resume", "run", status=2).stderr
    assert "tool" in said and "--force" in said and len(report(assay)["trials"]) == 1
    results = resume(assay, "--force")[1]
    assert len(places(results)) == 2 and any("--force" in text and "tool" in text for text in results["warnings"])


def test_retry_failed_runs_the_rounds_of_failures_again(assay):
    failure = assay.write("fail-xb1", "")
    assay.spec(SPEC)
    assay("run", "--out", "run", status=1)
    assert resume(assay, status=1)[0] == ""
    assert resume(assay, "--retry-failed", status=1)[0] == "xa1 xb1"
    failure.unlink()
    ran, results = resume(assay, "--retry-failed")
    assert ran == "xa1 xb1" and sorted(places(results)) == sorted(ALL)
    assert [trial["status"] for trial in select(results["trials"], kind="superseded")] == ["pass", "failed"] * 2


@pytest.mark.parametrize("stage", ["build", "setup", "warmup", "evidence"])
@pytest.mark.parametrize("rounds", [2, {"min": 2, "max": 2}])
def test_retry_failed_mends_any_stage(assay, stage, rounds):
    check = {"shell": "[ {variant} = a ] || [ ! -e fail-xb0 ]"}
    failure = assay.write("fail-xb0", "")
    assay.spec({**SPEC, "rounds": rounds, stage: 1 if stage == "warmup" else check})
    assay("run", "--out", "run", status=1)
    failure.unlink()
    results = resume(assay, "--retry-failed")[1]
    assert sorted(places(results)) == sorted(ALL) and {one["rounds"] for one in results["comparisons"]} == {2}


def test_retry_failed_brings_back_a_variant_that_auto_gave_up_on(assay):
    failure = assay.write("broken", "")
    assay.spec({"variants": {"a": {}, "b": {}}, "shell": "[ {variant} = a ] || [ ! -e broken ]",
                "rounds": {"min": 8, "max": 8}})
    assay("run", "--out", "run", status=1)
    failure.unlink()
    assert one(resume(assay, "--retry-failed")[1]["comparisons"], metric="wall")["rounds"] == 8


def test_retry_failed_leaves_what_is_tolerated(assay):
    assay.write("fail-xb1", "")
    assay.spec({**SPEC, "tolerate": ["failed"]})
    assay("run", "--out", "run")
    assert resume(assay, "--retry-failed")[0] == ""


def test_fail_fast_leaves_a_run_that_can_be_finished(assay):
    failure = assay.write("fail-xa2", "")
    assay.spec(SPEC)
    assay("run", "--out", "run", "--fail-fast", status=1)
    failure.unlink()
    assert places(resume(assay, "--retry-failed")[1]) == ALL


@pytest.mark.parametrize("rounds", [2, {"min": 2, "max": 2}])
def test_rounds_extends_a_run_even_across_a_kill(assay, rounds):
    assay.spec({**SPEC, "rounds": rounds})
    assay("run", "--out", "run")
    kill_at(assay, "yb3", "resume", "run", "--rounds", 3)
    ran, results = resume(assay)
    assert ran == "ya3 yb3" and results["complete"] and {one["rounds"] for one in results["comparisons"]} == {3}


def test_rounds_cannot_shorten_a_run(assay):
    run = assay.run(SPEC)
    assert "2 rounds already" in assay("resume", run.folder, "--rounds", 1, status=2).stderr
    assert report(assay, run.folder) == run.results


def test_a_live_run_is_read_but_not_taken_and_a_dead_one_is_taken(assay):
    assay.spec(SPEC)
    process = start_held(assay, "yb1")
    status = status_of(assay)
    assert (status["state"], status["cases_done"], status["trials"]) == ("running", 1, 5)
    assert str(process.pid) in status["writer"] and str(process.pid) in assay("resume", "run", status=(1, 2)).stderr
    assert places(report(assay)) == ALL[:5]
    process.send_signal(signal.SIGKILL)
    ended(process)
    assert status_of(assay)["state"] == "stopped" and "assay resume run" in assay("status", "run").stdout
    let_go(assay, "yb1")
    assert places(resume(assay)[1]) == ALL and status_of(assay)["state"] == "complete"


def test_of_resumes_that_start_together_one_does_the_work(assay):
    assay.spec(SPEC)
    kill_at(assay, "xa1")
    assay.write("log", "")
    rivals = [assay.start("resume", "run") for _ in range(6)]
    assert 0 in [ended(rival)[0] for rival in rivals]
    assert len(lines(assay.folder / "log")) == len(ALL) and places(report(assay)) == ALL


def test_a_torn_last_line_is_dropped_and_done_again(assay):
    assay.spec(SPEC)
    kill_at(assay, "ya2")
    journal = assay.folder / "run/journal/1.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    ran, results = resume(assay)
    assert ran == "ya1 yb1 ya2 yb2" and places(results) == ALL
    assert not [text for text in results["warnings"] if "journal" in text]


@pytest.mark.parametrize("is_complete", [False, True])
def test_damage_is_reported_with_its_line_and_the_round_is_done_again(assay, is_complete):
    assay.spec({**SPEC, "matrix": {"n": ["x"]}})
    assay("run", "--out", "run") if is_complete else kill_at(assay, "xb2")
    journal = assay.folder / "run/journal/1.jsonl"
    texts = journal.read_text().split("\n")
    index = next(index for index, text in enumerate(texts) if '"trial"' in text)
    texts[index] = texts[index].replace('"wall":0', '"wall":9')
    journal.write_text("\n".join(texts))
    damaged = report(assay)
    assert any(f"Line {index + 1} of journal/1.jsonl" in text for text in damaged["warnings"])
    assert places(damaged)[:2] == ALL[1:3]
    assert sorted(places(resume(assay)[1])) == sorted(ALL[:4])


def test_what_a_killed_trial_left_in_scratch_is_removed(assay):
    assay.spec({"shell": "touch {dir.scratch}/big; " + hold("trial")})
    kill_at(assay, "trial")
    assert list(assay.folder.glob("run/scratch/*/big"))
    resume(assay)
    assert not (assay.folder / "run/scratch").exists()


def test_judging_again_launches_nothing_and_keeps_superseded_trials_out(assay):
    assay.spec({**SPEC, "setup": {"shell": "echo setup >> log"}})
    kill_at(assay, "xb2")
    resume(assay)
    assay.write("log", "")
    before = {path: path.read_bytes() for path in (assay.folder / "run").rglob("*") if path.is_file()}
    assay.spec({**SPEC, "matrix": {"n": {"command": "sh -c 'echo axis >> log; echo x'"}},
                "extract": [{"regex": r"(?<w>\d)"}], "metrics": {"w": {}}})
    assert [summary["n"] for summary in report(assay, "run", "--spec", "assay.yaml")["summaries"]] == [2] * 4
    assert not lines(assay.folder / "log")
    assert {path: path.read_bytes() for path in (assay.folder / "run").rglob("*") if path.is_file()} == before


def test_judging_again_says_what_it_cannot_make_up_for(assay):
    spec = {"variants": {"a": {}, "b": {}}, "run": "echo v=1.00{round} {variant}", "metrics": {"v": {}}}
    run = assay.run({**spec, "extract": [{"regex": r"w=(?<v>\S+)"}]}, status=1)
    assay.spec({**spec, "extract": [{"regex": r"v=(?<v>\S+)"}]})
    said = " ".join(assay("report", run.folder, "--spec", "assay.yaml").stdout.split())
    assert "start a new run" in said and "assay resume" not in said
    for stdout, is_blind in ("discard", True), ("pipe", True), (None, False):
        run = assay.run({"run": "echo sum", **({"stdout": stdout} if stdout else {})})
        assay.spec({"checks": [{"lacks": "error"}]})
        assert ("`lacks`" in str(report(assay, run.folder, "--spec", "assay.yaml")["warnings"])) == is_blind


@pytest.mark.parametrize("spec, variable, said", [
    ({"run": "tool"}, "PATH", "two/tool"), ({"run": "echo {env.PLACE} {dir.case}"}, "PLACE", "/two:"),
    ({"run": "true", "env": {"COPY": "{env.PLACE}"}}, "PLACE", "COPY")])
def test_a_command_that_the_new_environment_changes_is_refused(assay, spec, variable, said):
    env = {}
    for name in "one", "two":
        tool = assay.write(f"{name}/tool", f"#!/bin/sh\necho {name}", executable=True)
        env[name] = {variable: f"{tool.parent}:{os.environ['PATH']}"}
    shutil.move(assay.run(spec, env=env["one"]).folder, assay.folder / "run")
    assay("resume", "run", "--rounds", 2, env=env["one"])
    assert said in assay("resume", "run", "--rounds", 3, env=env["two"], status=2).stderr
    assay("resume", "run", "--rounds", 3, "--force", env=env["two"])
    assay("resume", "run", "--rounds", 4, env=env["two"])
    assert any("--force" in text for text in report(assay)["warnings"])
