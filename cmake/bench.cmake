# The bare launch loop that assay's own cost is measured against.
if(ASSAY_TESTS)
  add_executable(bench_floor bench/floor.c)
  target_compile_options(bench_floor PRIVATE ${source_warnings})
  set_target_properties(bench_floor PROPERTIES OUTPUT_NAME floor RUNTIME_OUTPUT_DIRECTORY bench)
endif()
