// A compiler over NVRTC or hiprtc. The two have one shape; each vendor's compiler.cpp has the differences.
//
// The library is found when the compiler is opened, but loaded only when something must be compiled: loading
// takes far longer than reading a kernel from the disk cache. Here it is only asked what it knows: the
// compiling is done by its Workers.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/elf.hpp"
#include "catalog.hpp"
#include "common/library.hpp"
#include "common/prelude.hpp"
#include "common/rtc_api.hpp"
#include "common/rtc_workers.hpp"
#include "compiler.hpp"

namespace oro::backends::rtc {

struct Vendor {
  std::string name;  ///< "NVRTC".
  LibrarySpec library;
  std::vector<std::string> functions;  ///< Its column of OROCHI_RTC_FUNCTIONS, then others that it must have.
  const Files& prelude;                ///< With "orochi/prelude.h", which comes before every source.
  std::string remedy;
};

struct Loaded {
  Library library;
  Api api;
  Library companion = {};  ///< A second library, which the first asks the loader for by name.
};

/// The request's text and headers, with the prelude and the defines, and its include folders as options.
Job make_job(const CompileRequest& request, const Files& vendor_prelude, const HiddenNames& hidden,
             const std::string& after_prelude);

/// The symbols of a result's image. An image that cannot be read turns the result into a failure.
std::vector<ElfSymbol> symbols_of(CompileResult& result);

/// The refusal of a target that is not among `targets`.
std::string knows_only(const std::vector<std::string>& targets);

class RtcCompiler : public Compiler {
 public:
  explicit RtcCompiler(Vendor vendor) : vendor_(std::move(vendor)) {}

  /// Finds the library of a new compiler.
  static Opened<Compiler> open(std::unique_ptr<RtcCompiler> compiler);

  std::string version() const final;
  std::string fingerprint() const override;

 protected:
  /// Loads the library on first use. Throws BackendUnavailableError.
  const Loaded& loaded() const;
  /// The same, but a worker is started first, so that the two processes load it side by side.
  const Loaded& loaded_to_compile();
  std::string path() const;
  CompileResult run(Job job);
  /// In a worker too. `linker` is the path of nvJitLink.
  CompileResult link(const std::string& linker, Job job);

  /// Whether a file that has every function looks as if `prepare` would take it.
  virtual bool may_suit(const std::string& /*path*/) const { return true; }

  virtual std::string release(const Loaded& loaded) const = 0;  ///< "13.0".
  /// Readies a library that has every function, or says why it will not do.
  virtual std::string prepare(Loaded& loaded) const = 0;

 private:
  std::string accept(const Library& library) const;

  const Vendor vendor_;
  mutable base::Mutex<base::Rank::compiler_library> mutex_;
  mutable std::string path_;
  mutable Loaded loaded_;
  std::atomic<bool> has_started_worker_{false};
  Workers workers_;
};

}  // namespace oro::backends::rtc
