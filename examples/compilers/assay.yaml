# Does the new compiler make faster code, and does that code still give the same answers?
# To see a checksum catch one: assay run --set new.cflags=-Ofast
name: compilers
params: {cflags: -O2}
matrix:
  workload: [sieve, collatz, series]
variants:
  old: {params: {cc: gcc}}
  new: {params: {cc: clang}}

build: "{cc} {words(cflags)} -o {dir.variant}/workloads {dir.spec}/workloads.c"
run: "{dir.variant}/workloads {workload}"
warmup: 1
rounds: {max_time: 5s}

extract:
  - pairs: [checksum]
checks:
  - same: checksum
