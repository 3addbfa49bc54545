// What a cubin says of its kernels and variables.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace cuda_standin {

struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct KernelInfo {
  std::vector<Parameter> parameters;
  int max_threads = 1024;
  int registers = 0;
  int static_shared_bytes = 0;
  int local_bytes = 0;
};

struct VariableInfo {
  std::size_t size = 0;
  std::string initial;  ///< Empty for all zeros.
};

struct Cubin {
  int architecture = 0;  ///< 90 for sm_90.
  bool is_ptx = false;
  int constant_bytes = 0;
  std::map<std::string, KernelInfo> kernels;
  std::map<std::string, VariableInfo> variables;
};

/// The driver API gives no size with an image, so past its header this trusts it, as the real driver must.
Cubin read_cubin(const char* image);

/// The same of PTX, as far as its declarations tell. Variables start as zeros.
Cubin read_ptx(const char* text);

}  // namespace cuda_standin
