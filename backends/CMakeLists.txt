file(GLOB sources CONFIGURE_DEPENDS common/*.cpp cuda/*.cpp hip/*.cpp cpu/*.cpp)
add_library(orochi_backends STATIC ${sources})
orochi_target_defaults(orochi_backends)
target_include_directories(orochi_backends PUBLIC .)
target_link_libraries(orochi_backends PUBLIC orochi_base)
orochi_precompile_standard_headers(orochi_backends)
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  # The link-time optimizer cannot see the functions that this file defines in assembly.
  set_source_files_properties(cpu/kernel_stack.cpp PROPERTIES
    COMPILE_OPTIONS -fno-lto
    SKIP_PRECOMPILE_HEADERS ON)
endif()

foreach(folder portable cuda hip cpu)
  orochi_embed(orochi_backends ${folder}_prelude "${CMAKE_CURRENT_SOURCE_DIR}/device/${folder}")
endforeach()
