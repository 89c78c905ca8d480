# What does each optimisation level cost in compile time and code size, and what does it gain in run time?
name: flags
params: {cc: cc, source: "{dir.spec}/../compilers/workloads.c"}
variants:
  cc:
    name: "{level}"
    matrix:
      level: [O0, O1, O2, O3, Os]

# Compiling before every trial, and not once in `build`, gives compile time as many samples as run time.
before:
  - {name: compile, run: "{cc} -{level} -o {dir.scratch}/program {source}"}
  - {name: sections, run: "size -A {dir.scratch}/program"}
run: "{dir.scratch}/program collatz"
rounds: {max_time: 15s}

extract:
  - regex: '^\.text\s+(?<code_size>\d+)'
    from: {step: sections}
metrics:
  wall: {}
  compile_wall: {judge: true}
  code_size: {unit: B}
checks:
  - same: stdout
