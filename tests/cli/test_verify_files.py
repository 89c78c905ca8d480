"""How assay verify reads files and flags, and what it says of bad ones."""
import os
import resource

import numpy as np
import pytest

from support import SANITIZED, built
from tensors import encode, npy, safetensors, safetensors_bytes, storage, verify

VALUES = np.array([[1, 2, 3], [4, 6, 8]], "f4")


def header(descr="'<f4'", shape="(2, 3)", order="False"):
    return f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"


def entry(dtype="F32", shape=(2,), offsets=(0, 8)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize("dtype, spellings", {
    "f64": "float64 double torch.float64 <f8 F64", "f32": "float32 torch.float np.float32 f4 <f4 fp32",
    "f16": "float16 half torch.half <f2", "bf16": "bfloat16 torch.bfloat16 BF16 ml_dtypes.bfloat16",
    "e4m3fn": "e4m3 float8_e4m3fn torch.float8_e4m3fn F8_E4M3 fp8_e4m3", "e5m2": "float8_e5m2 f8e5m2",
    "e4m3fnuz": "float8_e4m3fnuz", "e5m2fnuz": "torch.float8_e5m2fnuz", "i64": "int64 torch.long <i8",
    "i32": "int32 torch.int i4", "i8": "int8 i8 |i1", "u8": "uint8 u8", "u64": "uint64 <u8",
}.items())
def test_spellings_of_types(assay, dtype, spellings):
    np.save(assay.folder / "e.npy", VALUES)
    assay.write("a.bin", encode(VALUES, dtype).tobytes())
    for spelling in spellings.split():
        assert f"actual    {dtype} [2, 3]" in assay("verify", "a.bin", "e.npy", "--dtype", spelling).stdout


def test_raw_big_endian(assay):
    assay.write("a.bin", VALUES.astype(">f4").tobytes())
    verify(assay, "a.bin", VALUES, "--dtype", ">f4", status=0)


@pytest.mark.parametrize("text", [
    '{"shape":(2L,3L),"fortran_order":False,"descr":"<f4"}', header(shape="( 2 , 3 , )") + " " * 20000,
])
def test_headers_of_other_writers(assay, text):
    assay.write("no-extension", npy(text, VALUES.tobytes()))
    verify(assay, "no-extension", VALUES, status=0)


@pytest.mark.parametrize("descr, dtype", [("<V2", "bf16"), ("|V2", "bf16"), ("<V1", "e4m3fn"), ("<f1", "e5m2"),
                                          ("<u2", "bf16")])
def test_a_dtype_serves_whichever_side_needs_it(assay, descr, dtype):
    assay.write("void.npy", npy(header(repr(descr)), encode(VALUES, dtype).tobytes()))
    verify(assay, "void.npy", VALUES, "--dtype", dtype, status=0)
    verify(assay, "void.npy", "void.npy", "--dtype", dtype, status=0)
    verify(assay, VALUES, "void.npy", "--expected-dtype", dtype, status=0)
    if descr != "<u2":
        verify(assay, VALUES, "void.npy", "--dtype", dtype, status=0)
        said = assay("verify", "void.npy", "void.npy", status=1).stderr
        assert f"has {storage(dtype).itemsize} byte" in said and "needs a dtype" in said


def test_a_raw_reference_takes_the_final_shape_but_not_the_layout(assay):
    assay.write("a.bin", VALUES.T.tobytes())
    assay.write("e.bin", VALUES.tobytes())
    result = verify(assay, "a.bin", "e.bin", "--dtype", "f32", "--shape", "3x-1", "--transpose=-1,0", status=0)
    assert result["row_spread"] == 5


def test_offsets(assay):
    for name, start in (("a.bin", b"head"), ("twin.bin", b"HEAD"), ("bare.bin", b"")):
        assay.write(name, start + VALUES.tobytes())
    for pair in (("a.bin", "twin.bin"), ("a.bin", "bare.bin"), (VALUES, "a.bin")):
        verify(assay, *pair, "--dtype", "f32", "--offset", 4, status=0)
    verify(assay, "a.bin", VALUES[0], "--dtype", "f32", "--offset", 4, "--shape", 3, status=0)


def test_names(assay):
    assay.write("two.safetensors", safetensors(logits=("f32", VALUES), other=("f32", -VALUES)))
    assay.write("one.weights", safetensors(reference=("f16", VALUES.astype("f2"))))
    for pair in (("two.safetensors",) * 2, ("two.safetensors", "one.weights"), (VALUES, "two.safetensors")):
        verify(assay, *pair, "--name", "logits", status=0)
    verify(assay, "two.safetensors", "two.safetensors", "--name", "logits", "--expected-name", "other", status=1)
    assert "logits, other" in assay("verify", "two.safetensors", "one.weights", status=1).stderr
    assert "mean 'logits'" in assay("verify", "two.safetensors", "one.weights", "--name", "logit", status=1).stderr


def test_a_tensor_of_an_unknown_type_spoils_no_other(assay):
    assay.write("a.safetensors", safetensors_bytes({"x": entry(), "y": entry("F4", [4], [8, 10])}, bytes(10)))
    verify(assay, "a.safetensors", np.zeros(2), "--name", "x", status=0)
    assert "type F4" in assay("verify", "a.safetensors", "expected.npy", "--name", "y", status=1).stderr


def test_empty_tensors_pass_only_against_empty_ones(assay):
    result = verify(assay, np.zeros((0, 3)), np.zeros((0, 3)), "--transpose", "0,1", status=0)
    assert (result["finite"], result["cosine"]) == (True, None)
    np.save(assay.folder / "row.npy", np.ones(3))
    assert "[0, 3] (0 elements)" in assay("verify", "actual.npy", "row.npy", status=1).stderr


BAD_FILES = [
    ("a.npy", b"", "", "0 bytes are too few"),
    ("a.npy", b"plain text, and enough of it", "", "not a .npy file"),
    ("a.npy", npy(header(), version=4), "", "version 4.0"),
    ("a.npy", npy(header())[:30], "", "needs 70 bytes, but the file has 30"),
    ("a.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff", "", "claims 4294967295 bytes"),
    ("a.npy", npy(header(), bytes(23)), "", "needs 24 bytes after the header, but there are 23"),
    ("a.npy", npy(header(), bytes(25)), "", "too long"),
    ("a.npy", npy(header(shape="(4294967296, 4294967296)")), "", "[4294967296, 4294967296] is too large"),
    ("a.npy", npy(header(shape=f"({10 ** 30},)")), "", f"{10 ** 30} elements is too large"),
    ("a.npy", npy(header(shape="(-1,)")), "", "byte 61 should start the size"),
    ("a.npy", npy(header(shape=str((1,) * 33))), "", "at most 32 axes"),
    ("a.npy", npy(header("'|O'")), "", "pickle"),
    ("a.npy", npy(header("[('x', '<f4')]")), "", "named fields"),
    ("a.npy", npy(header("'<c8'")), "", "'<c8'"),
    ("a.npy", npy(header("'<f16'")), "", "'<f16'"),
    ("a.npy", npy(header("'<U2'")), "", "'<U2'"),
    ("a.npy", npy(header(order="0")), "", "True or False"),
    ("a.npy", npy("{'descr': '<f4', 'shape': ()}", bytes(4)), "", "lacks 'fortran_order'"),
    ("a.npy", npy("{'shape': (), 'shape': ()}"), "", "repeated key 'shape'"),
    ("a.npy", npy(header(), bytes(24)), "--dtype f16", "cannot be read as f16"),
    ("a.npy", npy(header("'<f2'"), bytes(12)), "--dtype bf16", "cannot be read as bf16"),
    ("a.npy", npy(header("'<V2'"), bytes(12)), "--dtype f32", "cannot be read as f32"),
    ("a.npy", npy(header(), bytes(24)), "--offset 4", "offset is for raw files"),
    ("a.npy", npy(header(), bytes(24)), "--name x", "no tensor named 'x'"),
    ("a.npy", npy(header(), bytes(24)), "--shape 7", "[7] has 7 elements, but the tensor has 6"),
    ("a.npy", npy(header(), bytes(24)), "--reshape 4,-1", "6 elements, which is no multiple of 4"),
    ("a.npy", npy(header(), bytes(24)), "--transpose 0,2,1", "names 3 axes, but the shape [2, 3] has 2"),
    ("a.bin", bytes(24), "", "24 bytes need a dtype"),
    ("a.bin", bytes(23), "--dtype f32", "23 bytes are no whole number"),
    ("a.bin", bytes(20), "--dtype f32 --shape 2,3", "needs 24 bytes (6 elements), but it has 20"),
    ("a.bin", bytes(28), "--dtype f32 --shape 2,3", "needs 24 bytes (6 elements), but it has 28"),
    ("a.bin", bytes(24), "--dtype f32 --offset 25", "offset 25 is beyond its 24 bytes"),
    ("a.pt", bytes(24), "--dtype f32", "archives or pickles"),
    ("a.safetensors", b"\xff" * 20, "", "claims 18446744073709551615 bytes"),
    ("a.safetensors", safetensors_bytes('{"x": '), "", "header is broken"),
    ("a.safetensors", safetensors_bytes("[]"), "", "not a JSON object"),
    ("a.safetensors", safetensors_bytes({}), "", "holds 0 tensors"),
    ("a.safetensors", safetensors_bytes({"x": entry()}, bytes(7)), "", "need 8 bytes after the header, but there"),
    ("a.safetensors", safetensors_bytes({"x": entry(shape=[3])}, bytes(8)), "", "needs 12 bytes"),
    ("a.safetensors", safetensors_bytes({"x": entry(shape=[2 ** 64])}, bytes(8)), "", "not a whole number"),
    ("a.safetensors", safetensors_bytes({"x": entry(offsets=[8, 0])}, bytes(8)), "", "[begin, end]"),
    ("a.safetensors", safetensors_bytes({"x": entry(offsets=[4, 12])}, bytes(12)), "", "leave a gap"),
    ("a.safetensors", safetensors_bytes({"x": entry(), "y": entry()}, bytes(8)), "", "overlap"),
]


@pytest.mark.parametrize("name, content, flags, words", BAD_FILES, ids=[row[3] for row in BAD_FILES])
def test_a_bad_file_is_named_with_its_numbers(assay, name, content, flags, words):
    np.save(assay.folder / "e.npy", VALUES)
    assay.write(name, content)
    done = assay("verify", name, "e.npy", *flags.split(), status=1)
    assert words in done.stderr and name in done.stderr and not done.stdout


def test_what_is_no_file(assay):
    os.mkfifo(assay.folder / "pipe")
    for name, words in (("pipe", "a pipe"), (".", "a folder"), ("gone.npy", "No such file")):
        assert words in assay("verify", name, name, status=1).stderr


def test_only_the_reference_broadcasts(assay):
    verify(assay, np.ones((2, 3)), np.ones((1, 1, 3)), status=0)
    assert "actual is [1, 1, 3] (3 elements)" in assay("verify", "expected.npy", "actual.npy", status=1).stderr


@pytest.mark.parametrize("flags, words", [
    ("--dtype f17", "the types are f64"), ("--dtype float", "several types"), ("--dtype f8", "several types"),
    ("--shape 2,x", "not a whole number"), ("--shape 2,,3", "not a whole number"), ("--shape 1.5", "'1.5'"),
    ("--shape=-1,-1", "one -1"), ("--shape=", "not a whole number"), ("--transpose 0,0", "from 0 to 1 once"),
    ("--shape 2,3 --transpose 0", "shape has 2"), ("--shape 2,3 --reshape 5", "[5] has 5 elements"),
    ("--expected-shape 9999999999,9999999999", "too large"), ("--offset=-1", "offset"),
    ("--min-cosine 99.5", "from -1 to 1"), ("--max-error=-1", "from 0"), ("--rtol nan", "rtol"),
    ("--max-ulp 0.5", "whole number"), ("--format csv", "text, json"),
])
def test_bad_flags_are_refused_before_any_file_is_read(assay, flags, words):
    assert words in assay("verify", "missing", "missing", *flags.split(), status=2).stderr


@pytest.mark.parametrize("order", "CF")
def test_a_file_that_shrinks_while_it_is_read(assay, order):
    for name in ("a.npy", "e.npy"):
        np.save(assay.folder / name, np.zeros((3000, 3000), "u1", order))
    shim = {"LD_PRELOAD": built("libraries/shrink_on_read.so"), "SHRINK_FILE": "a.npy"}
    assert "a.npy shrank while it was read" in assay("verify", "a.npy", "e.npy", env=shim, status=1).stderr


@pytest.mark.skipif(SANITIZED, reason="the sanitizers map memory of their own")
@pytest.mark.parametrize("layout", ["--shape 4096,4096", "--shape 4096,4096 --transpose 1,0", "--shape 2,-1"])
def test_no_tensor_is_held_whole(assay, layout):
    with (assay.folder / "zeros.bin").open("wb") as out:
        out.truncate(4096 * 4096 * 4)
    running = assay.start("verify", "zeros.bin", "zeros.bin", "--dtype", "f32", *layout.split(), preexec_fn=limit_heap)
    assert running.communicate()[1] == "" and running.returncode == 0


def limit_heap():
    resource.setrlimit(resource.RLIMIT_DATA, (60 << 20, 60 << 20))


def test_names_cannot_steer_the_terminal(assay):
    assay.write("a.safetensors", safetensors(**{"x\x1b[2J": ("f32", VALUES)}))
    assert "x\\x1b[2J in a.safetensors" in assay("verify", "a.safetensors", "a.safetensors").stdout
