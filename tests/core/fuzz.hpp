// What the fuzz programs share: seeded mutation, and the checks of what a launcher trusts.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "base/sha256.hpp"
#include "orochi_py/source.hpp"

namespace fuzz {

class Mutator {
 public:
  /// The program's first argument, if there is one, is the seed.
  Mutator(int argc, char** argv) : random_(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  /// Makes a few edits. Half of the new bytes come from `likely`.
  std::string mutate(std::string bytes, std::string_view likely) {
    for (std::size_t edits = 1 + below(3); edits > 0 && !bytes.empty(); --edits) {
      const std::size_t at = below(bytes.size());
      const char byte = below(2) == 0 ? likely[below(likely.size())] : static_cast<char>(below(256));
      const std::size_t choice = below(16);
      if (choice == 0) bytes.resize(at);
      if (choice == 1) bytes.erase(at, 1 + below(16));
      if (choice == 2) bytes.insert(at, bytes.substr(below(bytes.size()), below(64)));
      if (choice == 3) bytes.insert(at, 1, byte);
      if (choice > 3) bytes[at] = byte;
    }
    return bytes;
  }

 private:
  std::mt19937_64 random_;
};

inline void require(bool condition, const char* what, const std::string& input = "") {
  if (condition) return;
  std::fprintf(stderr, "FAILED: %s\ninput: %s\n", what, oro::compile::to_hex(input).c_str());
  std::exit(1);
}

/// Stated here on its own, so that a gap in the product's check shows.
inline void require_launchable(const oro::Parameter& p, const std::string& input) {
  using Kind = oro::Parameter::Kind;
  require(p.size > 0 && p.size <= 1 << 20, "a size is bounded", input);
  require(__builtin_popcount(p.alignment) == 1 && p.alignment <= p.size, "an alignment is sane", input);
  require(__builtin_popcount(p.pointee_alignment) == 1, "a pointee's alignment is a power of two", input);
  require(p.kind <= Kind::texture && p.element.kind <= oro::DType::boolean, "kinds are known", input);
  require(p.kind != Kind::scalar || (p.size == p.element.size && p.size <= 8), "a scalar is its element",
          input);
  require(p.kind != Kind::vector || std::uint64_t{p.lanes} * p.element.size <= p.size, "lanes fit", input);
  require((p.kind != Kind::pointer && p.kind != Kind::texture) || p.size == 8, "a handle has 8 bytes", input);
}

}  // namespace fuzz
