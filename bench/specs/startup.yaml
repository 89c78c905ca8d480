# One whole call with a single trial.
params: {assay: null, hyperfine: null, programs: null}
variants:
  hyperfine: {run: "{hyperfine} -N --runs 1 {programs}/noop"}
  assay: {run: "{assay} time -N --runs 1 {programs}/noop"}
stdout: discard
warmup: 3
rounds: 300
