# Does a 10 ms program read the same under assay, with progress drawn on a terminal, as under the bare loop?
params: {assay: null, programs: null, core: 0, work: null, launches: 7, spin: "{programs}/spin"}
cpus: "{core}"
variants:
  floor:
    run: "{programs}/floor {launches} {spin} {work}"
    stdout: "{dir.scratch}/times.json"
  floor_from_exec: {like: floor, env: {FROM_EXEC: 1}}
  assay:
    reference: [floor, floor_from_exec]
    run: [script, -qec, 'exec "$ASSAY" time -N --runs {launches} --export-json "$TIMES" "$SPIN {work}"', /dev/null]
    env: {TERM: xterm, SHELL: /bin/sh, ASSAY: "{assay}", TIMES: "{dir.scratch}/times.json", SPIN: "{spin}"}
rounds: {precision: 0.15%, max_time: 120s}
compare: {margin: 0.5%}
extract:
  - {regex: '"median":\s*(?<reported>[\d.e-]+)', from: {file: "{dir.scratch}/times.json"}}
metrics:
  reported: {unit: s}
