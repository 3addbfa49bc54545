// A compiler over NVRTC or hiprtc. The two have one shape; each vendor's compiler.cpp has the differences.
//
// The library is found when the compiler is opened, but loaded only when something must be compiled: loading
// takes far longer than reading a kernel from the disk cache.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/elf.hpp"
#include "catalog.hpp"
#include "common/library.hpp"
#include "common/prelude.hpp"
#include "common/rtc_api.hpp"
#include "compiler.hpp"

namespace oro::backends::rtc {

struct Vendor {
  std::string name;  ///< "NVRTC".
  LibrarySpec library;
  std::vector<const char*> functions;  ///< Its column of OROCHI_RTC_FUNCTIONS, then others that it must have.
  const Files& prelude;                ///< With "orochi/prelude.h", which comes before every source.
  std::string remedy;
};

struct Loaded {
  Library library;
  Api api;
};

/// One run of the compiler.
struct Job {
  std::string name;
  std::string text;
  Files headers;
  std::vector<std::string> options;
  std::vector<std::string> kernels;
  std::vector<std::string> probes;
  bool wants_intermediate = false;  ///< PTX or bitcode in place of the image.
};

/// The request's text and headers, with the prelude and the defines, and its include folders as options.
Job make_job(const CompileRequest& request, const Files& vendor_prelude);

CompileResult run(const Api& api, const Job& job);

CompileResult failure(std::string log);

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
  std::string path() const;

  virtual std::string release(const Loaded& loaded) const = 0;  ///< "13.0".
  /// Readies a library that has every function, or says why it will not do.
  virtual std::string prepare(const Loaded& loaded) const = 0;

 private:
  std::string accept(const Library& library) const;

  const Vendor vendor_;
  mutable std::mutex mutex_;
  mutable std::string path_;
  mutable Loaded loaded_;
};

}  // namespace oro::backends::rtc
