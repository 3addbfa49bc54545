// Finds, checks and loads NVRTC or hiprtc.
#include "common/rtc.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "common/fingerprint.hpp"
#include "orochi_py/errors.hpp"

namespace oro::backends::rtc {
namespace {

bool defines_all(const std::string& path, const std::vector<std::string>& functions) {
  // Mapped, since the symbol table is a few pages of a file of 100 MB.
  const auto symbols = read_elf_symbols(base::MappedFile(path).bytes()).value_or(std::vector<ElfSymbol>());
  return std::all_of(functions.begin(), functions.end(), [&](const std::string& name) {
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const ElfSymbol& symbol) { return symbol.defined && symbol.name == name; });
  });
}

}  // namespace

std::string knows_only(const std::vector<std::string>& targets) { return "it knows only " + joined(targets); }

Opened<Compiler> RtcCompiler::open(std::unique_ptr<RtcCompiler> compiler) {
  Opened<Compiler> opened;
  const Vendor& vendor = compiler->vendor_;
  const Library found = locate_library(
      vendor.library,
      [&](const std::string& path) {
        return compiler->may_suit(path) && defines_all(path, vendor.functions);
      },
      [&](const Library& library) { return compiler->accept(library); }, opened.search);
  if (found.path().empty()) {
    opened.problem = "no usable " + vendor.name + " library was found";
    opened.remedy = vendor.remedy;
  } else {
    compiler->path_ = found.path();
    opened.value = std::move(compiler);
  }
  return opened;
}

std::string RtcCompiler::accept(const Library& library) const {
  for (const std::string& function : vendor_.functions) {
    if (library.symbol(function.c_str())) continue;
    const bool is_ours = function != vendor_.functions.front();
    return (is_ours ? "it is too old" : "it is not " + vendor_.name) + ": it lacks " + function;
  }
  Loaded candidate{library, bind_api(library, vendor_.functions)};
  std::string objection = prepare(candidate);
  if (objection.empty()) loaded_ = std::move(candidate);
  return objection;
}

const Loaded& RtcCompiler::loaded() const {
  const std::lock_guard lock(mutex_);
  if (loaded_.library) return loaded_;
  LibrarySearch search;
  if (!open_library(vendor_.library, [this](const Library& library) { return accept(library); }, search)) {
    std::string message = vendor_.name + " cannot be loaded. " + vendor_.remedy + " Tried:";
    for (const auto& attempt : search.attempts) message += "\n  " + attempt.path + ": " + attempt.outcome;
    throw BackendUnavailableError(message);
  }
  path_ = loaded_.library.path();  // Another file, if the one that was found did not load.
  return loaded_;
}

const Loaded& RtcCompiler::loaded_to_compile() {
  if (!has_started_worker_.exchange(true)) workers_.start_one(path());
  return loaded();
}

CompileResult RtcCompiler::run(Job job) {
  const Loaded& own = loaded();
  Order order{{own.library.path()}, vendor_.functions, {}, {}, std::move(job)};
  if (own.companion) order.libraries.insert(order.libraries.begin(), own.companion.path());
  return workers_.run(vendor_.name, std::move(order));
}

CompileResult RtcCompiler::link(const std::string& linker, Job job) {
  return workers_.run("nvJitLink", {{linker, loaded().library.path()}, {}, {}, {}, std::move(job)});
}

std::string RtcCompiler::path() const {
  const std::lock_guard lock(mutex_);
  return path_;
}

std::string RtcCompiler::version() const { return vendor_.name + " " + release(loaded()); }

std::string RtcCompiler::fingerprint() const {
  return file_identity(path()) + prelude_identity(vendor_.prelude);
}

}  // namespace oro::backends::rtc
