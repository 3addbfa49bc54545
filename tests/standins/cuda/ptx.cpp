// Reading the declarations of PTX, laid out as NVRTC writes them: one on each line.
#include <algorithm>
#include <sstream>

#include "cubin.hpp"

namespace cuda_standin {
namespace {

/// ".param .align 8 .b8 name[24]", ".global .u32 name = 1;" or ".visible .entry name(".
struct Declaration {
  explicit Declaration(const std::string& line) {
    std::istringstream words(line);
    for (std::string word; name.empty() && words >> word;) {
      if (word == ".param" || word == ".global" || word == ".const" || word == ".entry" || word == ".func") {
        if (kind.empty()) kind = word;
      } else if (word == ".align") {
        std::size_t bytes = 0;
        words >> bytes;
        if (size == 0) alignment = bytes;  // After the type, it is that of what a pointer points to.
      } else if (word[0] != '.') {
        name = word.substr(0, word.find_first_of("[(,;"));
        if (alignment == 0) alignment = std::max<std::size_t>(size, 1);
        if (const auto bracket = word.find('['); bracket != std::string::npos)
          size *= std::atoi(&word[bracket + 1]);
      } else if (word.size() > 2 && std::isdigit(word[2]) != 0) {
        size = std::atoi(&word[2]) / 8;
      }
    }
  }

  std::string kind, name;
  std::size_t size = 0, alignment = 0;
};

}  // namespace

Cubin read_ptx(const char* text) {
  Cubin module;
  module.is_ptx = true;
  KernelInfo* kernel = nullptr;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const Declaration declared(line);
    if (line.rfind(".target sm_", 0) == 0) module.architecture = std::atoi(&line[line.find('_') + 1]);
    if (line == "{") kernel = nullptr;
    if (declared.kind == ".entry") kernel = &module.kernels[declared.name];
    if (declared.kind == ".global" || declared.kind == ".const")
      module.variables[declared.name] = {declared.size, ""};
    if (declared.kind != ".param" || !kernel) continue;
    auto& parameters = kernel->parameters;
    const std::size_t end = parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
    parameters.push_back(
        {(end + declared.alignment - 1) / declared.alignment * declared.alignment, declared.size});
  }
  return module;
}

}  // namespace cuda_standin
