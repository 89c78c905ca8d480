# The recipes' specs build these themselves. The targets are for the linters.
if(ASSAY_TESTS)
  add_library(recipes OBJECT examples/autotune/transpose.c examples/compilers/workloads.c examples/solvers/pigeons.c)
  target_compile_options(recipes PRIVATE ${source_warnings})

  pkg_check_modules(RECIPE_MPI QUIET mpi-c)
  add_library(recipe_mpi OBJECT EXCLUDE_FROM_ALL examples/mpi/primes.c)
  target_include_directories(recipe_mpi SYSTEM PRIVATE ${RECIPE_MPI_INCLUDE_DIRS})
  target_compile_options(recipe_mpi PRIVATE ${source_warnings})
endif()
