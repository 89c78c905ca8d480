# Which tile shape transposes a matrix fastest, and by how much does it beat the untiled loop?
name: autotune
params: {largest: 64}
variants:
  untiled: {params: {rows: 1, columns: 1024}}
  tiled:
    matrix:
      rows: {range: [4, "{largest}"], factor: 4}
      columns: {range: [4, "{largest}"], factor: 4}
    exclude: [rows * columns > 1024] # a constraint of the search space

build: cc -O2 -DROWS={rows} -DCOLUMNS={columns} -o {dir.variant}/transpose {dir.spec}/transpose.c
run: "{dir.variant}/transpose"
rounds: {max_time: 15s}

extract:
  - pairs: [rate, checksum]
metrics:
  rate: {unit: B/s, better: higher}
checks:
  - same: checksum
