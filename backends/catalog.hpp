// The back ends that exist, and how to open each. The only place above their folders that names them.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "compiler.hpp"
#include "driver.hpp"

namespace oro::backends {

/// A driver or compiler, or why there is none.
template <class T>
struct Opened {
  std::unique_ptr<T> value;
  std::string problem;  ///< The cause alone, as a phrase; the core adds what `search` tried.
  std::string remedy;   ///< What the user can do about it, as a sentence.
  LibrarySearch search;
};

// A driver is opened only if it has a device. A failed open may be tried again.
namespace cuda {
Opened<Driver> open_driver();
Opened<Compiler> open_compiler();
bool runs_on(std::string_view target, std::string_view arch);
std::vector<ForeignImage> read_images(std::string_view file);
std::string load_advice(std::string_view image, const std::string& driver_version);
}  // namespace cuda

namespace hip {
Opened<Driver> open_driver();
Opened<Compiler> open_compiler();
bool runs_on(std::string_view target, std::string_view arch);
std::vector<ForeignImage> read_images(std::string_view file);
}  // namespace hip

namespace cpu {
Opened<Driver> open_driver();
Opened<Compiler> open_compiler();
bool runs_on(std::string_view target, std::string_view arch);
}  // namespace cpu

struct CatalogEntry {
  std::string_view name;
  std::array<std::string_view, 2> aliases;
  std::array<std::string_view, 2> target_prefixes;  ///< How its compiler's targets begin.
  bool is_gpu;
  Opened<Driver> (*open_driver)();
  Opened<Compiler> (*open_compiler)();
  /// Whether an image built for `target` runs on `arch`. Both begin with the prefix. Needs no library.
  bool (*runs_on)(std::string_view target, std::string_view arch);
  /// The images in a file that another tool made; none if it is not of this vendor. Throws ProgramFileError.
  /// May be null.
  std::vector<ForeignImage> (*read_images)(std::string_view file) = nullptr;
  /// Why a driver of that version refused `image`, and the remedy; empty if unknown. May be null.
  std::string (*load_advice)(std::string_view image, const std::string& driver_version) = nullptr;

  bool has_target(std::string_view target) const {
    const auto begins = [&](std::string_view prefix) {
      return !prefix.empty() && target.substr(0, prefix.size()) == prefix;
    };
    return begins(target_prefixes[0]) || begins(target_prefixes[1]);
  }
};

/// In the order that `auto` tries them.
inline constexpr std::array<CatalogEntry, 3> catalog{{
    {"cuda",
     {"nvidia"},
     {"sm_", "compute_"},
     true,
     cuda::open_driver,
     cuda::open_compiler,
     cuda::runs_on,
     cuda::read_images,
     cuda::load_advice},
    {"hip",
     {"rocm", "amd"},
     {"gfx"},
     true,
     hip::open_driver,
     hip::open_compiler,
     hip::runs_on,
     hip::read_images},
    {"cpu", {}, {"cpu"}, false, cpu::open_driver, cpu::open_compiler, cpu::runs_on},
}};

/// Adds a folder of installed Python packages to those in which vendor wheels are looked for.
void add_package_root(const std::string& folder);

}  // namespace oro::backends
