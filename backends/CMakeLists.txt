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

# NVRTC and hiprtc run in this program, which the library holds as data.
add_executable(orochi_worker worker/main.cpp common/rtc_messages.cpp)
orochi_target_defaults(orochi_worker)
target_include_directories(orochi_worker PRIVATE .)
target_link_libraries(orochi_worker PRIVATE orochi_base)
target_link_options(orochi_worker PRIVATE $<$<CONFIG:Release>:-s>)
set(holder "${CMAKE_CURRENT_BINARY_DIR}/worker_program.cpp")
file(GENERATE OUTPUT "${holder}" INPUT "${CMAKE_CURRENT_SOURCE_DIR}/worker/program.cpp.in")
set_source_files_properties("${holder}" PROPERTIES
  OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/orochi_worker"
  COMPILE_OPTIONS -fno-lto
  SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(orochi_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_sources(orochi_backends PRIVATE "${holder}")
add_dependencies(orochi_backends orochi_worker)
