# Which compressor is faster, and which output is smaller, at each level?
name: compress
params: {input: "{dir.run}/input.tar"}
matrix: {level: [1, 6, 9]}
variants: {gzip: {}, pigz: {}, zstd: {}}
setup: {shell: "tar -cf - -C /usr include | head -c 4000000 > {input}", per: run}
run: "{variant} -{level} -c {input}"
stdout: discard
metrics: {wall: {}, stdout_bytes: {}}
