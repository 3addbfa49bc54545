file(GLOB sources CONFIGURE_DEPENDS common/*.cpp cuda/*.cpp hip/*.cpp cpu/*.cpp cpu/check/*.cpp)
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

foreach(folder portable toolkit cuda hip cpu)
  orochi_embed(orochi_backends ${folder}_prelude "${CMAKE_CURRENT_SOURCE_DIR}/device/${folder}")
endforeach()

# NVRTC and hiprtc run in this program, which the library finds beside itself.
add_executable(orochi_worker worker/main.cpp common/rtc_messages.cpp)
orochi_target_defaults(orochi_worker)
target_include_directories(orochi_worker PRIVATE .)
target_link_libraries(orochi_worker PRIVATE orochi_base)
target_link_options(orochi_worker PRIVATE $<$<CONFIG:Release>:-s>)
set_target_properties(orochi_worker PROPERTIES
  OUTPUT_NAME orochi-compiler
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cpp")
install(TARGETS orochi_worker RUNTIME DESTINATION lib)
add_dependencies(orochi_backends orochi_worker)
