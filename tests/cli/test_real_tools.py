"""Real benchmark tools, through a spec that only names their format."""
import json
import socket
import subprocess

import pytest

from support import ROOT, one, select


def log_of(run, trial):
    text = (run.folder / trial["dir"] / "stdout").read_text()
    return json.loads(text[text.index("{"):])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "google_benchmark"
    subprocess.run(["c++", ROOT / "tests/fixtures/google_benchmark.cc", "-lbenchmark", "-o", path], check=True)
    return str(path)


def benchmark_spec(program, wanted, *flags):
    return {"run": [program, f"--benchmark_filter={wanted}", *flags],
            "extract": [{"format": "google-benchmark"}]}


@pytest.mark.parametrize("flags", [[], ["--benchmark_format=json"]])
def test_google_benchmark(assay, program, flags):
    run = assay.run(benchmark_spec(program, "paced", *flags))
    summaries = select(run.summaries, metric="time")
    assert [(s["keys"]["name"].split("/")[1], s["n"], s["unit"]) for s in summaries] == [("2", 3, "s"), ("40", 3, "s")]
    assert [s["median"] for s in summaries] == pytest.approx([2e-6, 40e-6])
    rates = [s["median"] for s in select(run.summaries, metric="bytes_per_second")]
    assert rates == pytest.approx([512e6, 25.6e6], 1e-5)


def test_google_benchmark_fails_the_trial_though_it_exits_with_0(assay, program):
    trial, = assay.run(benchmark_spec(program, ".", "--benchmark_format=json"), status=1).trials
    assert (trial["status"], trial["exit_code"], len(trial["rows"])) == ("failed", 0, 6)
    assert "there is no device" in trial["reason"]


def test_fio(assay):
    run = assay.run({"run": "fio --name=mixed --rw=randrw --size=1M --directory={dir.scratch} --output-format=json",
                     "extract": [{"format": "fio"}]})
    job, = log_of(run, run.trials[0])["jobs"]
    for direction in ("read", "write"):
        summaries = select(run.summaries, keys={"name": "mixed", "direction": direction})
        assert one(summaries, metric="bytes_per_second", unit="B/s")["median"] == job[direction]["bw_bytes"]
        assert one(summaries, metric="latency")["median"] == pytest.approx(job[direction]["lat_ns"]["mean"] / 1e9)


def test_iperf3(assay):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    run = assay.run({
        "matrix": {"udp": [False, True]},
        "services": {"server": {"run": f"iperf3 --server --bind 127.0.0.1 --port {port} --forceflush",
                                "ready": {"log": "Server listening"}, "fresh": True}},
        "run": f"iperf3 --client 127.0.0.1 --port {port} --bytes 1M --bitrate 100M --json",
        "flags": {"--udp": "{udp}"},
        "extract": [{"format": "iperf3"}]})
    for trial, protocol, total in zip(run.trials, ("TCP", "UDP"), ("sum_received", "sum"), strict=True):
        summary = one(run.summaries, metric="bytes_per_second",
                      keys={"protocol": protocol, "streams": 1, "direction": "forward"})
        assert summary["median"] == pytest.approx(log_of(run, trial)["end"][total]["bits_per_second"] / 8)
