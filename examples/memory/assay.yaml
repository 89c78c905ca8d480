# How little memory does each compressor need, and how does it fail with less?
# The budget limits the whole process tree. xz is also told of it, and refuses to start rather than be killed.
name: memory
params: {input: "{dir.run}/input.tar", bytes: 2000000}
setup: {shell: "tar -cf - -C /usr include | head -c {bytes} > {input}", per: run}

matrix:
  mib: {range: [8, 128], factor: 2}
memory: "{mib}MiB"

variants:
  gzip: {run: gzip -9}
  xz: {run: "xz -6 --threads 1 --memlimit {mib}MiB --no-adjust"}
  zstd: {run: zstd -15}
stdin: "{input}"
stdout: discard
rounds: 1

# These two are findings, so they do not fail the run. Any other failure does.
failures: {refused: Memory usage limit is too low}
tolerate: [refused, out-of-memory]

metrics:
  max_rss: {judge: false}
  wall: {}
