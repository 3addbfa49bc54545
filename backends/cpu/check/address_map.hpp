// Which global memory a launch may use, and what to call an address in a finding.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>

#include "cpu/check/checked_image.hpp"
#include "cpu/check/site.hpp"
#include "cpu/check/tracked_memory.hpp"
#include "driver.hpp"

namespace oro::backends::cpu::check {

struct Range {
  bool holds(Address address, std::size_t size = 1) const {
    return address >= begin && address <= end && size <= end - address;
  }

  Address begin = 0, end = 0;
};

struct Region : Range {
  std::shared_ptr<TrackedMemory> tracked = nullptr;
  bool is_watched = true;
  bool has_gaps = false;  ///< It is a strided argument's, so each address is judged by itself.
  const ArrayArgument* argument = nullptr;  ///< One that lies in it, if possible one of numbers.
};

/// Any thread may use it.
class AddressMap {
 public:
  /// Gives the registered memory or the other module's variable at an address, or an empty range.
  using FindOther = Range (*)(Address);

  AddressMap(const Launch& launch, const LaunchArguments& arguments, const CheckedImage& image,
             FindOther find_other);

  /// Empty unless the kernel may use all of the bytes, or could before they were freed.
  std::optional<Region> search(Address address, std::size_t size) const;
  /// "offset 40 of argument 2, which has 40 bytes".
  std::string describe(Address address) const;

 private:
  void allow(const void* start, std::size_t size);
  std::optional<Region> locate(Address address, std::size_t size) const;
  std::optional<Region> in_image(Address address, std::size_t size) const;
  std::optional<Region> behind_raw_pointer(Address address, std::size_t size) const;
  std::vector<Address> collect_raw_pointers() const;
  const CheckedImage::Variable* variable_near(Address address) const;

  std::vector<Range> raw_values_;  ///< The bytes of each argument.
  const std::vector<ArrayArgument>& arrays_;
  std::vector<const ArrayArgument*> untracked_arrays_;
  const CheckedImage& image_;
  const FindOther find_other_;
  std::vector<Range> machinery_;  ///< Memory of the launch itself, which the image's own code reads.
  mutable std::once_flag has_raw_pointers_;
  mutable std::vector<Address> raw_pointers_;  ///< Sorted.
};

/// What one thread has found in the map.
class KnownRegions {
 public:
  explicit KnownRegions(const AddressMap& map) : map_(map) {}

  /// Null unless the kernel may use all of the bytes.
  const Region* find(Address address, std::size_t size, Site site) {
    const Region*& recent = recent_[slot_of(site)];
    if (!recent || !recent->holds(address, size) || recent->has_gaps) recent = search(address, size);
    return recent && recent->tracked && recent->tracked->is_freed.load(std::memory_order_relaxed) ? nullptr
                                                                                                  : recent;
  }

 private:
  const Region* search(Address address, std::size_t size);

  const AddressMap& map_;
  std::map<std::pair<Address, Address>, Region> regions_;
  std::array<const Region*, site_slots> recent_{};
};

/// "offset 40 of `what`, which has 40 bytes", for a range whose offsets count from `origin`.
std::string describe_place(Address address, const std::string& what, Range range, Address origin);

/// How far outside the range the address is.
inline std::size_t distance(Address address, Range range) {
  return address < range.begin ? range.begin - address : address >= range.end ? address - range.end + 1 : 0;
}

}  // namespace oro::backends::cpu::check
