// Template instances that are compiled on demand.
//
// A module cannot grow, so each is a program of its own. Its module has its own copy of every __device__ and
// __constant__ variable, which is read from the first module before each launch and written back after.
#include "base/undo.hpp"
#include "orochi_py/element_types.hpp"
#include "program/program.hpp"

namespace oro {

Ref<ProgramImpl> ProgramImpl::variant(std::vector<std::string> instantiate) const {
  Ref<ProgramImpl> made = new ProgramImpl;
  made->name = name;
  made->warp_size = warp_size;
  made->source = source;
  if (made->source) made->source->instantiate = std::move(instantiate);
  made->has_warned_ = true;
  return made;
}

Ref<ProgramImpl> ProgramImpl::defining(const std::string& kernel, const compile::Binary& own,
                                       bool only_for_that_target) {
  if (!source) return this;
  const auto instance = compile::missing_instance(own, *source, kernel);
  if (!instance && !only_for_that_target) return this;
  const std::pair key(instance.value_or(""), only_for_that_target ? own.target : "");
  {
    const std::lock_guard lock(binaries_mutex);
    if (const auto known = instances_.find(key); known != instances_.end()) return known->second;
  }
  // Compiled first, so that a name with a mistake is not kept.
  const Ref<ProgramImpl> made = variant(instance ? std::vector{*instance} : source->instantiate);
  made->binary(own.target);
  const std::lock_guard lock(binaries_mutex);
  return instances_.emplace(key, made).first->second;
}

Ref<ProgramImpl> ProgramImpl::with_all_instances() {
  const std::lock_guard lock(binaries_mutex);
  if (!source || instances_.empty()) return this;
  std::vector<std::string> names = source->instantiate;
  for (const auto& [key, program] : instances_) {
    if (!key.first.empty() && std::find(names.begin(), names.end(), key.first) == names.end())
      names.push_back(key.first);
  }
  return variant(std::move(names));
}

std::string Program::type_name(DType dtype) const {
  const host::ElementType* type = host::find_element_type(dtype);
  if (dtype.kind == DType::boolean) return "bool";
  if (dtype == DType{DType::integer, 1}) return "signed char";
  if (type && dtype.kind == DType::complex) {
    const std::string own(type->classes[0]);
    const auto includes = [&](const char* header) {
      const auto has_it = [&](const auto& file) { return file.second.find(header) != std::string::npos; };
      return source() && (source()->text.find(header) != std::string::npos ||
                          std::any_of(source()->headers.begin(), source()->headers.end(), has_it));
    };
    if (includes("<cuda/std/complex>")) return "cuda::std::" + own;
    if (includes("<thrust/complex.h>")) return "thrust::" + own;
    return dtype.size == 8 ? "float2" : "double2";
  }
  if (type) {
    for (const std::string_view name : {type->scalars[1].type, type->scalars[0].type, type->classes[0]}) {
      if (!name.empty()) return std::string(name);
    }
  }
  throw TypeError("kernel source has no name for " + dtype_name(dtype) + ": give the type as C++ text");
}

void Module::mirror(ContextImpl& entered, const Ref<Module>& original) {
  original->is_in_mirror_ = true;
  for (base::Poller poller; original->unlocked_launches_ != 0;) poller.pause();
  std::vector<Mirrored> pairs;
  for (const compile::VariableEntry& variable : original->binary_->variables) {
    if (binary_->variable_index.count(variable.symbol) == 0) continue;
    Mirrored& pair = pairs.emplace_back();
    variable_at(entered, variable.symbol, pair.own, pair.size);
    original->variable(entered, variable.symbol, pair.original, pair.size);
  }
  if (pairs.empty()) return;
  const std::lock_guard lock(original->mirrors_mutex_);
  if (original_) return;
  original_ = original;
  mirrored_ = std::move(pairs);
  is_in_mirror_ = true;
}

void Module::launch_with_variables(const Queue& queue, const std::function<void()>& launch) {
  if (!is_in_mirror_) {
    ++unlocked_launches_;
    const Undo ended([&] { --unlocked_launches_; });
    if (!is_in_mirror_) {
      if (has_visible_variables) usage.use(queue, *this);
      return launch();
    }
  }
  launch_mirrored(queue, launch);
}

void Module::launch_mirrored(const Queue& queue, const std::function<void()>& launch) {
  Module& original = original_ ? *original_ : *this;
  const base::CallerScope uninterrupted(base::Caller::locked);
  const std::lock_guard lock(original.mirrors_mutex_);
  // A mirror's launch overlaps no other, even on a named stream: it would write old values back.
  Queue ordered = queue;
  ordered.chosen = queue.chosen && !original_;
  original.usage.use(ordered, original);
  ContextImpl& entered = *queue.context;
  for (const Mirrored& pair : mirrored_)
    entered.check(entered.driver.copy(pair.own, pair.original, pair.size, queue.stream));
  launch();
  for (const Mirrored& pair : mirrored_)
    entered.check(entered.driver.copy(pair.original, pair.own, pair.size, queue.stream));
}

}  // namespace oro
