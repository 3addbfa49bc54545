// A place in a kernel that makes an access.
#pragma once

#include <cstddef>
#include <cstdint>

namespace oro::backends::cpu::check {

/// An offset in the image's code.
using Site = std::uint32_t;

/// For small tables of what each site last did.
inline constexpr std::size_t site_slots = 256;
inline std::size_t slot_of(Site site) { return (site * 0x9e3779b1U >> 24) % site_slots; }

}  // namespace oro::backends::cpu::check
