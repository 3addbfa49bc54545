// Where the variables of a loaded, checked image lie.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/shared_library.hpp"
#include "cpu/check/instrumentation.hpp"
#include "orochi_py/vocabulary.hpp"

namespace oro::backends::cpu::check {

struct CheckedImage {
  struct Variable {
    std::string name;
    std::size_t offset;  ///< From the load address, or for shared memory in a thread's storage.
    std::size_t size;    ///< 0 for the dynamic shared memory.
  };
  static constexpr std::uint16_t gap = 0xffff, unwatched = 0xfffe;

  /// Null if the image was not built for checks.
  static std::unique_ptr<CheckedImage> of(std::string_view file, const std::vector<ElfSymbol>& symbols,
                                          const base::SharedLibrary& library, Address load_address,
                                          std::size_t most_dynamic_bytes);

  std::string_view file;
  ::orochi::cpu::Attach attach = nullptr;
  Address load_address = 0;
  std::size_t size = 0;
  std::size_t watch_offset = 0;
  std::vector<Variable> globals, shared;  ///< In the order of their offsets.
  /// For each `shared_alignment` bytes of a thread's storage: an index into `shared`, or one of the two
  /// above.
  std::vector<std::uint16_t> shared_at;
};

}  // namespace oro::backends::cpu::check
