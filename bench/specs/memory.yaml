# Peak memory of a long run, its reports included.
params: {assay: null, programs: null, core: 0}
matrix:
  trials: [50000, 1000000]
cpus: "{core}"
run: >
  {assay} run {dir.spec}/load.yaml --set noop={programs}/noop --set variants=2 --rounds {trials // 2}
  --quiet --out {dir.scratch}/run
stdout: discard
metrics: {max_rss: {}}
