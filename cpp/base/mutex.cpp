#include "base/mutex.hpp"

#ifndef NDEBUG

#include <array>
#include <cstdio>
#include <cstdlib>

namespace oro::base {
namespace {

#define OROCHI_RANK(name) #name,
constexpr std::array rank_names{OROCHI_RANKS(OROCHI_RANK)};
#undef OROCHI_RANK

thread_local std::uint64_t held = 0;  ///< A bit for each rank.
static_assert(rank_names.size() <= 64);

std::uint64_t bit_of(Rank rank) { return std::uint64_t{1} << static_cast<unsigned>(rank); }

void refuse(const char* doing, const char* what) {
#ifndef __SANITIZE_THREAD__
  if (!std::getenv("OROCHI_CHECK_LOCKS")) return;
#endif
  std::fprintf(stderr, "orochi_py: lock order broken: %s%s while holding the mutex %s\n", doing, what,
               rank_names[63 - __builtin_clzll(held)]);
  std::abort();
}

}  // namespace

void note_lock(Rank rank) noexcept {
  if (held >= bit_of(rank)) refuse("taking the mutex ", rank_names[static_cast<unsigned>(rank)]);
  held |= bit_of(rank);
}

void note_unlock(Rank rank) noexcept { held &= ~bit_of(rank); }

void require_no_mutex(const char* doing) noexcept {
  if (held != 0) refuse(doing, "");
}

}  // namespace oro::base

#endif
