#include "program/program.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "base/undo.hpp"
#include "compile/foreign.hpp"
#include "compile/portability.hpp"
#include "memory/allocation.hpp"

namespace oro {
namespace {

BinaryPtr published(compile::Binary binary) {
  compile::index_names(binary);
  return std::make_shared<compile::Binary>(std::move(binary));
}

bool has_device_of(const std::string& target) {
  for (const BackendImpl* backend : backends_in_use()) {
    const auto has_it = [&](const Device* device) { return device->arch() == target; };
    if (backend && std::any_of(backend->devices.begin(), backend->devices.end(), has_it)) return true;
  }
  return false;
}

Ref<Program> from_archive(compile::Archive archive, std::string name) {
  Ref<ProgramImpl> program = new ProgramImpl;
  program->name = std::move(name);
  program->warp_size = archive.warp_size;
  for (auto& binary : archive.binaries) {
    const std::string target = binary.target;
    program->binaries[target] = published(std::move(binary));
  }
  return program;
}

/// Compiles what is missing. `progress` is called with the host's lock, if the caller has it.
std::vector<BinaryPtr> binaries_for(ProgramImpl& program, std::vector<std::string> targets,
                                    const Program::Progress& progress) {
  if (targets.empty())
    targets = program.source ? std::vector{working_device().description.arch} : program.targets();
  std::vector<std::string> distinct;
  for (const std::string& target : targets) {
    // Every compiler is found before any is run, so that a typing error does not cost a long build.
    if (program.source) compiler_for(target);
    if (std::find(distinct.begin(), distinct.end(), target) == distinct.end()) distinct.push_back(target);
  }
  std::vector<BinaryPtr> binaries;
  for (std::size_t done = 0; done < distinct.size(); ++done) {
    if (progress) progress(distinct[done], done, distinct.size());
    const BinaryPtr binary = program.binary(distinct[done]);
    if (std::find(binaries.begin(), binaries.end(), binary) == binaries.end()) binaries.push_back(binary);
  }
  return binaries;
}

compile::Archive archive_of(const Program& program, const std::vector<BinaryPtr>& binaries) {
  compile::Archive archive{{}, program.warp_size()};
  for (const BinaryPtr& binary : binaries) archive.binaries.push_back(*binary);
  return archive;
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
  return source ? compiled_binary(*source, target) : saved_binary(target);
}

BinaryPtr ProgramImpl::binary(const DeviceImpl& device) {
  const std::string& arch = device.description.arch;
  if (!source) return binary(arch + device.description.modes);
  {
    // A program that has been compiled for sm_90a alone may have instructions that sm_90 lacks.
    const std::lock_guard lock(binaries_mutex);
    for (const std::string& target : {arch, arch + "a", arch + "f"}) {
      if (const auto found = binaries.find(target); found != binaries.end()) return found->second;
    }
  }
  return binary(arch);
}

BinaryPtr ProgramImpl::compiled_binary(const Source& text, const std::string& target) {
  const auto known = [&] {
    const std::lock_guard lock(binaries_mutex);
    const auto found = binaries.find(target);
    return found == binaries.end() ? nullptr : found->second;
  };
  if (BinaryPtr binary = known()) return binary;

  const Blocking blocking;
  const Turns::Turn turn(compiling_, target);
  if (BinaryPtr binary = known()) return binary;
  backends::Compiler& compiler = compiler_for(target).release_for(target);
  BinaryPtr built = published(compile::build(text, compiler, target, has_device_of(target)));
  // Before the binary is kept, so that a warning that was made an error refuses every try.
  const std::string warning = has_warned_ ? "" : compile::portability_warning(text, compiler, target);
  if (!warning.empty() && !has_warned_.exchange(true)) {
    Undo unwarn([this] { has_warned_ = false; });
    warn(host::Warning::portability, warning);
    unwarn.cancel();
  }
  const std::lock_guard lock(binaries_mutex);
  return binaries.emplace(target, std::move(built)).first->second;
}

BinaryPtr ProgramImpl::saved_binary(const std::string& target) const {
  if (const auto found = binaries.find(target); found != binaries.end()) return found->second;
  std::vector<std::string> saved;
  BinaryPtr newest;
  for (const auto& [built_for, binary] : binaries) {
    if (compile::runs_on(built_for, target)) newest = binary;
    saved.push_back(built_for);
  }
  if (newest) return newest;
  throw UnsupportedError(text(name, " has no binary for ", target, ": it was built for ",
                              backends::joined(saved), ". Build it again with that target too"));
}

BinaryPtr ProgramImpl::any_binary(const std::string& target) {
  if (!target.empty()) return binary(target);
  return source ? binary(working_device()) : binaries.begin()->second;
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
  const BinaryPtr own = any_binary(target);
  const Ref<ProgramImpl> holder = defining(kernel, *own);
  try {
    return checked(holder == this ? own : holder->binary(own->target));
  } catch (const std::invalid_argument& missing) {
    if (!source) throw;
    throw std::invalid_argument(missing.what() + compile::advice_on_macros(*source, own->target));
  }
}

Ref<Module> ProgramImpl::module(ContextImpl& entered) {
  auto& list = entered.ownership == Ownership::primary ? primary_modules_ : modules_;
  const auto known = [&]() -> Ref<Module> {
    const std::lock_guard lock(modules_mutex_);
    for (const auto& module : list) {
      if (module->context.is(entered)) return module;
    }
    return {};
  };
  if (Ref<Module> module = known()) return module;

  const Blocking blocking;
  BinaryPtr image = binary(entered.device);
  drop_those_of_lost_contexts(modules_, modules_mutex_, [](const Ref<Module>& module) { return &*module; });
  const Turns::Turn turn(loading_, std::to_string(as_address(&entered)));
  if (Ref<Module> module = known()) return module;
  const Ref<Module> loaded = new Module(entered, std::move(image), !is_ours);
  if (entered.backend.traits.checks_kernels && !loaded->can_be_checked(entered)) {
    warn(host::Warning::unchecked,
         text(name, " was built without OROCHI_CPU_CHECK, so its kernels cannot be checked: ",
              "build it from its source with that variable set"));
  }
  const std::lock_guard lock(modules_mutex_);
  return list.emplace_back(loaded);
}

Ref<Program> Program::create(Source source) {
  const Blocking blocking;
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
  const Blocking blocking;
  settings.text = read_source_file(path);
  settings.name = path;
  settings.include_dirs.insert(settings.include_dirs.begin(), std::filesystem::absolute(path).parent_path());
  return create(std::move(settings));
}

Ref<Program> Program::load(const std::string& path) {
  const Blocking blocking;
  return from_archive(compile::read_archive(path), path);
}

Ref<Program> Program::from_binary(std::string_view file, const Signatures& signatures, std::string name) {
  const Blocking blocking;
  compile::Archive archive = compile::read_foreign(file, signatures, name);
  return from_archive(std::move(archive), std::move(name));
}

Ref<Program> Program::from_binary_file(const std::string& path, const Signatures& signatures) {
  const Blocking blocking;
  return from_binary(base::File::open(path).read(compile::largest_foreign + 1), signatures, path);
}

Ref<Program> Program::from_bytes(std::string_view saved) {
  const Blocking blocking;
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
  const std::lock_guard lock(impl(*this).binaries_mutex);
  std::vector<std::string> names;
  for (const auto& entry : impl(*this).binaries) names.push_back(entry.first);
  return names;
}

std::string Program::compile(const std::string& target) {
  return (target.empty() ? impl(*this).binary(working_device()) : impl(*this).binary(target))->log;
}

std::vector<std::string> Program::kernel_names(const std::string& target) {
  std::vector<std::string> names;
  for (const auto& kernel : impl(*this).any_binary(target)->kernels) names.push_back(kernel.name);
  std::sort(names.begin(), names.end());
  return names;
}

Ref<Kernel> Program::kernel(const std::string& name, const std::string& target) {
  const Blocking blocking;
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
  {
    const Blocking blocking;
    base::place_to_save(path);  // A refusal comes before the compiling.
  }
  const auto binaries = binaries_for(*impl(*this).with_all_instances(), targets, progress);
  const Blocking blocking;
  compile::write_archive(path, archive_of(*this, binaries));
}

std::string Program::to_bytes(const std::vector<std::string>& targets) {
  const Blocking blocking;
  return compile::encode_archive(
      archive_of(*this, binaries_for(*impl(*this).with_all_instances(), targets, {})));
}

}  // namespace oro
