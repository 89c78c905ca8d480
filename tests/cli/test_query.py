"""assay query."""
import csv
import io
import sqlite3
import statistics

import pytest

from support import Assay, one, strict_json

SPEC = {
    "name": "copy", "matrix": {"level": [1, 6]}, "rounds": 3, "warmup": 1,
    "variants": {"old": {"params": {"base": 10}}, "=new\t\"é": {"params": {"base": 20}}},
    "shell": "echo size=4 cost={base + round}; echo size=8 cost={base * level}",
    "extract": [{"regex": r"size=(?P<size>\d+) cost=(?P<cost>\d+)", "keys": ["size"]}],
    "metrics": {"cost": {"unit": "ms", "total": "sum"}, "wall": {}},
    "evidence": {"facts": {"sized": {"has": "size"}}},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    assay = Assay(tmp_path_factory.mktemp("query"))
    names = [run.folder.name for run in (assay.run(SPEC), assay.run(SPEC, "--order", "listed"))]
    assay.results = {name: strict_json(assay("report", name, "--format", "json").stdout) for name in names}
    return assay


def ask(assay, sql, *words):
    return strict_json(assay("query", sql, *(words or assay.results), "--format", "json").stdout)


def files(assay):
    return {path: path.read_bytes() for path in assay.folder.rglob("*") if path.is_file()}


def test_every_array_of_the_json_is_a_table_of_the_same_shape(runs):
    arrays = [name for name, member in runs.results["run-1"].items() if isinstance(member, list)]
    assert {"trials", "summaries", "comparisons", "geomeans", "totals", "evidence"} < set(arrays)
    for name in arrays:
        expected = [{"run": run, **(item if isinstance(item, dict) else {"text": item})}
                    for run, results in runs.results.items() for item in results[name]]
        assert ask(runs, f"SELECT * FROM {name}") == expected


def test_runs_and_samples(runs):
    row = one(ask(runs, "SELECT * FROM runs"), run="run-2", name="copy", complete=True)
    assert row["provenance"] == runs.results["run-2"]["provenance"] and row["host"] == row["provenance"]["host"]
    with (runs.folder / "run-1/samples.csv").open() as sheet:
        expected = [(r["case"], int(r["round"]), r["metric"], float(r["value"])) for r in csv.DictReader(sheet)]
    samples = ask(runs, 'SELECT "case", round, metric, value FROM samples', "run-1")
    assert [tuple(row.values()) for row in samples] == expected


def test_axes_keys_fields_and_rows_are_within_reach(runs):
    assert ask(runs, """SELECT median(value) AS m, count(*) AS n FROM samples WHERE variant = 'old'
                        AND json_extract(axes, '$.level') = 6
                        AND json_extract(keys, '$.size') = 4""") == [{"m": 12, "n": 6}]
    walls = [trial["fields"]["wall"] for trial in runs.results["run-1"]["trials"]]
    found = one(ask(runs, "SELECT median(json_extract(fields, '$.wall')) AS m FROM trials", "run-1"))
    assert found["m"] == pytest.approx(statistics.median(walls))
    assert ask(runs, "SELECT count(*) AS n FROM trials, json_each(rows) WHERE kind = 'timed'") == [{"n": 48}]


def test_a_table_that_only_a_join_reads_is_loaded(runs):
    assert ask(runs, "select count(*) n from [Cases] join RUNS using (run)") == [{"n": 4}]


def test_formats(runs):
    sql = "SELECT variant, 1.0 / 3 AS third, NULL AS third, 9007199254740993 AS big, x'00ff' AS bytes FROM variants"
    assert ask(runs, sql, "run-1")[1] == {"variant": "=new\t\"é", "third": 1 / 3, "third:2": None,
                                          "big": 9007199254740993, "bytes": "00FF"}
    sheet = list(csv.reader(io.StringIO(runs("query", sql, "run-1", "--format", "csv").stdout)))
    assert sheet[2] == ["'=new\t\"é", repr(1 / 3), "", "9007199254740993", "00FF"]
    assert runs("query", "SELECT 'a' || char(27) AS name, 2.5 AS n UNION SELECT 'b', 100", "run-1").stdout == (
        "name     n\n-----  ---\na\\x1b  2.5\nb      100\n")
    assert ask(runs, "SELECT * FROM runs WHERE 0") == []
    long = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT {}) SELECT i FROM c"
    for count in 2000, 2001:
        assert runs("query", long.format(count), ".").stdout.split()[2:] == [str(i + 1) for i in range(count)]


@pytest.mark.parametrize("sql", [
    "DELETE FROM trials", "DROP TABLE runs", "CREATE TEMP TABLE t (a)", "ATTACH 'new.db' AS other", "VACUUM",
    "VACUUM INTO 'new.db'", "SELECT load_extension('./missing')", "PRAGMA journal_mode = WAL", "BEGIN",
    "INSERT INTO notes VALUES (1, 2) RETURNING *", "SELECT 1; VACUUM INTO 'new.db'",
    "SELECT writefile('new.db', 'x')"])
def test_a_query_only_reads(runs, sql):
    before = files(runs)
    assert runs("query", sql, ".", status=2).stdout == ""
    assert files(runs) == before


@pytest.mark.parametrize("sql, words", [
    ("SELECT *\nFROM trails", ["SQL:2:6", "did you mean 'trials'", "summaries"]),
    ("SELECT medain FROM summaries", ["did you mean 'median'", "cv_percent"]),
    ('SELECT * FROM trials WHERE variant = "old"', ["single quotes"]),
    ("SELECT case FROM trials", ['"case"']),
    ("SELECT commit FROM runs", ["git_commit"]),
    ("SELECT (1", ["SQL:1:10"]),
    ("SELECT * FROM runs WHERE name = :name", ["parameter"]),
    (" ", ["empty"])])
def test_errors_name_the_place_and_the_remedy(runs, sql, words):
    complaint = runs("query", sql, ".", status=2).stderr
    assert all(word in complaint for word in words), complaint


def test_a_failure_on_the_way_prints_no_answer(runs):
    done = runs("query", "SELECT median(variant) FROM variants", ".", "--format", "json", status=1)
    assert done.stdout == "" and "not a number" in done.stderr


def test_the_database_is_kept_whole_and_replaced(runs, tmp_path):
    path = tmp_path / "file:all?.db"
    runs("query", "--db", path, "run-1")
    old = sqlite3.connect(path)
    assert ask(runs, "SELECT 1 AS a", ".", "--db", path) == [{"a": 1}]
    new, empty = sqlite3.connect(path), sqlite3.connect(":memory:")
    assert [db.execute("SELECT count(*) FROM samples").fetchone() for db in (old, new)] == [(36,), (72,)]
    empty.executescript(runs("query", "--schema").stdout)
    assert len({tuple(db.execute("SELECT sql FROM sqlite_master")) for db in (new, empty)}) == 1
    assert list(tmp_path.iterdir()) == [path]


def test_the_database_replaces_nothing_else(runs, assay):
    assay.write("notes.txt", "mine")
    sqlite3.connect(assay.folder / "other.db").executescript("CREATE TABLE t (a)")
    (assay.folder / "link").symlink_to(runs.folder / "run-2/results.json")
    assay.write("busy.db-wal", "")
    before = files(runs), files(assay)
    for path in "notes.txt", "other.db", "link", "busy.db", ".", "no/a.db", runs.folder / "run-2/journal/a.db":
        assert f"--db {path}" in assay("query", "--db", path, runs.folder / "run-1", status=2).stderr
    assert (files(runs), files(assay)) == before


def test_a_damaged_folder_is_named_and_passed_over(runs, assay):
    assay.write("broken/run.json", "{")
    done = assay("query", "SELECT count(*) FROM runs", "broken", runs.folder, "--format", "csv")
    assert done.stdout.split() == ["count(*)", "2"] and "broken is passed over" in done.stderr
    assert "query is missing" in assay("query", runs.folder, status=2).stderr
