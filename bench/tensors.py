#!/usr/bin/env python3
"""Times `assay verify` on two large cached files, beside just reading them and beside numpy.

numpy runs only in child processes: a child's peak memory starts at its parent's, so the parent must stay small.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

COLUMNS = 8192
STORAGE = {"f16": "f2", "bf16": "u2", "e4m3fn": "u1", "f32": "f4"}


@dataclass(frozen=True)
class Case:
    dtype: str
    transposed: bool = False
    kernels: str = ""


CASES = {"f16": Case("f16"), "f16-avx2": Case("f16", kernels="avx2"), "f16-portable": Case("f16", kernels="portable"),
         "f16-transposed": Case("f16", transposed=True), "bf16": Case("bf16"), "fp8": Case("e4m3fn"),
         "f32": Case("f32")}


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float
    output: bytes


def decode(stored: "NDArray[Any]", dtype: str) -> "NDArray[Any]":
    import numpy as np
    if dtype == "bf16":
        return (stored.astype("u4") << 16).view("f4")
    if dtype == "e4m3fn":
        bits = np.arange(256, dtype="u2")
        table: "NDArray[Any]" = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).view("f2").astype("f4") * 256
        return np.take(table, stored)
    return stored.astype("f4", copy=False)


def write_files(case: Case, folder: Path, mebibytes: int) -> None:
    """A quarter of the elements differ in their last bit, as the output of a correct kernel might."""
    import numpy as np
    draw, storage = np.random.default_rng(1), np.dtype(STORAGE[case.dtype])
    values = draw.normal(size=(2 ** 20 // storage.itemsize // COLUMNS, COLUMNS)).astype("f4")
    if case.dtype == "bf16":
        bits = (values.view("u4") >> 16).astype("u2")
    elif case.dtype == "e4m3fn":
        halves = (values / 256).astype("f2").view("u2")
        bits = (halves >> 8 & 0x80 | halves >> 7 & 0x7F).astype("u1")
    else:
        bits = values.astype(storage).view(f"u{storage.itemsize}")
    np.tile(bits, (mebibytes, 1)).tofile(folder / "expected.bin")
    changed = bits ^ (draw.random(bits.shape) < 0.25)
    (np.tile(changed.T, (1, mebibytes)) if case.transposed else np.tile(changed, (mebibytes, 1))).tofile(
        folder / "actual.bin")


def compare_in_numpy(case: Case, folder: Path) -> None:
    """The same four fields as a driver script computes them, in float32."""
    import numpy as np
    actual, expected = (decode(np.fromfile(folder / f"{side}.bin", STORAGE[case.dtype]), case.dtype)
                        for side in ("actual", "expected"))
    actual = actual.reshape(COLUMNS, -1).T if case.transposed else actual.reshape(-1, COLUMNS)
    expected = expected.reshape(-1, COLUMNS)
    ab, aa, bb = (np.einsum("ij,ij->i", x, y) for x, y in ((actual, expected), (actual, actual), (expected, expected)))
    print(json.dumps({"cosine": float((ab / np.sqrt(aa * bb)).min()),
                      "max_error": float(np.abs(actual - expected).max()),
                      "row_spread": float(np.abs(actual - actual[0]).max()),
                      "finite": bool(np.isfinite(actual).all() and np.isfinite(expected).all())}))


def launch(words: list[str], env: dict[str, str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, env={**os.environ, **env}) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed:\n{output.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def read_files(folder: Path) -> Cost:
    start, cpu, block = time.perf_counter(), time.process_time(), bytearray(128 * 1024)
    for path in folder.iterdir():
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass
    return Cost(time.perf_counter() - start, time.process_time() - cpu, 0, b"")


def quickest(costs: list[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.wall)


def measure(name: str, folder: Path, args: argparse.Namespace) -> str:
    case = CASES[name]
    myself = [sys.executable, __file__, name, "--mebibytes", str(args.mebibytes), "--folder", str(folder), "--step"]
    launch([*myself, "write"], {})
    layout = ["--shape", f"{COLUMNS},-1", "--transpose", "1,0"] if case.transposed else ["--shape", f"-1,{COLUMNS}"]
    command = [str(args.assay), "verify", str(folder / "actual.bin"), str(folder / "expected.bin"), "--dtype",
               case.dtype, *layout, "--min-cosine", "0.99", "--max-error", "1", "--format", "json"]
    rounds = [(read_files(folder), launch(command, {"ASSAY_KERNELS": case.kernels})) for _ in range(args.rounds)]
    reading, ours = quickest([pair[0] for pair in rounds]), quickest([pair[1] for pair in rounds])
    theirs = launch([*myself, "numpy"], {})
    for field, value in json.loads(theirs.output).items():
        if abs(json.loads(ours.output)[field] - value) > 1e-4:
            sys.exit(f"{name}: numpy's {field} is {value}, but assay printed {ours.output.decode()}")
    return (f"| {name} | {ours.wall * 1000:.0f} | {ours.wall / reading.wall:.2f} | {ours.cpu / reading.cpu:.2f} "
            f"| {theirs.wall / ours.wall:.1f} | {ours.mebibytes:.0f} | {theirs.mebibytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--assay", type=Path, default=Path(__file__).resolve().parent.parent / "build/assay")
    parser.add_argument("--mebibytes", type=int, default=256, help="the size of each file")
    parser.add_argument("--rounds", type=int, default=7, help="the quickest counts")
    parser.add_argument("--step", choices=["write", "numpy"], help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if args.step == "write":
        write_files(CASES[args.cases[0]], args.folder, args.mebibytes)
    elif args.step == "numpy":
        compare_in_numpy(CASES[args.cases[0]], args.folder)
    else:
        print("| case | assay, ms | wall / reading | CPU / reading | numpy / assay | assay, MiB at most | numpy, MiB |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name in args.cases or CASES:
            with tempfile.TemporaryDirectory() as folder:
                print(measure(name, Path(folder), args), flush=True)


if __name__ == "__main__":
    main()
