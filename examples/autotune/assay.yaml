# Which tile shape transposes a matrix fastest, and by how much does it beat the untiled loop?
# For another grid: assay run --set rows=8,32,128 --set columns=1,2,4,8
name: autotune
variants:
  untiled:
    params: {defines: [-DROWS=1, -DCOLUMNS=SIDE]}
  tiled:
    matrix: {rows: [4, 16, 64], columns: [4, 16, 64]}
    exclude: [rows * columns > 1024] # a constraint of the search space
    params: {defines: ["-DROWS={rows}", "-DCOLUMNS={columns}"]}

build: cc -O2 {defines} -o {dir.variant}/transpose {dir.spec}/transpose.c
run: "{dir.variant}/transpose"
rounds: {max_time: 15s}

extract:
  - pairs: [rate, checksum]
metrics:
  rate: {unit: B/s, better: higher}
checks:
  - same: checksum
