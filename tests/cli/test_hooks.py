import pytest

from support import is_alive, one, select


def log(text):
    return {"shell": f"echo {text} >> log"}


def logged(assay):
    return (assay.folder / "log").read_text().split()


def test_the_order_of_all_hooks(assay):
    assay.run({
        "matrix": {"n": [1, 2]}, "variants": {"a": {}, "b": {}}, "rounds": 1, "order": "listed",
        "build": log("build-{variant}"),
        "setup": [log("up-{n}{variant}"), {**log("up-{n}"), "per": "case"}, {**log("up"), "per": "run"}],
        "teardown": [log("down-{n}{variant}"), {**log("down-{n}"), "per": "case"}, {**log("down"), "per": "run"}],
        "before": log("before"), "after": log("after"), **log("{n}{variant}")})
    case = "up-N up-Na up-Nb before Na after before Nb after down-Na down-Nb down-N"
    assert logged(assay) == f"build-a build-b up {case.replace('N', '1')} {case.replace('N', '2')} down".split()


def test_a_step_gets_env_and_cwd_but_no_other_launch_key(assay):
    (assay.folder / "sub").mkdir()
    assay.run("""
        matrix: {n: [4]}
        env: {PLAIN: p, BY_CASE: "{n}", DROPPED: d}
        cwd: sub
        prefix: env PREFIXED=1
        build: {shell: 'echo $PLAIN ${BY_CASE-none} >> ../log'}
        before: {shell: 'echo $BY_CASE ${PREFIXED-none} ${DROPPED-none} $OWN >> ../log', env: {DROPPED: null, OWN: o}}
        run: 'true'
        """)
    assert logged(assay) == "p none 4 none none o".split()


@pytest.mark.parametrize("hook", ["build", "setup", "before"])
def test_a_failed_hook_is_an_outcome_of_its_variant_alone(assay, hook):
    run = assay.run({
        "variants": {"good": {}, "bad": {hook: [{"shell": "echo out of widgets; exit 4"}, log("never")]}},
        "run": "true", "rounds": 2, "teardown": log("down-{variant}"), "failures": {"widgets": "of widgets"},
    }, status=1)
    assert {(t["status"], t["failure"]) for t in select(run.trials, variant="bad")} == {("error", "widgets")}
    assert len(select(run.trials, variant="good", status="pass")) == 2
    assert f"{hook} failed: exit code 4" in select(run.trials, variant="bad")[0]["reason"]
    assert "out of widgets" in run.stdout
    assert sorted(logged(assay)) == (["down-good"] if hook == "build" else ["down-bad", "down-good"])


def test_after_runs_when_the_trial_failed_and_counts_only_if_nothing_else_did(assay):
    run = assay.run("""
        matrix: {code: [0, 3]}
        shell: exit {code}
        after: {shell: 'echo {exit_code} >> log; false'}
        """, status=1)
    assert [trial["status"] for trial in run.trials] == ["error", "failed"]
    assert logged(assay) == ["0", "3"]


def test_a_failed_teardown_fails_the_run_and_its_other_steps_still_run(assay):
    run = assay.run({"run": "true", "teardown": [{"shell": "echo stuck; false"}, log("second")]}, status=1)
    assert run.trials[0]["status"] == "pass" and "stuck" in run.stdout
    assert logged(assay) == ["second"]


def test_a_step_s_timeout(assay):
    run = assay.run("{run: 'true', before: {run: sleep 100, timeout: 50ms}}", status=1)
    assert "timed out" in run.trials[0]["reason"]


def test_a_failed_warm_up_is_not_timed(assay):
    run = assay.run("""
        variants: {good: {}, bad: {}}
        run: echo {variant}
        checks: [{lacks: bad}]
        warmup: 2
        rounds: 2
        """, status=1)
    assert [(trial["kind"], trial["round"]) for trial in select(run.trials, variant="good")] == [
        ("warmup", 0), ("warmup", 0), ("timed", 1), ("timed", 2)]
    assert one(run.trials, variant="bad")["status"] == "wrong"
    assert one(run.summaries, metric="wall")["n"] == 2


def test_named_steps_give_fields_and_text(assay):
    run = assay.run("""
        build: {name: compile, run: echo size=40}
        after:
          - {name: probe, shell: 'echo depth={round}; echo depth=99 >&2'}
          - {name: never, if: 'false', run: 'false'}
        run: 'true'
        rounds: 8
        extract:
          - {pairs: [size], from: {step: compile}}
          - {pairs: [depth], from: {step: probe}}
          - {pairs: [absent], from: {step: never}}
        metrics: {depth: {}, size: {}, compile_wall: {}}
        """)
    fields = run.trials[-1]["fields"]
    assert (fields["size"], fields["depth"]) == (40, 8)
    assert {"compile_wall", "compile_cpu", "probe_max_rss"} <= set(fields) and "never_wall" not in fields
    # One build is one measurement, however many trials follow it.
    assert {summary["metric"]: summary["n"] for summary in run.summaries} == {"depth": 8, "size": 1, "compile_wall": 1}


def test_what_a_hook_leaves_lives_until_the_run_ends_and_what_a_trial_leaves_does_not(assay):
    assay.run("""
        setup: {shell: 'sleep 100 & echo $! > hook.pid'}
        shell: kill -0 $(cat hook.pid) && {{ sleep 100 & echo $! > trial.pid; }}
        after: {shell: '! kill -0 $(cat trial.pid)'}
        rounds: 2
        """)
    assert not is_alive((assay.folder / "hook.pid").read_text())
