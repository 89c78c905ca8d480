# Two versions of a matrix product. The unrolled one is faster, and its answers are about 0.3% too small.
# `assay run` marks its trials as wrong and exits with 1. The cosine alone would not notice; rtol does.
name: kernel

variants:
  plain: {}
  unrolled: {}

build:
  - cc -O3 -o {dir.variant}/matmul {dir.spec}/main.c {dir.spec}/{variant}.c
  - "{dir.variant}/matmul {dir.variant}/reference.bin --reference"

run: "{dir.variant}/matmul {dir.scratch}/product.bin"
rounds: 5

checks:
  - tensor:
      actual: {file: "{dir.scratch}/product.bin", dtype: f32, shape: [256, 256]}
      expected: {file: "{dir.variant}/reference.bin", dtype: f32}
      min_cosine: 0.9999
      rtol: 1e-4

metrics:
  wall: {}
  max_error: {}
