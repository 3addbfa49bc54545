#include "program/program.hpp"

#include <algorithm>
#include <filesystem>

#include "compile/portability.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

Ref<Program> from_archive(compile::Archive archive, std::string name) {
  Ref<ProgramImpl> program = new ProgramImpl;
  program->name = std::move(name);
  program->warp_size = archive.warp_size;
  for (auto& binary : archive.binaries) {
    const std::string target = binary.target;
    program->binaries[target] = std::make_shared<compile::Binary>(std::move(binary));
  }
  return program;
}

compile::Archive archive_for(ProgramImpl& program, std::vector<std::string> targets,
                             const Program::Progress& progress) {
  if (targets.empty())
    targets = program.source ? std::vector{working_device().description.arch} : program.targets();
  std::vector<std::string> distinct;
  for (const std::string& target : targets) {
    // Every compiler is found before any is run, so that a typing error does not cost a long build.
    if (program.source) compiler_for(target);
    if (std::find(distinct.begin(), distinct.end(), target) == distinct.end()) distinct.push_back(target);
  }
  std::vector<compile::Binary> binaries;
  for (std::size_t done = 0; done < distinct.size(); ++done) {
    if (progress) progress(distinct[done], done, distinct.size());
    const BinaryPtr binary = program.binary(distinct[done]);
    const auto same = [&](const compile::Binary& other) { return other.target == binary->target; };
    if (std::none_of(binaries.begin(), binaries.end(), same)) binaries.push_back(*binary);
  }
  return {std::move(binaries), program.warp_size};
}

/// A variable's memory is the module's, and every launch of the module's kernels may touch it.
struct Variable final : Allocation {
  Variable(const Lease& lease, Ref<Module> module)
      : Allocation(lease, module->usage), module(std::move(module)) {}
  const Ref<Module> module;
};

}  // namespace

BinaryPtr ProgramImpl::binary(const std::string& target) {
  require_usable_process();
  const Blocking blocking;
  std::unique_lock lock(compiling);
  if (const auto found = binaries.find(target); found != binaries.end()) return found->second;
  if (source) {
    auto built = std::make_shared<compile::Binary>(compile::build(*source, compiler_for(target), target));
    binaries[target] = built;
    lock.unlock();  // The warning runs the host's code, which may use this program.
    const std::string warning = compile::portability_warning(*source, compiler_for(target), target);
    if (!warning.empty() && !has_warned.exchange(true)) warn(host::Warning::portability, warning);
    return built;
  }
  std::string saved;
  BinaryPtr newest;
  for (const auto& [built_for, binary] : binaries) {
    if (compile::runs_on(built_for, target)) newest = binary;
    saved += text(saved.empty() ? "" : ", ", built_for);
  }
  if (newest) return newest;
  throw UnsupportedError(text(name, " has no binary for ", target, ": it was built for ", saved,
                              ". Build it again with that target too"));
}

BinaryPtr ProgramImpl::any_binary(const std::string& target) {
  if (!target.empty()) return binary(target);
  // A loaded program's binaries never change, so they are read with no lock.
  if (!source && !binaries.empty()) return binaries.begin()->second;
  return binary(working_device().description.arch);
}

BinaryPtr ProgramImpl::binary_with_kernel(const std::string& kernel, const std::string& target) {
  const auto checked = [&](const BinaryPtr& binary) {
    compile::find_kernel(*binary, kernel);
    return binary;
  };
  if (!source && target.empty()) {
    for (const auto& entry : binaries) {
      try {
        return checked(entry.second);
      } catch (const std::invalid_argument&) {
        continue;
      }
    }
  }
  return checked(any_binary(target));
}

Ref<Module> ProgramImpl::module(ContextImpl& entered) {
  BinaryPtr image = binary(entered.device.description.arch);
  auto& list = entered.ownership == Ownership::primary ? primary_modules : modules;
  std::vector<Ref<Module>> dropped;
  const std::lock_guard lock(loading);
  for (const auto& module : list) {
    if (module->context.is(entered)) return module;
  }
  const auto gone = std::partition(modules.begin(), modules.end(), [](const Ref<Module>& module) {
    const Lease lease = module->context.lock();
    return lease && !lease->ask_if_lost();
  });
  dropped.assign(gone, modules.end());
  modules.erase(gone, modules.end());
  return list.emplace_back(new Module(entered, std::move(image)));
}

Ref<Program> Program::create(Source source) {
  Ref<ProgramImpl> program = new ProgramImpl;
  program->source = compile::gather(std::move(source));
  program->name = program->source->name;
  program->warp_size = program->source->warp_size;
  return program;
}

Ref<Program> Program::create(std::string text) {
  Source source;
  source.text = std::move(text);
  return create(std::move(source));
}

Ref<Program> Program::from_file(const std::string& path, Source settings) {
  settings.text = read_source_file(path);
  settings.name = path;
  settings.include_dirs.insert(settings.include_dirs.begin(), std::filesystem::absolute(path).parent_path());
  return create(std::move(settings));
}

Ref<Program> Program::load(const std::string& path) {
  return from_archive(compile::read_archive(path), path);
}

Ref<Program> Program::from_bytes(std::string_view saved) {
  const std::string name = "the saved program";
  return from_archive(compile::decode_archive(saved, name), name);
}

const std::string& Program::name() const { return static_cast<const ProgramImpl&>(*this).name; }

const Source* Program::source() const {
  const auto& source = static_cast<const ProgramImpl&>(*this).source;
  return source ? &*source : nullptr;
}

std::optional<int> Program::warp_size() const { return static_cast<const ProgramImpl&>(*this).warp_size; }

std::vector<std::string> Program::targets() {
  require_usable_process();
  const Blocking blocking;
  const std::lock_guard lock(impl(*this).compiling);
  std::vector<std::string> names;
  for (const auto& entry : impl(*this).binaries) names.push_back(entry.first);
  return names;
}

std::string Program::compile(const std::string& target) {
  return impl(*this).binary(target.empty() ? working_device().description.arch : target)->log;
}

std::vector<std::string> Program::kernel_names(const std::string& target) {
  std::vector<std::string> names;
  for (const auto& kernel : impl(*this).any_binary(target)->kernels) names.push_back(kernel.name);
  std::sort(names.begin(), names.end());
  return names;
}

Ref<Kernel> Program::kernel(const std::string& name, const std::string& target) {
  const BinaryPtr binary = impl(*this).binary_with_kernel(name, target);
  Ref<KernelImpl> kernel = new KernelImpl(impl(*this), name);
  kernel->described_for = binary->target;
  return kernel;
}

Ref<Kernel> Program::unchecked_kernel(const std::string& name) { return new KernelImpl(impl(*this), name); }

Buffer Program::symbol(const std::string& name, DType dtype, Context* context) {
  count_bytes({}, dtype);
  const Lease lease = working_context(context);
  const Scope scope(*lease);
  const auto module = impl(*this).module(*lease);
  Address address = 0;
  std::size_t size = 0;
  module->variable(*lease, name, address, size);
  lease->used = true;
  if (size % dtype.size != 0) {
    throw std::invalid_argument(
        text("variable '", name, "' has ", size, " bytes, which do not divide into ", dtype_name(dtype)));
  }
  const Dims shape{static_cast<std::int64_t>(size / dtype.size)};
  return BufferAccess::make(new Variable(lease, module), {address, dtype, shape, {}});
}

void Program::save(const std::string& path, const std::vector<std::string>& targets,
                   const Progress& progress) {
  compile::write_archive(path, archive_for(impl(*this), targets, progress));
}

std::string Program::to_bytes(const std::vector<std::string>& targets) {
  return compile::encode_archive(archive_for(impl(*this), targets, {}));
}

}  // namespace oro
