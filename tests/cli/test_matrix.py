"""Cases and variants."""
import json

import pytest

from support import one, printed


def cases(assay, matrix, *words, **keys):
    return [trial["case"] for trial in assay.run({"matrix": matrix, "run": "true", **keys}, *words).trials]


def test_the_last_axis_varies_fastest(assay):
    assert cases(assay, {"a": [1, 2], "b": ["x", "y"]}) == ["a=1,b=x", "a=1,b=y", "a=2,b=x", "a=2,b=y"]


def test_without_a_matrix_the_case_is_named_after_the_spec(assay):
    assert assay.run("{name: solo, run: 'true'}").trials[0]["case"] == "solo"


@pytest.mark.parametrize("source, names", [
    ({"range": [1, 3]}, "1 2 3"),
    ({"range": [1, 20], "factor": 2}, "1 2 4 8 16"),
    ({"range": [1, 1000], "factor": 10}, "1 10 100 1000"),
    ({"range": [0.1, 0.4], "step": 0.1}, "0.1 0.2 0.3 0.4"),
    ({"range": [3, -3], "step": -3}, "3 0 -3"),
    ({"glob": "data/*.txt"}, "a.txt b.txt"),
    ({"glob": "data/**/*.txt"}, "a.txt b.txt deep/er/c.txt"),
    ({"glob": "data/deep/**"}, "er/c.txt"),
    ({"executables": "bin", "match": "^bench"}, "bench1 bench2"),
    ({"json": "list.json", "name": "id"}, "z {y}"),
    ({"csv": "table.csv", "name": "id"}, "q 7"),
    ({"regex": r"case (\w+):", "file": "main.c"}, "ONE TWO"),
    ({"command": r"printf 'p\n\nq\n'"}, "p q"),
    ({"join": [{"glob": "data/*.txt"}, {"json": "absent", "optional": True}, ["b.txt", "extra"]]}, "a.txt b.txt extra"),
])
def test_sources(assay, source, names):
    for name in ("data/b.txt", "data/a.txt", "data/.hidden.txt", "data/deep/er/c.txt", "bin/bench.txt", "bin/benchd/x"):
        assay.write(name, "")
    for name in ("bin/bench2", "bin/bench1", "bin/other"):
        assay.write(name, "", executable=True)
    assay.write("list.json", json.dumps([{"id": "z"}, {"id": "{y}"}]))
    assay.write("table.csv", "id,n\nq,1\n7,2\n")
    assay.write("main.c", "case ONE:\ncase TWO:\n")
    assert cases(assay, {"x": source}) == names.split()


def test_members_of_a_value_and_with(assay):
    assay.write("in/a b.txt", "contents\n")
    run = assay.run("""
        matrix: {file: {join: [{glob: 'in/*', with: {flag: -n}}]}}
        cwd: /
        run: "cat {file.flag} {file.path}"
        """)
    assert printed(run, run.trials[0]).split() == ["1", "contents"]
    assert run.trials[0]["case"] == "a b.txt"


@pytest.mark.parametrize("matrix, said", [
    ({"x": []}, "no values"),
    ({"x": {"glob": "*.none"}}, "found nothing"),
    ({"x": {"range": [5, 1]}}, "never gets"),
    ({"x": {"range": [1, 10**9]}}, "limit"),
    ({"x": {"range": [1, 2000]}, "y": {"range": [1, 2000]}}, "limit"),
    ({"x": {"json": "absent.json"}}, "absent.json"),
    ({"x": {"command": "false"}}, "exit code 1"),
    ({"x": [{"size": 1}]}, "without a name"),
    ({"x": [1, 1]}, "two cases are named '1'"),
])
def test_bad_axes(assay, matrix, said):
    assert said in assay.refusal({"matrix": matrix, "run": "true"})


def test_exclude_and_case_names(assay):
    matrix = {"a": [1, 2], "b": [1, 2]}
    assert cases(assay, matrix, exclude=["a > b", "a + b == 4"], case="{a}x{b}") == ["1x1", "1x2"]
    assert "drops every point" in assay.refusal({"matrix": matrix, "exclude": "true", "run": "true"})
    assert ".name" in assay.refusal({"matrix": {"a": [{"name": "p"}]}, "exclude": "a == 'p'", "run": "true"})


def test_choosing_cases(assay):
    assert cases(assay, {"n": {"range": [1, 30]}}, "--only", "1?", "--only", "5", "--slice", "0:3") == ["5", "10", "11"]
    assert cases(assay, {"n": [1, 2]}, "--set", "n=1.50,{x}") == ["1.50", "{x}"]
    assert cases(assay, {"n": {"command": "seq 5"}}, "--set", "n=2,4") == ["2", "4"]
    assert "no value named '9'" in assay.refusal({"matrix": {"n": {"command": "seq 5"}}, "run": "a"}, "--set", "n=9")


def test_skip_if_gives_one_skipped_trial_and_runs_no_hook(assay):
    run = assay.run("""
        matrix: {n: [1, 2]}
        variants: {a: {}, b: {}}
        skip_if: n == 2 and variant == 'b'
        setup: touch {n}{variant}
        run: echo {variant}
        rounds: 3
        """)
    assert one(run.trials, case="2", variant="b")["status"] == "skipped"
    assert len(run.trials) == 10
    assert {path.name for path in assay.folder.glob("[12][ab]")} == {"1a", "1b", "2a"}


@pytest.mark.parametrize("words", [[], ["--jobs", "3"]])
@pytest.mark.parametrize("spread", [False, True])
def test_stop_if_ends_one_variant_s_sweep(assay, words, spread):
    run = assay.run({
        "matrix": {"limit": [2, 3], "load": [1, 2, 3, 4]}, "case": "{limit}-{load}", "spread": spread, "rounds": 1,
        "variants": {"weak": {"params": {"cost": 1}}, "strong": {"params": {"cost": 0}}},
        "run": "echo latency={load * cost}", "extract": [{"pairs": ["latency"]}], "stop_if": "latency >= limit",
    }, *words)
    skipped = {(trial["case"], trial["variant"]) for trial in run.trials if trial["status"] == "skipped"}
    assert skipped == {("2-3", "weak"), ("2-4", "weak"), ("3-4", "weak")}


VARIANTS = """
    params: {x: top, y: top}
    flags: {--p: 1, --q: 2}
    variants:
      a: {params: {x: a}, flags: {--p: false}}
      b: {like: a, params: {y: b}, reference: null}
      c: {like: b, reference: [a, b]}
    run: "echo {x} {y}"
    rounds: 1
    """


def outputs(run):
    return {trial["variant"]: printed(run, trial).strip() for trial in run.trials}


def pairs(run):
    return {(comparison["variant"], comparison["reference"]) for comparison in run.comparisons}


def test_like_and_reference(assay):
    run = assay.run(VARIANTS)
    assert outputs(run) == {"a": "a top --q 2", "b": "a b --q 2", "c": "a b --q 2"}
    assert pairs(run) == {("c", "a"), ("c", "b")}


def test_set_reaches_one_variant_and_not_its_copies(assay):
    run = assay.run(VARIANTS, "--set", "a.x=mine", "--set", "y={all}", "--variant", "d=c", "--set", "d.y=own")
    assert [text.removesuffix(" --q 2") for _, text in sorted(outputs(run).items())] == [
        "mine {all}", "a {all}", "a {all}", "a own"]
    assert pairs(run) == {("c", "a"), ("c", "b"), ("d", "a"), ("d", "b")}


def test_keeping_some_variants(assay):
    assert pairs(assay.run(VARIANTS, "--variants", "b,c")) == {("c", "b")}


def test_a_variant_s_own_matrix(assay):
    spec = """
        variants:
          old: {matrix: {level: [1, 3]}}
          new: {matrix: {level: [1, 2, 3]}, exclude: level == 2, reference: old}
        run: echo {variant}
        rounds: 1
        """
    run = assay.run(spec)
    assert set(outputs(run)) == {"old,level=1", "old,level=3", "new,level=1", "new,level=3"}
    assert pairs(run) == {
        ("old,level=3", "old,level=1"), ("new,level=1", "old,level=1"), ("new,level=3", "old,level=3")}
    assert set(outputs(assay.run(spec, "--variants", "old,level=3,new", "--set", "new.level=5"))) == {
        "old,level=3", "new,level=5"}


def test_control_is_a_twin_that_shares_the_set_up(assay):
    run = assay.run("""
        variants: {a: {}, b: {}}
        setup: mkdir {variant}
        run: echo {variant}
        compare: {control: true}
        rounds: 1
        """)
    assert outputs(run) == {"a": "a", "b": "b", "control": "a"}
    assert pairs(run) == {("b", "a"), ("control", "a")}
    assert not [warning for warning in run.warnings if "identical" in warning]


def test_stop_if_is_true_of_a_trial_if_it_is_true_of_a_row(assay):
    run = assay.run("""
        matrix: {load: [1, 2, 3]}
        run: echo t=1 t={load * 5} t=1
        extract: [{regex: 't=(?<t>\\d+)', take: all}]
        stop_if: t >= 10
        """)
    assert [trial["status"] for trial in run.trials] == ["pass", "pass", "skipped"]


def test_several_values_for_an_axis_leave_a_param_of_that_name_alone(assay):
    spec = "{variants: {fixed: {params: {n: 1}}, swept: {matrix: {n: [2]}}}, run: 'echo {n}', rounds: 1}"
    assert outputs(assay.run(spec, "--set", "n=8,16")) == {"fixed": "1", "swept,n=8": "8", "swept,n=16": "16"}


@pytest.mark.parametrize("kind, text, command, expected", [
    ("csv", "n\n0,5\n1,5\n2,5\n", "{c}", "0.5 1.5 2.5"), ("csv", "My sizes\n\nname\na\nb\n", "{c}", "a b"),
    ("csv", "Sweep, March\nname,n\na,1\nb,2\n", "{c}", "a b"), ("csv", "Sweep;2024;\nid;n;m\na;1;2\n", "{c.n}", "1"),
    ("csv", "name,Fast\na,TRUE\nb,FALSE\n", "{c.fast and 'on' or 'off'}", "on off"),
    ("json", '[{"Name": "a", "Batch Size": 4}]', "{c}-{c.batch_size}", "a-4")])
def test_an_axis_file_reads_as_its_author_meant(assay, kind, text, command, expected):
    assay.write("axis", text)
    run = assay.run({"matrix": {"c": {kind: "axis"}}, "run": ["true", command]})
    assert [trial["argv"][1] for trial in run.trials] == expected.split()


def test_a_table_without_a_header_loses_no_row_in_silence(assay):
    assay.write("axis", "1\n2\n4\n")
    assert "no header" in assay.refusal({"matrix": {"c": {"csv": "axis"}}, "run": "true"})
