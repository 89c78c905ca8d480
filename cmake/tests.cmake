if(NOT ASSAY_TESTS)
  return()
endif()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Builds each C file of tests/FOLDER into build/tests/FOLDER/, and lists the targets in `built`.
function(build_each folder kind)
  file(GLOB files CONFIGURE_DEPENDS tests/${folder}/*.c)
  set(targets "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    if(kind STREQUAL "library")
      add_library(${folder}_${name} MODULE ${file})
    else()
      add_executable(${folder}_${name} ${file})
    endif()
    set_target_properties(${folder}_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                          RUNTIME_OUTPUT_DIRECTORY tests/${folder} LIBRARY_OUTPUT_DIRECTORY tests/${folder})
    target_link_libraries(${folder}_${name} PRIVATE ${ARGN})
    list(APPEND targets ${folder}_${name})
  endforeach()
  set(built ${targets} PARENT_SCOPE)
endfunction()

build_each(unit program assay_core PkgConfig::CMOCKA)
# Drivers hand assay's own functions to the Python oracles.
build_each(drivers program assay_core)
# Programs for assay to launch. Those named static_* need no loader, so their memory is their own.
build_each(programs program Threads::Threads m)
list(FILTER built INCLUDE REGEX "^programs_static_")
foreach(target IN LISTS built)
  target_link_options(${target} PRIVATE -static)
endforeach()
# Stand-ins for system libraries, and shims for LD_PRELOAD.
build_each(libraries library ${CMAKE_DL_LIBS})
