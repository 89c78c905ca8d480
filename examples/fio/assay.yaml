# How fast does this disk read at each block size and queue depth?
# The test file lies in the run folder, so --out chooses the disk. On tmpfs, add --set direct=0.
name: fio
params: {file: "{dir.run}/fio.data", size: 64M, runtime: 1s, direct: 1}
matrix:
  block: [4k, 64k, 1m]
  depth: [1, 4, 16]

setup: {run: "fio --name=fill --filename={file} --size={size} --rw=write --bs=1m --end_fsync=1", per: run}
teardown: {run: "rm -f {file}", per: run}

run: fio --name=read --rw=randread --ioengine=libaio --time_based --output-format=json
flags:
  --filename=: "{file}"
  --size=: "{size}"
  --runtime=: "{runtime}"
  --direct=: "{direct}"
  --bs=: "{block}"
  --iodepth=: "{depth}"

extract:
  - format: fio
metrics: {bytes_per_second: {}, iops: {}, p99_completion_latency: {}}
