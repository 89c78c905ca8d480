# Take one thing at a time away from an all-reduce, and see what NCCL then does differently.
#     assay run --set tests=/path/to/nccl-tests/build --set gpus=4
name: nccl
params:
  tests: null
  gpus: 2
  iterations: 20
  # Up to 2.23 NCCL prints these as numbers, and from 2.24 by name.
  algorithms: {0: TREE, 1: RING, 2: COLLNET_DIRECT, 3: COLLNET_CHAIN, 4: NVLS, 5: NVLS_TREE, 6: PAT}
  protocols: {0: LL, 1: LL128, 2: SIMPLE}

run: "{tests}/all_reduce_perf --minbytes 1K --maxbytes 256M --stepfactor 8 --ngpus {gpus} --iters {iterations}"
env: {NCCL_DEBUG: WARN}
timeout: 10m

variants:
  baseline: {}
  one_channel:
    env: {NCCL_MIN_NCHANNELS: 1, NCCL_MAX_NCHANNELS: 1}
  no_p2p:
    env: {NCCL_P2P_DISABLE: 1}
  ring_only:
    env: {NCCL_ALGO: Ring}
rounds: {max_time: 10m}
compare: {max_cv: 5%}

extract:
  - format: nccl-tests

evidence:
  params: {iterations: 1}
  env: {NCCL_DEBUG: INFO, NCCL_DEBUG_SUBSYS: "INIT,GRAPH,TUNING"}
  facts:
    channels: {set: '(\d+) coll channels'}
    transports: {set: ' via (P2P/[^/\n]+|SHM|NET/[^/\n]+)'}
    tuning:
      map: '(?<bytes>\d+) Bytes -> Algo (?<algo>\w+) proto (?<proto>\w+)'
      key: "{bytes}"
      value: "{algorithms[algo] or algo}+{protocols[proto] or proto}"
