#!/usr/bin/env python3
"""Reads values from a large log with five regexes: assay run, ripgrep (only counting) and Python, in turn."""
import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PATTERNS = [
    r"(?P<cycles>\d+) cycles in total",
    r"(?P<hot>\d+) hot, (?P<installed>\d+) installed",
    r":(?P<stage>[a-z_]+): close time\.busy=(?P<busy>\S+)",
    r"^checksum=(?P<checksum>[0-9a-f]+)$",
    r"throughput:\s+(?P<rate>[\d.]+) MB/s",
]
WORDS = ("buffer tile layer kernel copy exchange planned cycles bytes shape candidate rejected total hot close time "
         "scheduling operand memory cost").split()


def make_line(rng: random.Random) -> str:
    number = rng.randrange(10**6)
    wanted = [f"{number} cycles in total", f"O3: {number} hot, {number % 97} installed",
              f"INFO compile:tile_plan: close time.busy={number / 100}ms time.idle=3us", f"checksum=c{number:x}f",
              f"throughput:   {number / 100:.2f} MB/s"]
    if rng.random() < 0.001:
        return rng.choice(wanted)
    details = " ".join(f"{rng.choice(WORDS)} {rng.choice(WORDS)}={rng.randrange(10**5)}" for _ in range(4))
    return f"2031-04-05T10:{number % 60:02}:{number % 59:02}.{number:06}Z DEBUG planner::{rng.choice(WORDS)}: {details}"


def write_log(path: Path, megabytes: int) -> None:
    rng = random.Random(1)
    part = "".join(make_line(rng) + "\n" for _ in range(30_000)).encode()
    with path.open("wb") as log:
        while log.tell() < megabytes * 10**6:
            log.write(part)


def measure(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, output


def run_assay(assay: str, log: Path, out: Path) -> tuple[float, int, int]:
    """Seconds, rows and peak memory. The trial links the log into place, so that nearly all the time is reading."""
    spec = out.with_suffix(".yaml")
    spec.write_text(json.dumps({
        "run": ["ln", "-f", str(log), "{dir.trial}/stdout"],
        "extract": [{"regex": pattern, "take": "all"} for pattern in PATTERNS],
        "metrics": {"wall": {}}}))
    peak = out.with_suffix(".peak")
    seconds, _ = measure(["time", "-f", "%M", "-o", str(peak), assay, "run", str(spec), "--out", str(out)])
    trial = json.loads((out / "results.json").read_text())["trials"][0]
    return seconds, len(trial["rows"]), int(peak.read_text()) * 1024


def run_python(log: Path) -> tuple[float, int]:
    start = time.perf_counter()
    patterns = [re.compile(pattern) for pattern in PATTERNS]
    with log.open() as lines:
        rows = [match.groupdict() for line in lines for pattern in patterns if (match := pattern.search(line))]
    return time.perf_counter() - start, len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assay", default=os.path.join(os.path.dirname(__file__), "../build/assay"))
    parser.add_argument("--megabytes", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log, sample = Path(folder, "log"), Path(folder, "sample")
        write_log(log, options.megabytes)
        write_log(sample, options.megabytes // 10)
        ripgrep = ["rg", "--no-config", "--count-matches", *(f"--regexp={pattern}" for pattern in PATTERNS), str(log)]
        ours, theirs, peaks = [], [], []
        for number in range(options.rounds):
            seconds, rows, peak = run_assay(options.assay, log, Path(folder, f"run{number}"))
            peer_seconds, count = measure(ripgrep)
            if rows != int(count):
                sys.exit(f"assay read {rows} rows, but ripgrep counted {int(count)}")
            ours.append(seconds)
            theirs.append(peer_seconds)
            peaks.append(peak)
        size = log.stat().st_size / 1e6
        peer = size / statistics.median(theirs)
        speeds = [("assay run", size / statistics.median(ours), f"{max(peaks) / 2**20:.0f} MiB"),
                  ("ripgrep, only counting", peer, ""),
                  ("Python, on a tenth of the log", sample.stat().st_size / 1e6 / run_python(sample)[0], "")]
    print(f"| {len(PATTERNS)} regexes over {size:.0f} MB | MB/s | times ripgrep's speed | peak memory |")
    print("|---|--:|--:|--:|")
    for name, speed, memory in speeds:
        print(f"| {name} | {speed:.0f} | {speed / peer:.2f} | {memory} |")


if __name__ == "__main__":
    main()
