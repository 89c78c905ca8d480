# Does ten times the work take ten times as long? Each shape grows one thing.
params:
  assay: null
  programs: null
  core: 0
  load: "{dir.spec}/{(shape == 'rows' or shape == 'series') and 'load-rows' or 'load'}.yaml"
  noop: "--set=noop={programs}/noop"
  options:
    rounds: ["{noop}", --set=variants=2, "--rounds={100000 // shrink}"]
    cases: ["{noop}", "--set=cases={50000 // shrink}"]
    variants: ["{noop}", --rounds=2, "--set=variants={10000 // shrink}"]
    rows: ["--set=rows={100000 // shrink}"]
    series: ["--set=rows={10000 // shrink}", "--set=series={10000 // shrink}"]
matrix:
  shape: [rounds, cases, variants, rows, series]
variants:
  small: {params: {shrink: 10}}
  large: {params: {shrink: 1}}
cpus: "{core}"
run: "{assay} run {load} {options[shape]} --quiet --out {dir.scratch}/run"
stdout: discard
after:
  - {name: report, shell: "exec {assay} report {dir.scratch}/run --format json > /dev/null"}
  # Without the journal's last lines, the run looks as it would after a crash.
  - shell: cd {dir.scratch}/run/journal && head -n -4 1.jsonl > cut && mv cut 1.jsonl
  - {name: resume, shell: "exec {assay} resume {dir.scratch}/run --quiet > /dev/null"}
rounds: 5
metrics: {wall: {}, report_wall: {}, resume_wall: {}, max_rss: {}}
