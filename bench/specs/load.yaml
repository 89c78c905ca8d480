# A run of any shape, of a program that does nothing.
params: {noop: null, cases: 1, variants: 1}
matrix:
  number: {range: [1, "{cases}"]}
variants:
  v:
    matrix:
      which: {range: [1, "{variants}"]}
run: "{noop} {which}"
rounds: 1
