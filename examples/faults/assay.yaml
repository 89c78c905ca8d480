# Inject one fault at a time into a CPU-bound job, and see the fingerprint that each leaves: the report names the
# counters that moved and the facts that changed. Runs on any Linux machine; --set core=N picks another CPU.
name: faults
params:
  core: 0
  input: "{dir.run}/input.txt"
  buffer: 64M
  debug: false
setup: {shell: "seq 150000 | tr 0-9 7319508246 > {input}", per: run}

run: sort --parallel 1 --temporary-directory {dir.scratch} {input}
flags:
  --buffer-size: "{buffer}"
  --debug: "{debug}"
env: {LC_ALL: C}
stdout: discard
cpus: "{core}"
warmup: 1

variants:
  baseline: {}
  busy_neighbour:
    noise: {cpu: "{core}", settle: 20ms}
  memory_neighbour:
    noise: {memory: 256MiB, cpus: "{core}", settle: 100ms}
  cold_input:
    cold: "{input}"
  small_buffer:
    params: {buffer: 64K}
  other_locale:
    env: {LC_ALL: C.UTF-8}
rounds: {max_time: 20s}

# One more, untimed trial of each, in which sort says how it compares.
evidence:
  params: {debug: true}
  noise: null
  facts:
    ordering: {set: 'text ordering performed using (.+)'}
