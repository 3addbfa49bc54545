find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.0 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core MODULE NO_EXTRAS ${sources})
orochi_target_defaults(_core)
target_include_directories(_core PRIVATE .)
target_link_libraries(_core PRIVATE orochi_core orochi_base)
target_link_options(_core PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
if(OROCHI_BULK)
  # Each unit compiles pybind11's own functions again, which costs more than the file itself. So the
  # private names in this folder must differ from file to file.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)
endif()
install(TARGETS _core LIBRARY DESTINATION .)
