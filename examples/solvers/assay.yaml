# Which SAT solver wins by PAR-2: the mean time, with twice the limit for each problem that it did not solve?
# Needs minisat, picosat and cadical. For problems of your own, make the axis {glob: "problems/*.cnf"}.
name: solvers
matrix:
  problem:
    - {name: sat-40, pigeons: 40, holes: 40}
    - {name: unsat-7, pigeons: 8, holes: 7}
    - {name: unsat-8, pigeons: 9, holes: 8}
    - {name: unsat-9, pigeons: 10, holes: 9}
    - {name: unsat-12, pigeons: 13, holes: 12}
setup:
  - {run: "cc -o {dir.run}/pigeons {dir.spec}/pigeons.c", per: run}
  - {shell: "{dir.run}/pigeons {problem.pigeons} {problem.holes} > {dir.case}/problem.cnf", per: case}

variants: {minisat: {}, picosat: {}, cadical: {}}
run: "{variant} {dir.case}/problem.cnf"
rounds: 1
timeout: 4s
memory: 1GiB
tolerate: [timeout, out-of-memory]

# Solvers exit with 10 for satisfiable and 20 for unsatisfiable. A wrong answer fails the run.
exit_codes: [10, 20]
checks:
  - (exit_code == 10) == (problem.pigeons <= problem.holes)

metrics:
  par2: {expr: wall, unit: s, penalty: 2 * timeout, total: mean, judge: false}
