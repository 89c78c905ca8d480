"""The arithmetic of assay verify, against numpy."""
import os
import re

import numpy as np
import pytest

from tensors import PLAIN, TABLES, TYPES, decode, encode, fields, safetensors, storage, verify


def counted(result, words):
    found = re.search(rf"(\d+) of \d+ elements {words}", f"{result['reason']}")
    return int(found[1]) if found else 0


def assert_fields(result, actual, expected):
    wanted = fields(actual, expected)
    assert result["finite"] is True
    assert result["cosine"] == pytest.approx(wanted["cosine"], abs=1e-12)
    assert (result["max_error"], result["row_spread"]) == (wanted["max_error"], wanted["row_spread"])


@pytest.mark.parametrize("dtype", [dtype for dtype in TYPES if storage(dtype).itemsize <= 2])
def test_every_bit_pattern(assay, dtype):
    size = storage(dtype).itemsize
    bits = np.arange(256 ** size).astype(f"u{size}")
    values = (bits != 0).astype("f8") if dtype == "bool" else decode(bits.view(storage(dtype)), dtype)
    finite = np.isfinite(values)
    assay.write("finite.bin", bits[finite].tobytes())
    assert verify(assay, "finite.bin", values[finite], "--dtype", dtype, status=0)["max_error"] == 0
    for kind, chosen in (("NaN", np.isnan(values)), ("Inf", values == np.inf), ("-Inf", values == -np.inf)):
        if chosen.any():
            odd = np.repeat(bits[chosen], 8)
            assay.write("odd.bin", odd.tobytes())
            reason = verify(assay, "odd.bin", np.float32(0), "--dtype", dtype, status=1)["reason"]
            assert reason == f"{odd.size} of {odd.size} elements of actual are not finite, first {kind} at [0]"


def test_the_oracle_has_the_published_ranges():
    largest = {dtype: table[np.isfinite(table)].max() for dtype, table in TABLES.items() if dtype != "bf16"}
    assert largest == {"e4m3fn": 448, "e5m2": 57344, "e4m3fnuz": 240, "e5m2fnuz": 57344}


def listed(numbers):
    return f"[{','.join(map(str, numbers))}]"


def regroup(draw, shape):
    """Another shape of as many elements."""
    sizes, rest = [], int(np.prod(shape))
    for _ in range(draw.integers(0, 4)):
        sizes.append(int(draw.choice([n for n in range(1, min(rest, 300) + 1) if rest % n == 0])))
        rest //= sizes[-1]
    return [*sizes, rest]


def store(assay, draw, side, logical, dtype):
    """Writes the tensor in a random layout and format, and gives the file and the flags that undo the layout."""
    stored, flags = logical, {}
    if draw.random() < 0.6:
        tiles = logical.reshape(regroup(draw, logical.shape))
        axes = draw.permutation(tiles.ndim)
        stored = tiles.transpose(np.argsort(axes))
        flags = {"transpose": listed(axes), "reshape": listed(logical.shape)}
    form = draw.choice(["npy", "npy", "bin", "safetensors"])
    if form == "bin" or draw.random() < 0.3:
        flags["shape"] = listed(stored.shape)
        stored = stored.reshape(regroup(draw, stored.shape))
    path = assay.folder / f"{side}.{form}"
    if form == "npy":
        stored = stored.astype(stored.dtype.newbyteorder(draw.choice(["<", ">"])), order=draw.choice(["C", "F"]))
        with path.open("wb") as out:
            np.lib.format.write_array(out, stored, version=(int(draw.integers(1, 4)), 0))
    elif form == "bin":
        flags["offset"] = int(draw.integers(0, 9))
        path.write_bytes(b"\xff" * flags["offset"] + stored.tobytes())
    else:
        flags["name"] = side
        path.write_bytes(safetensors(pad=("u8", np.zeros(3, "u1")), **{side: (dtype, stored)}))
    if form == "bin" or (form == "npy" and dtype not in PLAIN) or side == "expected":
        flags["dtype"] = dtype
    prefix = "--" if side == "actual" else "--expected-"
    return path.name, [f"{prefix}{name}={value}" for name, value in flags.items()]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSOR_SEEDS", 80))))
def test_random_shapes_layouts_and_types(assay, seed):
    draw = np.random.default_rng(seed)
    shape = [int(size) for size in draw.choice([1, 2, 3, 4, 6, 7, 16, 33], draw.integers(0, 4))]
    if shape and draw.random() < 0.5:
        shape[draw.integers(len(shape))] = int(draw.integers(1, 300_000 // np.prod(shape) + 2))
    narrow = shape if draw.random() < 0.5 else [size if draw.random() < 0.6 else 1 for size in shape][draw.integers(2):]
    types = draw.choice(TYPES, 2)
    reference = draw.normal(0, 5, narrow)
    actual = encode(np.broadcast_to(reference, shape) + draw.normal(0, 0.3, shape), types[0])
    expected = encode(reference, types[1])
    actual_file, actual_flags = store(assay, draw, "actual", actual, types[0])
    expected_file, expected_flags = store(assay, draw, "expected", expected, types[1])

    result = verify(assay, actual_file, expected_file, *actual_flags, *expected_flags,
                    "--max-error", 0.75, "--rtol", 0.125, "--atol", 0.3)
    a, e = decode(actual, types[0]), np.broadcast_to(decode(expected, types[1]), shape)
    assert_fields(result, a, e)
    too_far, not_close = np.abs(a - e) > 0.75, ~np.isclose(a, e, rtol=0.125, atol=0.3)
    assert counted(result, "are beyond max_error") == too_far.sum()
    assert counted(result, "are beyond rtol") == not_close.sum()
    assert f"\n{(a != e).sum()} of {a.size} elements differ" in result["explanation"]
    offending = np.where(too_far | not_close, np.abs(a - e), 0).ravel()
    worst = [list(np.unravel_index(i, shape)) for i in np.argsort(-offending, kind="stable")[:5] if offending[i]]
    assert re.findall(r"^  (\[.*\]) is", result["explanation"], re.M) == [str(list(map(int, at))) for at in worst]


@pytest.mark.parametrize("shape, order", [((17_000_001,), "C"), ((4, 4_300_003), "F"), ((3001, 5003), "F")])
def test_rows_that_span_threads(assay, shape, order):
    draw = np.random.default_rng(1)
    expected = draw.integers(-100, 100, shape, dtype="i1")
    actual = expected.copy(order)
    places = [0, 5000, 2 ** 23 - 1, 2 ** 23, expected.size - 1]
    actual.flat[places] = [101, 110, 120, 127, -128]
    result = verify(assay, actual, expected, status=1)
    assert counted(result, "differ") == len(places)
    a, e = np.atleast_2d(actual.astype("i2", order="C"), expected.astype("i2"))
    ab, aa, bb = ((x * y).sum(axis=1, dtype="f8") for x, y in ((a, e), (a, a), (e, e)))
    assert result["cosine"] == pytest.approx((ab / np.sqrt(aa * bb)).min(), abs=1e-14)
    assert (result["max_error"], result["row_spread"]) == (np.abs(a - e).max(), np.abs(a - a[0]).max())
    one_cpu = assay("verify", "actual.npy", "expected.npy", "--format", "json", status=1,
                    preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    assert f'{result["cosine"]!r},' in one_cpu.stdout


def test_a_long_sum_stays_accurate(assay):
    actual = np.full(3_000_000, 0.1, "f4")
    expected = actual.copy()
    expected[:300] = 0
    assert verify(assay, actual, expected)["cosine"] == pytest.approx(np.sqrt(1 - 1e-4), abs=1e-14)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-80, 1e80, 1e160, 1e300])
def test_the_cosine_of_very_large_and_small_numbers(assay, scale):
    actual, expected = np.random.default_rng(2).normal(size=(2, 3, 2000))
    result = verify(assay, actual * scale, expected * scale)
    assert result["cosine"] == pytest.approx(fields(actual, expected)["cosine"], abs=1e-13)


def test_an_error_too_large_for_a_double_fails(assay):
    result = verify(assay, np.full(9, 1.7e308), np.full(9, -1.7e308), "--max-error", 1e308, status=1)
    assert (result["finite"], result["cosine"], result["max_error"]) == (True, -1, None)


def test_equal_rows_have_a_cosine_of_exactly_one(assay):
    values = np.random.default_rng(3).normal(size=(200, 1500))
    assert verify(assay, values, values, "--min-cosine", 1, status=0)["cosine"] == 1


def test_zero_rows(assay):
    rows = np.array([[1.0, 2], [0, 0], [3, 4]])
    assert verify(assay, rows, -(-rows), "--min-cosine", 1, status=0)["cosine"] == 1
    other = rows + [[0], [1e-30], [0]]
    for pair, side in (((rows, other), "actual"), ((other, rows), "expected")):
        result = verify(assay, *pair, "--min-cosine", 0.5, status=1)
        assert result["cosine"] == 0
        assert f"row 1 has cosine 0 ({side} is all zeros there)" in result["reason"]


@pytest.mark.parametrize("actual, expected, error", [
    (np.int64(2 ** 63 - 1), np.int64(2 ** 63 - 2), 1), (np.uint64(2 ** 64 - 1), np.uint64(2 ** 64 - 4), 3),
    (np.int64(2 ** 53 + 1), np.float64(2 ** 53), 1), (np.int64(-1), np.uint64(2 ** 64 - 1), 2 ** 64),
    (np.int64(2 ** 63 - 1), np.uint64(2 ** 63 - 1), 0), (np.float32(2 ** 60), np.int64(2 ** 60 + 1), 1),
])
def test_64_bit_integers_are_exact(assay, actual, expected, error):
    result = verify(assay, np.full(20, actual), np.full(20, expected), status=int(error > 0))
    assert result["max_error"] == error
    assert not error or f"is {actual}" in result["reason"] or f"expected {expected}" in result["reason"]


def test_row_spread_of_64_bit_integers(assay):
    rows = np.array([[2 ** 62, 5], [2 ** 62 + 3, 5]])
    assert verify(assay, rows, rows, status=0)["row_spread"] == 3


@pytest.mark.parametrize("dtype", ["f16", *TABLES])
def test_max_ulp_counts_the_values_between(assay, dtype):
    bits = np.arange(256 ** storage(dtype).itemsize).astype(f"u{storage(dtype).itemsize}")
    values = decode(bits.view(storage(dtype)), dtype)
    ladder, first = np.unique(values[np.isfinite(values)], return_index=True)
    assay.write("actual.bin", bits[np.isfinite(values)][first][3:].tobytes())
    verify(assay, "actual.bin", ladder[:-3], "--dtype", dtype, "--max-ulp", 3, status=0)
    result = verify(assay, "actual.bin", ladder[:-3], "--dtype", dtype, "--max-ulp", 2, status=1)
    assert counted(result, "are beyond max_ulp") == ladder.size - 3


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_max_ulp_of_wider_types(assay, dtype):
    expected = np.array([0, -1, 1, 2, -2, 1e9, 1e-44, -1e-45, 5e-324, -5e-324, 3]).astype(dtype)
    up = np.array(np.inf, "f4" if dtype == "f4" else "f8")
    actual = expected + 2 if dtype == "i4" else np.nextafter(np.nextafter(expected, up), up)
    verify(assay, actual, expected, "--max-ulp", 2, status=0)
    assert counted(verify(assay, actual, expected, "--max-ulp", 1), "are beyond max_ulp") == expected.size


def test_max_ulp_rounds_a_finer_reference(assay):
    draw = np.random.default_rng(4)
    ties = (np.arange(2048) + 0.5) * np.array([[2.0 ** -24], [2.0 ** -10]])
    expected = np.concatenate([draw.normal(size=5000) * 10 ** draw.uniform(-9, 4, 5000), ties.ravel()])
    verify(assay, expected.astype("f2"), expected, "--max-ulp", 0, status=0)
    result = verify(assay, np.nextafter(expected.astype("f2"), np.float16(np.inf)), expected, "--max-ulp", 0)
    assert counted(result, "are beyond max_ulp") == expected.size


@pytest.mark.parametrize("flags, status", [
    ("", 1), ("--max-error 0.5", 0), ("--max-error 0.49", 1), ("--atol 0.5", 0), ("--rtol 0.125", 0),
    ("--rtol 0.12", 1), ("--rtol 0.0625 --atol 0.25", 0), ("--min-cosine 0.99", 0), ("--min-cosine 0.99999", 1),
    ("--min-cosine 0.99 --max-error 0.1", 1), ("--min-cosine=-1", 0),
])
def test_each_criterion_holds_up_to_its_bound(assay, flags, status):
    verify(assay, np.array([3, 4.5]), np.array([3, 4.0]), *flags.split(), status=status)


@pytest.mark.parametrize("side", ["actual", "expected"])
@pytest.mark.parametrize("value, text", [(np.nan, "NaN"), (-np.inf, "-Inf")])
def test_what_is_not_finite_fails_any_criterion(assay, side, value, text):
    pair = {"actual": np.ones((40, 100), "f4"), "expected": np.ones((40, 100), "f4")}
    pair[side][[31, 39], [7, 99]] = value
    result = verify(assay, *pair.values(), "--min-cosine=-1", status=1)
    assert result["reason"] == f"2 of 4000 elements of {side} are not finite, first {text} at [31, 7]"
    assert [result[name] for name in ("finite", "cosine", "max_error", "row_spread")] == [False, None, None, None]
    verify(assay, pair[side], pair[side], status=1)


def test_the_text_helps_to_debug(assay):
    expected = np.arange(24, dtype="f4").reshape(2, 3, 4)
    actual = expected.copy()
    actual[1, 2, 0], actual[0, 0, 1] = -20, 1.5
    verify(assay, actual, expected)
    text = assay("verify", "actual.npy", "expected.npy", status=1).stdout
    assert text.startswith("wrong: 2 of 24 elements differ; [1, 2, 0] is -20, expected 20\n")
    assert "worst row: row [1, 2] has cosine 0.568" in text
    assert "  [0, 0, 1] is 1.5, expected 1: off by 0.5\n" in text
    assert re.search(r"^max_error +40$", text, re.M)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("reference_type", ["alike", "f32"])
def test_the_common_pairs_of_types_which_have_loops_of_their_own(assay, dtype, reference_type):
    types = dtype, dtype if reference_type == "alike" else reference_type
    values = np.random.default_rng(5).normal(0, 9, (2, 5, 1101)).round(1)
    stored = [encode(side, name) for side, name in zip(values, types)]
    result = verify(assay, *stored, "--dtype", types[0], "--expected-dtype", types[1], status=1)
    a, e = map(decode, stored, types)
    assert_fields(result, a, e)
    assert f"\n{(a != e).sum()} of {a.size} elements differ" in result["explanation"]


def test_unknown_kernels_are_refused(assay):
    np.save(assay.folder / "a.npy", np.ones(3))
    assert "'neon'" in assay("verify", "a.npy", "a.npy", env={"ASSAY_KERNELS": "neon"}, status=1).stderr
