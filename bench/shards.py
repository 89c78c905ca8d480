#!/usr/bin/env python3
"""Plans a large sweep, runs it in shards and merges them. The peer is a Python script that does the least of each."""
import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SIZES = 100
PYTHON_PLAN = """
import itertools, sys
kinds, sizes, step = map(int, sys.argv[1:])
cases = list(itertools.product(range(1, kinds + 1), range(1, sizes + 1)))
names = {f"kind={kind},size={size}" for kind, size in cases}
print("\\n".join(f"true {kind} {size}" for kind, size in cases[::step]))
"""
PYTHON_MERGE = """
import json, sys
parts = [json.load(open(f"{folder}/results.json")) for folder in sys.argv[1:]]
whole = {name: [item for part in parts for item in part[name]] for name in ["trials", "summaries"]}
open("python.json", "w").write(json.dumps(whole))
"""


def measure(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default=os.path.join(os.path.dirname(__file__), "../build/assay"))
    parser.add_argument("--cases", type=int, default=100_000, help=f"a multiple of {SIZES}")
    parser.add_argument("--shards", type=int, default=1000)
    options = parser.parse_args()
    assay, kinds, count = os.path.abspath(options.assay), options.cases // SIZES, options.shards
    shards = [f"shard-{number}" for number in range(1, count + 1)]
    rows: list[tuple[str, float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "assay.yaml").write_text(json.dumps({
            "matrix": {"kind": {"range": [1, kinds]}, "size": {"range": [1, SIZES]}},
            "run": "/bin/true {kind} {size}"}))
        for name, flags, step in [("plan all cases", "", 1), ("plan one shard", f"--shard 1/{count}", count),
                                  ("plan the Slurm jobs", "--slurm", 1)]:
            peer = [sys.executable, "-c", PYTHON_PLAN, str(kinds), str(SIZES), str(step)]
            pairs = [(measure([assay, "plan", "-q", *flags.split()], folder), measure(peer, folder)) for _ in range(3)]
            rows.append((name, statistics.median(ours for ours, _ in pairs),
                         statistics.median(theirs for _, theirs in pairs)))

        def run_shard(number: int) -> float:
            return measure([assay, "run", "-q", "--shard", f"{number + 1}/{count}", "--out", shards[number]], folder)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(run_shard, range(count)))
        seconds = measure([assay, "merge", *shards, "--out", "whole"], folder)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        peer_seconds = measure([sys.executable, "-c", PYTHON_MERGE, *shards], folder)
        rows.append(("merge, with all reports", seconds, peer_seconds))
        trials = json.loads(Path(folder, "whole/results.json").read_text())["trials"]
        if len({trial["case"] for trial in trials}) != kinds * SIZES:
            sys.exit("the merged run lacks cases")
    print(f"| {kinds * SIZES:,} cases in {count:,} shards | assay | Python | times Python's time |")
    print("|---|--:|--:|--:|")
    for name, ours, theirs in rows:
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")
    print(f"\nNo step of assay's took more than {peak:.0f} MiB.")


if __name__ == "__main__":
    main()
