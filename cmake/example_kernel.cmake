# The example's spec builds these itself. The target is for the linters.
if(ASSAY_TESTS)
  file(GLOB example_kernel_files CONFIGURE_DEPENDS examples/kernel/*.c)
  add_library(example_kernel OBJECT ${example_kernel_files})
  target_compile_options(example_kernel PRIVATE ${source_warnings})
endif()
