#!/usr/bin/env python3
"""Reads values from a large log with five regexes: assay run, ripgrep (only counting) and Python, in turn."""
import argparse
import json
import random
import re
import tempfile
import time
from pathlib import Path

from driver import ASSAY, print_table, run_spec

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


def write_reader(folder: Path) -> None:
    """Its trial links the log into place, so that nearly all the time is reading."""
    (folder / "patterns").write_text("".join(f"{pattern}\n" for pattern in PATTERNS))
    (folder / "reader.yaml").write_text(json.dumps({
        "run": ["ln", "-f", str(folder / "log"), "{dir.trial}/stdout"],
        "extract": [{"regex": pattern, "take": "all"} for pattern in PATTERNS],
        "metrics": {"matches": {"expr": "rows"}}}))


def python_speed(log: Path) -> float:
    start = time.perf_counter()
    patterns = [re.compile(pattern) for pattern in PATTERNS]
    with log.open() as lines:
        for line in lines:
            for pattern in patterns:
                pattern.search(line)
    return log.stat().st_size / 1e6 / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_log(folder / "log", options.megabytes)
        write_log(folder / "sample", options.megabytes // 10)
        write_reader(folder)
        size = (folder / "log").stat().st_size / 1e6
        results = run_spec("logs", assay=ASSAY, folder=folder)
        python = python_speed(folder / "sample")
    ours, theirs = (size / results.median("wall", variant=variant) for variant in ("assay", "ripgrep"))
    peak = results.median("max_rss", variant="assay") / 2**20
    print_table([f"{len(PATTERNS)} regexes over {size:.0f} MB", "MB/s", "times ripgrep's speed", "peak memory"],
                ["`assay run`", f"{ours:.0f}", f"{ours / theirs:.2f}", f"{peak:.0f} MiB"],
                ["ripgrep, only counting", f"{theirs:.0f}", "", ""],
                ["Python, once, on a tenth of the log", f"{python:.0f}", f"{python / theirs:.2f}", ""])


if __name__ == "__main__":
    main()
