// The table of every address range that the cpu driver knows.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/mutex.hpp"
#include "driver.hpp"

namespace oro::backends::cpu {

/// The C library is the cache behind every pool, so a pool reserves just what is in use.
struct Pool {
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0;
  std::uint64_t used_peak = 0;
  std::uint64_t reserved_peak = 0;
};

enum class Origin : std::uint8_t { device, managed, pinned, registered, pool, mapping, variable };

struct PageAdvice {
  bool read_mostly = false;
  bool accessed_by_device = false;
  bool accessed_by_host = false;
  int preferred_location = no_ordinal;
  int last_prefetch_location = no_ordinal;
};

struct Allocation {
  MemoryKind kind() const;

  Origin origin = Origin::device;
  Address base = 0;
  std::size_t size = 0;
  Handle context = nullptr;
  std::uint64_t id = 0;
  Access access = Access::read_write;
  bool sync_memops = false;
  std::shared_ptr<Pool> pool;      ///< Its memory may outlive a destroyed pool.
  std::vector<PageAdvice> advice;  ///< Of managed memory; empty until some is given.
};

/// The table, locked for as long as this object lives.
class Allocations {
 public:
  struct Table {
    base::Mutex<base::Rank::cpu_allocations> mutex;
    std::map<Address, Allocation> ranges;
    std::map<Address, std::size_t> reservations;  ///< Of virtual memory. Their mappings are in `ranges`.
    std::map<Handle, std::shared_ptr<Pool>> pools;
    std::size_t bytes_held = 0;
    std::uint64_t last_id = 0;
  };

  Allocations();
  Table* operator->() { return &table_; }

  Allocation& add(Origin origin, Address base, std::size_t size, Handle context);
  Allocation* containing(Address address);
  /// The allocation that begins at `base`, if it has that origin.
  Allocation* starting_at(Address base, Origin origin);
  bool overlaps(Address address, std::size_t size);
  /// The start and size of the reservation that holds `address`; zeros if none does.
  std::pair<Address, std::size_t> reservation_of(Address address);
  /// False for null, and for reserved addresses that are not mapped with that access.
  bool permits(Address address, std::size_t size, Access access);

  /// Counts `size` bytes against the device's memory, unless they do not fit.
  bool take_bytes(std::size_t size);

 private:
  Table& table_;
  std::lock_guard<base::Mutex<base::Rank::cpu_allocations>> lock_;
};

inline void* as_pointer(Address address) { return reinterpret_cast<void*>(address); }

}  // namespace oro::backends::cpu
