// Allocations as the checks make them: far apart, not used again soon after their end, and with a bit for
// each byte that says whether it has been written.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>

#include "cpu/check/bits.hpp"
#include "orochi_py/vocabulary.hpp"

namespace oro::backends::cpu::check {

class TrackedMemory {
 public:
  /// With a `margin` it owns its pages, and that many bytes on either side. Throws std::bad_alloc.
  TrackedMemory(Address base, std::size_t size, std::size_t margin, bool is_written);
  TrackedMemory(const TrackedMemory&) = delete;
  TrackedMemory& operator=(const TrackedMemory&) = delete;
  ~TrackedMemory();

  bool holds(Address address) const { return address - base < size; }
  bool is_written(Address address, std::size_t count) const;
  void mark_written(Address address, std::size_t count);
  /// After a copy of `count` bytes, at most 64.
  void copy_state(Address address, const TrackedMemory& source, Address from, std::size_t count);
  bool is_all_written() const { return is_all_written_.load(std::memory_order_relaxed); }
  /// From now on the host may write to it unseen.
  void expose();

  const Address base;
  const std::size_t size, margin;
  std::atomic<bool> is_freed{false};
  bool is_of_kernel = false;  ///< From a kernel's malloc.

 private:
  Bits unwritten_in(std::size_t word, Bits mask) const;
  unsigned char blank_at(std::size_t offset) const;

  std::unique_ptr<Bits[], void (*)(void*)> written_{nullptr, std::free};
  std::atomic<bool> is_all_written_;
  std::atomic<bool> is_exposed_{false};
};

/// Page-aligned memory, or null.
void* allocate_tracked(std::size_t size, bool is_written, bool is_of_kernel = false);
/// For pages that the caller has mapped and will unmap.
void track_mapping(Address base, std::size_t size);
/// The range is one allocation, or whole mappings.
void free_tracked(Address base, std::size_t size);

/// The one that holds the address, or has it in a margin. It may be freed.
std::shared_ptr<TrackedMemory> find_tracked(Address address);

// These three take any memory, and come after the bytes have been written.
void note_written(Address address, std::size_t size);
void note_exposed(Address address, std::size_t size);
void note_copied(Address dst, Address src, std::size_t size);

}  // namespace oro::backends::cpu::check
