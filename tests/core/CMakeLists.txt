# The core's own tests. `make test` builds and runs them under the sanitizers.
add_subdirectory(../standins standins)
if(NOT TARGET cuda_standin)
  message(FATAL_ERROR "OROCHI_TESTS needs CUDA_INCLUDE, the folder with CUDA 13's cuda.h")
endif()

file(GLOB sources CONFIGURE_DEPENDS test_*.cpp)
add_executable(core_tests main.cpp ${sources})
orochi_target_defaults(core_tests)
target_link_libraries(core_tests PRIVATE orochi_py::core cuda_standin Threads::Threads)
if(OROCHI_BULK)
  set_target_properties(core_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

set(environment
  OROCHI_COPY_THREADS=3
  "OROCHI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache"
  "OROCHI_CUDA_LIBRARY=$<TARGET_SONAME_FILE:cuda_standin>"
  "OROCHI_NVRTC_LIBRARY=${CUDA_INCLUDE}/../lib/libnvrtc.so.13"
  # GCC 12's leak checker guesses the bounds of a loaded kernel's thread-local block, and crashes if wrong.
  ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=1:intercept_tls_get_addr=0
  TSAN_OPTIONS=halt_on_error=1:second_deadlock_stack=1
  UBSAN_OPTIONS=print_stacktrace=1)

function(add_core_test name backend)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OROCHI_BACKEND=${backend};${environment}" TIMEOUT 200)
endfunction()

# Each test gets a process of its own, on each back end that its macro names.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(STRINGS "${source}" declarations REGEX "^[A-Z_]*TEST\\(")
  foreach(declaration IN LISTS declarations)
    string(REGEX REPLACE "^[A-Z_]+\\(([a-z0-9_]+)\\).*" "\\1" name "${declaration}")
    if(NOT declaration MATCHES "^CUDA_")
      add_core_test(cpu.${name} cpu core_tests ${name})
    endif()
    if(NOT declaration MATCHES "^CPU_")
      add_core_test(cuda.${name} cuda core_tests ${name})
    endif()
  endforeach()
endforeach()

foreach(fuzzer fuzz_archive fuzz_signature)
  add_executable(${fuzzer} ${fuzzer}.cpp)
  orochi_target_defaults(${fuzzer})
  target_link_libraries(${fuzzer} PRIVATE orochi_objects)
  # They have one thread.
  if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    add_core_test(${fuzzer} cpu ${fuzzer})
  else()
    set_target_properties(${fuzzer} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

add_executable(routes routes.cpp "${PROJECT_SOURCE_DIR}/cpp/src/copy/route.cpp")
orochi_target_defaults(routes)
target_include_directories(routes PRIVATE "${PROJECT_SOURCE_DIR}/cpp/src" "${PROJECT_SOURCE_DIR}/cpp/include")
add_core_test(routes cpu routes)

# This build has no Python in it, so it also shows that plain CMake gives a package that can be used.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
add_core_test(install cpu "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
add_core_test(example_on_the_install cpu "${CMAKE_CTEST_COMMAND}"
  --build-and-test "${PROJECT_SOURCE_DIR}/examples/cpp" example --build-generator "${CMAKE_GENERATOR}"
  --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
    "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
  --test-command axpy)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example_on_the_install PROPERTIES FIXTURES_REQUIRED installed)
