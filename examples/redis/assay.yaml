# What does Redis's append-only file cost? Needs redis-server and redis-benchmark; all traffic stays on loopback.
name: redis
params:
  port: 16379
  requests: 20000

variants:
  memory: {params: {appendonly: "no", fsync: "no"}}
  every_second: {params: {appendonly: "yes", fsync: everysec}}
  every_write: {params: {appendonly: "yes", fsync: always}}

# A service stays up while it is filled in alike. This one names its trial's folder, so each trial gets a new server.
services:
  redis:
    run: >
      redis-server --bind 127.0.0.1 --port {port} --dir {dir.trial} --save ''
      --appendonly {appendonly} --appendfsync {fsync}
    ready: {port: "{port}"}

run: redis-benchmark -h 127.0.0.1 -p {port} -t set -n {requests} -c 20 --csv
after: rm -rf {dir.trial}/appendonlydir {dir.trial}/appendonly.aof
timeout: 2m
rounds: {max_time: 20s}

extract:
  - csv: [test, rps, p99_latency_ms]
    keys: [test]
metrics:
  rps: {unit: /s, better: higher}
  p99_latency_ms: {unit: ms}
