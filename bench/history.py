#!/usr/bin/env python3
"""Times assay history over 1,000 runs, each of its own commit, against 100. It may cost 12 times as much."""
import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPEC = """\
name: trend
run: echo {env.ROWS}
rounds: 2
extract: [{regex: '(?P<size>\\d+):(?P<cost>[\\d.]+)', keys: [size]}]
metrics: {cost: {unit: ms}}
"""
SERIES = 20
MOST_GROWTH = 1.2  # beyond that of the number of runs


def output(folder: Path, *words: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> str:
    return subprocess.run(words, cwd=folder, input=stdin, env={**os.environ, **(env or {})}, check=True, text=True,
                          capture_output=True).stdout


def make_history(assay: Path, folder: Path, count: int) -> str:
    """Gives the commit from which the first series costs a tenth more."""
    folder.mkdir()
    (folder / "assay.yaml").write_text(SPEC)
    output(folder, "git", "init", "--quiet")
    output(folder, "git", "fast-import", stdin="".join(
        f"commit refs/heads/trend\ncommitter A <a@example.org> {10**9 + number} +0000\ndata 0\n"
        for number in range(count)))
    commits = output(folder, "git", "rev-list", "--reverse", "trend").split()
    rng = random.Random(count)
    step = count * 2 // 3
    for number, commit in enumerate(commits):
        (folder / ".git/HEAD").write_text(commit + "\n")
        costs = [rng.gauss(110 if size == 0 and number >= step else 100, 1) for size in range(SERIES)]
        rows = " ".join(f"{size}:{cost:.3f}" for size, cost in enumerate(costs))
        output(folder, assay, "run", "--quiet", "--out", f"runs/{number}", env={"ROWS": rows})
    return commits[step]


def time_history(assay: Path, folder: Path, culprit: str) -> float:
    start = time.perf_counter()
    printed = output(folder, assay, "history", "runs", "--format", "json")
    seconds = time.perf_counter() - start
    found = [step["commit"] for step in json.loads(printed)["change_points"] if step["keys"] == {"size": 0}]
    if culprit not in found:
        sys.exit(f"the step at {culprit} was not found")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", type=lambda path: Path(path).resolve(),
                        default=Path(__file__).resolve().parent.parent / "build/assay")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    counts = [options.runs // 10, options.runs]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(count)) for count in counts]
        culprits = [make_history(options.assay, folder, count) for folder, count in zip(folders, counts)]
        rounds = [[time_history(options.assay, folder, culprit) for folder, culprit in zip(folders, culprits)]
                  for _ in range(options.rounds)]
    ratios = [statistics.median(times[side] / times[0] for times in rounds) for side in (0, 1)]
    print(f"| runs of {SERIES} series | assay history | times the first |")
    print("|--:|--:|--:|")
    for side, count in enumerate(counts):
        seconds = statistics.median(times[side] for times in rounds)
        print(f"| {count:,} | {seconds * 1000:.1f} ms | {ratios[side]:.1f} |")
    if ratios[1] > MOST_GROWTH * counts[1] / counts[0]:
        sys.exit("the cost grows faster than the number of runs")


if __name__ == "__main__":
    main()
