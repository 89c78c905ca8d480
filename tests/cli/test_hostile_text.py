"""Whatever a name, value or log holds, it stays text everywhere."""
import csv
import io
import json
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml

import pytest

from support import PATIENCE, Assay, select, strict_json

TEXTS = [
    "$(touch pwned)", "`touch pwned`", "'; touch pwned; '", '"; touch pwned; "', "a\ntouch pwned", "\\", "*", "{round}",
    "../../escaped", "/absolute", ".", "..", "-rf", "a/b", "a_b", "A_B", "x" * 300, "x" * 300 + "y",
    "=HYPERLINK(1)", "+SUM(1)", "-2+3", "@SUM(1)", "\t=1+1", "a;=1+1", 'a,"b"',
    "<script>alert(1)</script>", "<img src=x>", "[link](http://example.invalid)", "![i](x)", "a | b", "**loud**",
    "a\n# heading", "]]>&amp;", "\x1b[2J\x1b]0;title\x07", "a\rb\x08", "\x9b2J", "\u202egnirts", "é日本\U0001f600",
]
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
FORMATS = ["text", "md", "json", "csv", "html", "junit"]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Each text is a case's name and axis, a row's key, a fact, and the log of a failure."""
    assay = Assay(tmp_path_factory.mktemp("hostile") / "work")
    assay.write("texts.json", json.dumps(TEXTS))
    run = assay.run({
        "matrix": {"text": {"json": "texts.json"}},
        "variants": {"=1+1 <b>\x1b[31m": {"params": {"code": 0}}, "/$(touch pwned)|": {},
                     "*bad*": {"params": {"code": 1}}},
        "params": {"code": 0},
        "setup": {"shell": "echo; : > {dir.case}/made; : > {dir.variant}/made"},
        "shell": """printf '%s\\0' {text} "{text}" '{text}' "$(printf %s {text})" "$V" > {dir.trial}/words
                    printf 'key %s 1\\n' {text}; exit {code}""",
        "env": {"V": "{text}"},
        "extract": [{"regex": r"^key (?<key>.*?) ?(?<v>\d)?$", "keys": ["key"]}],
        "metrics": {"wall": {}, "v": {"unit": "<i>=1\x1b"}}, "show": ["text"], "rounds": 1,
        "evidence": {"facts": {"said": {"set": "key (.*)"}}},
    }, "-v", status=1)
    run.assay = assay
    return run


def test_a_script_gets_each_value_as_it_is(hostile):
    trials = select(hostile.trials, kind="timed")
    assert [trial["case"] for trial in trials[::3]] == TEXTS
    for trial in trials:
        assert (hostile.folder / trial["dir"] / "words").read_bytes() == (trial["case"] + "\0").encode() * 5
    assert not list(hostile.assay.folder.parent.rglob("pwned"))


def test_folders_are_plain_distinct_and_inside_the_run(hostile):
    assert len({trial["dir"] for trial in hostile.trials}) == len(hostile.trials)
    assert len(list(hostile.folder.glob("cases/*/made"))) == len(TEXTS)
    assert all(re.fullmatch(r"\w[\w.,=+~-]*|~\w+", path.name, re.ASCII) for path in hostile.folder.rglob("*"))
    assert sorted(os.listdir(hostile.assay.folder)) == ["assay.yaml", "run-1", "texts.json"]
    assert os.listdir(hostile.assay.folder.parent) == ["work"]


def test_no_csv_cell_is_a_formula(hostile):
    files = list(hostile.folder.glob("*.csv"))
    assert len(files) >= 3
    for path in files:
        rows = list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))
        cells = {cell for row in rows for cell in row}
        assert len({len(row) for row in rows}) == 1 and {"'=HYPERLINK(1)", 'a,"b"'} <= cells
        assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell) and not re.fullmatch(r"-[\d.e+-]*\d", cell)]
        assert "'-2+3" in cells


def assert_no_markup(page):
    assert not re.search(r"<script>alert|<img src=x|<b>\W|<i>=1|href=.http://example", page)
    assert not re.search(r"<(strong|em)>(loud|bad)<|<h1>heading", page)


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="needs cmark-gfm")
def test_markdown_renders_as_text(hostile):
    page = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", hostile.folder / "report.md"], check=True,
                          capture_output=True, text=True, timeout=PATIENCE).stdout
    assert_no_markup(page)
    assert "&lt;script&gt;alert(1)" in page


def test_html_and_junit_hold_no_markup_of_the_user(hostile):
    page = (hostile.folder / "report.html").read_text()
    assert_no_markup(page)
    assert "&lt;script&gt;alert(1)" in page
    tree = xml.fromstring(hostile.assay("report", hostile.folder, "--format", "junit").stdout)
    assert len(list(tree.iter("failure"))) == len(TEXTS) and not list(tree.iter("script"))


def test_no_control_code_reaches_the_terminal(hostile):
    assay = hostile.assay
    outputs = [hostile, assay("plan"), assay("status", hostile.folder), assay("report", hostile.folder, "-v"),
               assay("report", hostile.folder, "--format", "md"),
               assay("diff", hostile.folder, hostile.folder, status=1),
               assay("run", "--only", "\x1b[2J?", status=2), assay("run", "--variants", "\x9b\x07", status=2),
               assay("resume", "\x1b[2J", status=2)]
    for done in outputs:
        assert not CONTROL.findall(done.stdout + done.stderr), done.args


def test_bytes_that_are_not_utf_8_reach_the_program_and_leave_every_report_valid(assay):
    name = os.fsdecode(b"caf\xe9\xff\xed\xa0\x80")
    assay.write(f"inputs/{name}", b"v=\xff\xc0\x80\0\xf4\x90\x80\x80\n")
    assay.spec({"matrix": {"file": {"glob": "inputs/*"}}, "params": {"word": "a"}, "extract": [{"pairs": ["v"]}],
                "shell": "cat {file.path} || exit 2; : {word}; exit $(({round} % 2))", "show": ["v"], "rounds": 2})
    assay("run", "--out", name, "--set", f"word={name}", "--env", f"E={name}", status=1)
    assay("resume", name, "--rounds", 4, status=1)
    results = strict_json((assay.folder / name / "results.json").read_bytes().decode())
    assert [trial["exit_code"] for trial in results["trials"]] == [1, 0, 1, 0]
    assert "caf" in json.dumps(results, ensure_ascii=False).encode().decode()
    for form in FORMATS:
        assay("report", name, "--format", form, "-o", "out")
        assert "caf" in (assay.folder / "out").read_bytes().decode()
