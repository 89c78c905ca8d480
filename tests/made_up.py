"""Made-up runs for tests/drivers/report.c, so that reports can be tested on exact values and at any size."""
import itertools
import json
import subprocess

from support import PATIENCE, built

WALL = {"name": "wall", "unit": "s", "judged": True}
MEMORY = {"name": "max_rss", "unit": "B"}
DIFF_OF_FILES = 3


def points(matrix):
    return [dict(zip(matrix, values)) for values in itertools.product(*matrix.values())]


def point_name(point):
    return ",".join(f"{axis}={value}" for axis, value in point.items())


def family(name, **matrix):
    """The variants of one that has a matrix of its own."""
    return [{"name": f"{name},{point_name(point)}", "declared": name, "axes": point} for point in points(matrix)]


def made_up(trial, variants=("a", "b"), matrix=None, metrics=(WALL,), rounds=12, facts=None, **rest):
    """trial(case's axes, variant's position, round) gives the first metric's value, or the members of a trial."""
    matrix = matrix or {}
    cases = [{"name": str(*point.values()) if len(point) == 1 else point_name(point) or "demo", "axes": point}
             for point in points(matrix)]
    variants = [{"name": v, "declared": v} if isinstance(v, str) else v for v in variants]
    variants = [{"references": [0] if position else [], **variant} for position, variant in enumerate(variants)]
    trials = []
    for c, number, v in itertools.product(range(len(cases)), range(1, rounds + 1), range(len(variants))):
        outcome = trial(cases[c]["axes"], v, number)
        outcome = outcome if isinstance(outcome, dict) else {"fields": {metrics[0]["name"]: outcome}}
        trials.append({"case": c, "variant": v, "round": number, "status": "pass", **outcome})
        if facts and number == rounds:
            trials.append({"case": c, "variant": v, "status": "pass", "facts": facts[v]})
    return {"name": "demo", "axes": list(matrix), "cases": cases, "variants": variants, "metrics": metrics,
            "rounds": rounds, "trials": trials, "stops": ["rounds"] * len(cases),
            "facts": list(facts[0]) if facts else [], "folder": "runs/demo", "argv": ["assay", "run"], **rest}


def report(run, form="text", width=80, style="unicode"):
    done = subprocess.run([built("drivers/report"), form, str(width), *style.split()], capture_output=True,
                          input=json.dumps(run, ensure_ascii=False).encode(errors="surrogateescape"), timeout=PATIENCE)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()
