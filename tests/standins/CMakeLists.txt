# Stand-ins for the vendors' lowest libraries, for tests on machines with no GPU. They never ship.
# Build this folder by itself or through add_subdirectory; the libraries land in the top of its build folder.
cmake_minimum_required(VERSION 3.20)
project(orochi_standins LANGUAGES CXX)

set(CUDA_INCLUDE "" CACHE PATH "The folder with CUDA 13's cuda.h; builds libcuda.so.1")
set(HIP_PREFIX "" CACHE PATH "An install of HIP 6.3, with include/hsa; builds libhsa-runtime64.so.1")

find_package(Threads REQUIRED)

function(add_standin target folder library)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
  add_library(${target} SHARED ${sources} common/pages.cpp)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${OROCHI_WERROR}>:-Werror>)
  target_include_directories(${target} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE Threads::Threads)
  # nodelete: their threads and exit hooks outlive a dlclose.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map,-Bsymbolic,-z,nodelete")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${library}
    SOVERSION 1
    CXX_VISIBILITY_PRESET default
    UNITY_BUILD ON  # Many small files that share large headers: one unit builds several times faster.
    UNITY_BUILD_BATCH_SIZE 0
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

if(CUDA_INCLUDE)
  # The names of the result codes come from the header itself.
  file(STRINGS "${CUDA_INCLUDE}/cuda.h" error_lines REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += ")
  string(REGEX MATCHALL "CUDA_(SUCCESS|ERROR_[A-Z0-9_]+)" error_names "${error_lines}")
  list(TRANSFORM error_names REPLACE ".+" "ERROR_NAME(\\0)")
  list(JOIN error_names "\n" error_rows)
  file(CONFIGURE OUTPUT generated/error_names.inc CONTENT "${error_rows}\n")

  add_standin(cuda_standin cuda cuda)
  target_include_directories(cuda_standin SYSTEM PUBLIC "${CUDA_INCLUDE}")
  target_include_directories(cuda_standin PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
endif()

if(HIP_PREFIX)
  add_standin(hsa_standin hsa hsa-runtime64)
  target_include_directories(hsa_standin SYSTEM PRIVATE "${HIP_PREFIX}/include")

  # The interpreter runs on the machine that builds it. Its floats round just where its source says so.
  file(GLOB isa_sources CONFIGURE_DEPENDS hsa/isa/*.cpp)
  add_library(amd_interpreter OBJECT ${isa_sources})
  target_compile_features(amd_interpreter PRIVATE cxx_std_17)
  target_compile_options(amd_interpreter PRIVATE -Wall -Wextra $<$<BOOL:${OROCHI_WERROR}>:-Werror>
    -O2 -g0 -march=native -ffp-contract=off -fno-math-errno -fno-semantic-interposition
    $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
  target_include_directories(amd_interpreter SYSTEM PRIVATE "${HIP_PREFIX}/include")
  set_target_properties(amd_interpreter PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(hsa_standin PRIVATE amd_interpreter ${CMAKE_DL_LIBS})
endif()
