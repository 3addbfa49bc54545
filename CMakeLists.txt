cmake_minimum_required(VERSION 3.20)

file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/cpp/include/orochi_py/version.hpp" version_line
  REGEX "define OROCHI_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(orochi_py VERSION ${version} LANGUAGES CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "orochi_py runs on Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# SKBUILD is "2", which option() would take for OFF.
set(for_a_wheel OFF)
if(SKBUILD)
  set(for_a_wheel ON)
endif()
option(OROCHI_PYTHON "Build the Python module" ${for_a_wheel})
option(OROCHI_TESTS "Build the core's own tests" OFF)
option(OROCHI_WERROR "Treat warnings as errors" OFF)
option(OROCHI_BULK "Make a build from nothing faster, and a rebuild after an edit slower" ${for_a_wheel})

include(cmake/Helpers.cmake)
include(cmake/Speed.cmake)
find_package(Threads REQUIRED)

add_subdirectory(cpp/base)
add_subdirectory(backends)
add_subdirectory(cpp)
if(OROCHI_PYTHON)
  add_subdirectory(cpp/python)
endif()
if(OROCHI_TESTS)
  enable_testing()
  add_subdirectory(tests/core)
endif()
