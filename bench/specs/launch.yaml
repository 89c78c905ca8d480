# What one trial costs under each harness, and what time it reports for a program that does nothing.
params: {assay: null, hyperfine: null, programs: null, python: null, core: 0, launches: 3000, noop: "{programs}/noop"}
cpus: "{core}"
variants:
  floor:
    run: "{programs}/floor {launches} {noop}"
    stdout: "{dir.scratch}/times.json"
  assay_time:
    run: "{assay} time -N --runs {launches} --export-json {dir.scratch}/times.json {noop}"
  assay_time_of_two:
    run: "{assay} time -N --runs {launches // 2} {noop} '{noop} again'"
  assay_run:
    run: "{assay} run {dir.spec}/load.yaml --set noop={noop} --rounds {launches} --out {dir.scratch}/run"
  hyperfine:
    run: "{hyperfine} -N --style none --runs {launches} --export-json {dir.scratch}/times.json {noop}"
  python:
    run: [
      "{python}", -c, "import subprocess, sys\nfor _ in range(int(sys.argv[1])): subprocess.run(sys.argv[2])",
      "{launches}", "{noop}"]
rounds: 12
extract:
  - {regex: '"median":\s*(?<reported>[\d.e-]+)', from: {file: "{dir.scratch}/times.json"}, optional: true}
metrics:
  per_trial: {expr: wall / launches, unit: s}
  reported: {unit: s, judge: true}
