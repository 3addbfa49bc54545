#include "program/own_kernels.hpp"

#include "program/program.hpp"

namespace oro {

Kernels own_kernels(std::string name, std::string source_text, std::vector<std::string> instances) {
  Source source;
  source.text = std::move(source_text);
  source.name = std::move(name);
  source.instantiate = std::move(instances);
  const Ref<Program> program = Program::create(source);
  impl(*program).is_ours = true;
  Kernels kernels;
  for (const std::string& instance : source.instantiate)
    kernels.push_back(program->unchecked_kernel(instance));
  return kernels;
}

}  // namespace oro
