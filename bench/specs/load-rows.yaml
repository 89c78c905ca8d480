# A run whose trials print many rows, of one series or of many.
params: {rows: 1, series: 1}
variants: {a: {}, b: {}}
run: [awk, 'BEGIN {{ srand({round}{#variant}); for (i = 0; i < {rows}; i++) print i % {series}, 1 + rand() }}', "{variant}"]
extract:
  - {table: [key, time], keys: [key]}
metrics: {time: {}}
rounds: 4
