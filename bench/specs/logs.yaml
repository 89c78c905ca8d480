# Five regexes over a large log. Each reader leaves what it found in a file, and all must have found as much.
params: {assay: null, folder: null, found: "{dir.scratch}/found"}
variants:
  ripgrep:
    run: rg --no-config --count-matches --file {folder}/patterns {folder}/log
    stdout: "{found}"
  assay:
    run: "{assay} run {folder}/reader.yaml --quiet --out {dir.scratch}/run"
    stdout: discard
    after: {shell: "tail -n 1 {dir.scratch}/run/samples.csv | grep -oE ',[0-9]+,$' > {found}"}
rounds: 9
extract:
  - {regex: '(?<matches>\d+)', from: {file: "{found}"}}
checks:
  - same: matches
