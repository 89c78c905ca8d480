#!/usr/bin/env python3
"""What `--order sliced` finds, beside shuffled rounds in the same run.

    3        each script, at 0.3 s, against itself with the work for 3% more time, within the default 10 s
    1        the first with 1% more, within a minute, at a margin of 0.5%
    twins    the first, at 0.05 s, against itself, for 2 s
    unlike   cache-bound, streaming, threaded and sleeping programs of 0.12 s, about 8% apart, for 4 s

Every other try is followed by a shuffled one. Twins get twice the tries. Each unlike pair gets half.
"""
import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("ASSAY_BUILD", Path(__file__).resolve().parent.parent / "build")).resolve()
ORDERS = "sliced", "shuffle"
# The last two differ from launch to launch by their hash seeds and addresses, which no order of trials cancels.
SCRIPTS = {
    "sort.lua": "local x, t = 1, {} for _ = 1, arg[1] // 100 do "
                "for i = 1, 100 do x = x * 48271 % 2147483647 t[i] = x end table.sort(t) end",
    "strings.lua": "local t, s = {}, 0 for i = 1, tonumber(arg[1]) do "
                   "t[i % 1000 + 1] = tostring(i) s = s + #t[i % 1000 + 1] end",
    "sums.py": "import sys\nprint(sum(i * i % 7 for i in range(int(sys.argv[1]))))",
}
APART = 1.08

Program = Callable[[float], str]  # from an amount of work to a command


@dataclass
class Answer:
    verdict: str
    ratio: float
    seconds: float
    trial: float  # the median, of the first side
    spread: float  # the standard deviation of the logarithm of a round's ratio
    is_sliced: bool


def run(*commands: str, **keys: Any) -> Any:
    variants = {f"v{number}": {"run": command} for number, command in enumerate(commands)}
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "bench.yaml")
        spec.write_text(json.dumps({"variants": variants, "stdout": "discard", **keys}))
        done = subprocess.run([BUILD / "assay", "run", spec, "--out", Path(folder, "run"), "--format", "json"],
                              capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"assay failed:\n{done.stdout[-2000:]}{done.stderr}")
    return json.loads(done.stdout)


def compare(old: str, new: str, order: str, rounds: Any, margin: str = "2%") -> Answer:
    start = time.monotonic()
    results = run(old, new, order=order, rounds=rounds, compare={"margin": margin})
    seconds = time.monotonic() - start
    found = next(one for one in results["comparisons"] if one["metric"] == "wall")
    sides = [[trial["fields"] for trial in results["trials"] if trial["kind"] == "timed" and trial["variant"] == name]
             for name in ("v0", "v1")]
    spread = statistics.stdev(math.log(second["wall"] / first["wall"]) for first, second in zip(*sides))
    trial = statistics.median(fields["wall"] for fields in sides[0])
    return Answer(found["verdict"], found["ratio"], seconds, trial, spread, "slices" in sides[0][0])


def seconds_of(command: str) -> float:
    return float(run(command, rounds=5)["summaries"][0]["median"])


def work_for(program: Program, seconds: float, guess: float) -> float:
    for _ in range(4):  # each step leaves only the share of the start-up in the error
        guess *= seconds / seconds_of(program(guess))
    return guess


def script_in(folder: Path, name: str) -> Program:
    """The amount is in seconds, start-up included."""
    (folder / name).write_text(SCRIPTS[name])
    command = f"{'lua5.4' if name.endswith('.lua') else sys.executable} {folder / name}"
    start_up = seconds_of(f"{command} 0")
    rate = work_for(lambda steps: f"{command} {steps:.0f}", 0.3, 1e6) / (0.3 - start_up)
    return lambda seconds: f"{command} {(seconds - start_up) * rate:.0f}"


def print_row(title: str, answers: dict[str, list[Answer]], is_counted: Callable[[Answer], bool]) -> None:
    cells = [f"{sum(map(is_counted, side))} of {len(side)} | {statistics.median(a.seconds for a in side):.1f} s | "
             f"{statistics.median(a.spread for a in side):.1%}" for side in answers.values()]
    sliced = answers["sliced"]
    print(f"| {title} | {statistics.median(a.trial for a in sliced):.2f} s | "
          f"{statistics.median(a.ratio for a in sliced) - 1:+.1%} | {' | '.join(cells)} | "
          f"{sum(not a.is_sliced for a in sliced)} |", flush=True)


def try_both(tries: int, script: Program, trial: float, ratio: float, seconds: int,
             margin: str = "2%") -> dict[str, list[Answer]]:
    answers: dict[str, list[Answer]] = {order: [] for order in ORDERS}
    amount = trial
    for number in range(tries):
        for order in ORDERS[:2 - number % 2]:
            answers[order].append(compare(script(amount), script(amount * ratio), order, {"max_time": seconds}, margin))
            amount *= trial / answers[order][-1].trial  # a shared machine's speed can halve within minutes
    return answers


def try_unlike_pairs(folder: Path, tries: int) -> None:
    chance = random.Random(1)
    text = folder / "text"
    text.write_text(" ".join(str(chance.getrandbits(14)) for _ in range(600_000)))
    caches = BUILD / "bench/caches"
    programs: dict[str, tuple[Program, float]] = {
        "cache-bound": (lambda steps: f"{caches} chase 768 {steps:.0f}", 2e7),
        "streaming": (lambda steps: f"{caches} stream 32768 {steps:.0f}", 4e7),
        "threaded": (lambda size: f"sh -c 'head -c {size:.0f} {text} | xz -1 -T2 --block-size=64KiB'", 2e6),
        "sleeping": (lambda steps: f"sh -c 'sleep 0.04; exec {caches} chase 768 {steps:.0f}'", 1e7),
    }
    print("\n| old, new | alone, in 40 rounds | kept its slices | right sign | wrong sign |\n|---|--:|--:|--:|--:|")
    for old, new in [("cache-bound", "streaming"), ("streaming", "cache-bound"), ("streaming", "threaded"),
                     ("threaded", "threaded"), ("cache-bound", "sleeping")]:
        first, work = programs[old][0](work_for(programs[old][0], 0.12, programs[old][1])), programs[new][1]
        for _ in range(3):  # only paired rounds can set two programs so near to each other
            work *= APART / compare(first, programs[new][0](work), "shuffle", 10).ratio
        second = programs[new][0](work)
        truth = compare(first, second, "shuffle", 40)
        answers = [compare(first, second, "sliced", {"max_time": 4}) for _ in range(tries)]
        signs = ("worse", "better") if truth.ratio > 1 else ("better", "worse")
        right, wrong = (sum(answer.verdict == sign for answer in answers) for sign in signs)
        print(f"| {old}, {new} | {truth.ratio - 1:+.1%} {truth.verdict} | "
              f"{sum(answer.is_sliced for answer in answers)} of {tries} | {right} | {wrong} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tries", type=int, default=10, help="for +3%% (default 10); +1%% gets a tenth of them")
    parser.add_argument("--rows", default="3,1,twins,unlike", help="which to measure (default: all)")
    parser.add_argument("--scripts", nargs="+", choices=SCRIPTS, default=list(SCRIPTS), help="(default: all)")
    options = parser.parse_args()
    if options.tries < 1:
        parser.error("--tries must be 1 or more")
    rows = options.rows.split(",")
    with tempfile.TemporaryDirectory() as folder:
        scripts = {name: script_in(Path(folder), name) for name in options.scripts}
        first = scripts[options.scripts[0]]
        print("| | a trial | measured | sliced | its time | spread of a round | shuffled | its time | spread | "
              "slices given up |")
        print("|---|" + "--:|" * 9)
        for name, script in scripts.items() if "3" in rows else []:
            print_row(f"+3% found within 10 s, {name}", try_both(options.tries, script, 0.3, 1.03, 10),
                      lambda answer: answer.verdict == "worse" and answer.seconds < 11)
        if "1" in rows:
            print_row("+1% found within a minute",
                      try_both(math.ceil(options.tries / 10), first, 0.3, 1.01, 60, "0.5%"),
                      lambda answer: answer.verdict == "worse" and answer.seconds < 61)
        if "twins" in rows:
            print_row("twins called different", try_both(2 * options.tries, first, 0.05, 1, 2),
                      lambda answer: answer.verdict in ("better", "worse"))
        if "unlike" in rows:
            try_unlike_pairs(Path(folder), math.ceil(options.tries / 2))


if __name__ == "__main__":
    main()
