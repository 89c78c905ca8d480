# Run every NVBench program in a folder, each on a GPU that has cooled down. Words after -- go to every program.
#     assay run --set programs=build/bin --only '*reduce*' -- --axis 'Elements[pow2]=24'
name: gpu
params:
  programs: null
  gpu: 0
  celsius: 50

matrix:
  program: {executables: "{programs}", match: bench}
run: "{program.path} --json {dir.trial}/result.json {args}"
env: {CUDA_DEVICE_ORDER: PCI_BUS_ID, CUDA_VISIBLE_DEVICES: "{gpu}"}
timeout: 30m

# The gate also records temperatures and clocks, and the report warns if the GPU was throttled.
wait: {sensor: gpu, max: "{celsius}", max_cooling: 5m}

extract:
  - format: nvbench
    from: {file: "{dir.trial}/result.json"}
