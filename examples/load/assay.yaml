# How many clients can Redis serve before 1 request in 100 takes longer than the limit?
# Needs redis-server and redis-benchmark; all traffic stays on loopback.
name: load
params: {port: 16380, requests: 20000, limit_ms: 5}

matrix:
  clients: {range: [1, 512], factor: 2}
stop_if: p99_latency_ms > limit_ms

# One server serves all the cases, since none of them changes its command.
services:
  redis:
    run: redis-server --bind 127.0.0.1 --port {port} --dir {dir.run} --save ''
    ready: {port: "{port}"}
run: redis-benchmark -h 127.0.0.1 -p {port} -t set -n {requests} -c {clients} --csv
timeout: 1m

extract:
  - csv: [rps, p50_latency_ms, p99_latency_ms]
metrics:
  p99_latency_ms: {unit: ms}
  p50_latency_ms: {unit: ms}
  rps: {unit: /s, better: higher}
