// Finds, checks and loads NVRTC or hiprtc.
#include "common/rtc.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.hpp"
#include "common/fingerprint.hpp"
#include "orochi_py/errors.hpp"

namespace oro::backends::rtc {
namespace {

/// Mapped, since the symbol table is a few pages of a file of 100 MB.
std::vector<ElfSymbol> symbols_in_file(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  struct stat status{};
  const auto size = static_cast<std::size_t>(fstat(file, &status) == 0 ? status.st_size : 0);
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return {};
  auto symbols = read_elf_symbols({static_cast<const char*>(bytes), size});
  munmap(bytes, size);
  return std::move(symbols).value_or(std::vector<ElfSymbol>());
}

bool defines_all(const std::string& path, const std::vector<const char*>& functions) {
  const auto symbols = symbols_in_file(path);
  return std::all_of(functions.begin(), functions.end(), [&](const char* name) {
    return std::any_of(symbols.begin(), symbols.end(),
                       [name](const ElfSymbol& symbol) { return symbol.defined && symbol.name == name; });
  });
}

}  // namespace

std::string knows_only(const std::vector<std::string>& targets) { return "it knows only " + joined(targets); }

Opened<Compiler> RtcCompiler::open(std::unique_ptr<RtcCompiler> compiler) {
  Opened<Compiler> opened;
  const Vendor& vendor = compiler->vendor_;
  const Library found = locate_library(
      vendor.library, [&](const std::string& path) { return defines_all(path, vendor.functions); },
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
  for (const char* function : vendor_.functions) {
    if (library.symbol(function)) continue;
    const bool is_ours = function != vendor_.functions.front();
    return (is_ours ? "it is too old" : "it is not " + vendor_.name) + ": it lacks " + function;
  }
  Loaded candidate{library, {}};
  auto next = vendor_.functions.begin();
#define OROCHI_BIND(name, ...) \
  candidate.api.name = reinterpret_cast<decltype(Api::name)>(library.symbol(*next++));
  OROCHI_RTC_FUNCTIONS(OROCHI_BIND)
#undef OROCHI_BIND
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

std::string RtcCompiler::path() const {
  const std::lock_guard lock(mutex_);
  return path_;
}

std::string RtcCompiler::version() const { return vendor_.name + " " + release(loaded()); }

std::string RtcCompiler::fingerprint() const {
  return file_identity(path()) + prelude_identity(vendor_.prelude);
}

}  // namespace oro::backends::rtc
