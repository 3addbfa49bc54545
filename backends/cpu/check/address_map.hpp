// Which global memory a launch may use, and what to call an address in a finding.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "cpu/check/checked_image.hpp"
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
  bool holds_numbers = false;  ///< It is an argument's, whose elements have no padding.
  bool has_gaps = false;       ///< It is a strided argument's, so each address is judged by itself.
};

class AddressMap {
 public:
  /// Gives the registered memory or the other module's variable at an address, or an empty range.
  using FindOther = Range (*)(Address);

  AddressMap(const Launch& launch, const LaunchArguments& arguments, const CheckedImage& image,
             FindOther find_other);

  /// Memory of the launch's machinery, which the image's own code reads.
  void allow(const void* start, std::size_t size);

  /// Null unless the kernel may use all of the bytes.
  const Region* find(Address address, std::size_t size, std::uint32_t site) {
    const Region*& recent = recent_[(site * 0x9e3779b1U >> 24) % recent_.size()];
    if (!recent || !recent->holds(address, size) || recent->has_gaps) recent = search(address, size);
    return recent && recent->tracked && recent->tracked->is_freed.load(std::memory_order_relaxed) ? nullptr
                                                                                                  : recent;
  }

  /// "offset 40 of argument 2, which has 40 bytes".
  std::string describe(Address address) const;

 private:
  const Region* search(Address address, std::size_t size);
  const Region* keep(Region region);
  const Region* in_image(Address address, std::size_t size);
  const Region* behind_raw_pointer(Address address, std::size_t size);
  void collect_raw_pointers();
  const CheckedImage::Variable* variable_near(Address address) const;

  std::vector<Range> raw_values_;  ///< The bytes of each argument.
  const std::vector<ArrayArgument>& arrays_;
  const CheckedImage& image_;
  const FindOther find_other_;
  std::deque<Region> machinery_;
  std::map<std::pair<Address, Address>, Region> regions_;
  std::array<const Region*, 256> recent_{};
  std::vector<Address> raw_pointers_;  ///< Sorted; empty until they are needed.
};

/// "offset 40 of `what`, which has 40 bytes", for a range whose offsets count from `origin`.
std::string describe_place(Address address, const std::string& what, Range range, Address origin);

/// How far outside the range the address is.
inline std::size_t distance(Address address, Range range) {
  return address < range.begin ? range.begin - address : address >= range.end ? address - range.end + 1 : 0;
}

}  // namespace oro::backends::cpu::check
