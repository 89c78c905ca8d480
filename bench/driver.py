"""What the benchmarks share: where things are built, and running a spec of specs/ with assay as the driver."""
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ASSAY_BUILD", ROOT / "build"))
ASSAY = BUILD / "assay"
PROGRAMS = BUILD / "bench"
HYPERFINE = ROOT / "build/tools/bin/hyperfine"
CORE = max(os.sched_getaffinity(0))


@dataclass
class Results:
    json: Any

    def one(self, array: str, **wanted: object) -> Any:
        return next(record for record in self.json[array] if all(record[name] == wanted[name] for name in wanted))

    def median(self, metric: str, **wanted: object) -> float:
        return float(self.one("summaries", metric=metric, **wanted)["median"])

    def ratio(self, metric: str, digits: int = 2, **wanted: object) -> str:
        """With its interval, where there is one."""
        found = self.one("comparisons", metric=metric, **wanted)
        interval = f" ({found['low']:.{digits}f} to {found['high']:.{digits}f})" if found["low"] else ""
        return f"{found['ratio']:.{digits}f}×{interval}"


def run_spec(name: str, **params: object) -> Results:
    settings = [f"--set={param}={value}" for param, value in params.items()]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([str(ASSAY), "run", str(ROOT / "bench/specs" / f"{name}.yaml"), *settings, "--quiet",
                               "--format=json", f"--out={folder}/run"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            subprocess.run([str(ASSAY), "report", f"{folder}/run"], stdout=sys.stderr)
            sys.exit(f"{name} failed:\n{done.stderr}")
    return Results(json.loads(done.stdout))


def print_table(*rows: Sequence[object]) -> None:
    lines: list[Sequence[object]] = [rows[0], ["---"] + ["--:"] * (len(rows[0]) - 1), *rows[1:]]
    print("".join(f"| {' | '.join(map(str, line))} |\n" for line in lines), flush=True)
