#include "cpu/check/address_map.hpp"

#include <cstring>
#include <sstream>

#include "base/pages.hpp"

namespace oro::backends::cpu::check {
namespace {

Range range_of(const ArrayArgument& array) { return {array.begin, array.end}; }
Range range_of(const TrackedMemory& memory) { return {memory.base, memory.base + memory.size}; }

/// Whether the byte is one of an element's. Where the axes interleave that is too hard to tell, and it is.
bool is_in_element(const ArrayArgument& array, Address address) {
  if (!range_of(array).holds(address)) return false;
  std::size_t offset = address - array.begin, span = array.end - array.begin;
  for (const auto& [stride, count] : array.axes) {
    span -= (count - 1) * stride;
    if (span > stride) return true;
    offset %= stride;
    if (offset >= span) return false;
  }
  return true;
}

}  // namespace

AddressMap::AddressMap(const Launch& launch, const LaunchArguments& arguments, const CheckedImage& image,
                       FindOther find_other)
    : arrays_(arguments.arrays), image_(image), find_other_(find_other) {
  for (std::size_t i = 0; i < arguments.sizes.size(); ++i) {
    const auto begin = reinterpret_cast<Address>(launch.arguments[i]);
    raw_values_.push_back({begin, begin + arguments.sizes[i]});
  }
  for (const ArrayArgument& array : arrays_) {
    if (!find_tracked(array.begin)) untracked_arrays_.push_back(&array);
  }
  allow(launch.packed, launch.packed_size);
  allow(static_cast<const void*>(launch.arguments), arguments.sizes.size() * sizeof(void*));
}

void AddressMap::allow(const void* start, std::size_t size) {
  const auto begin = reinterpret_cast<Address>(start);
  machinery_.push_back({begin, begin + size});
}

const Region* KnownRegions::search(Address address, std::size_t size) {
  if (const auto after = regions_.upper_bound({address, UINTPTR_MAX}); after != regions_.begin()) {
    const Region& known = std::prev(after)->second;
    if (known.tracked && known.holds(address, size) && !known.tracked->is_freed) return &known;
  }
  std::optional<Region> found = map_.search(address, size);
  if (!found) return nullptr;
  const std::pair key(found->begin, found->end);
  return &(regions_[key] = std::move(*found));
}

std::optional<Region> AddressMap::search(Address address, std::size_t size) const {
  std::optional<Region> region = locate(address, size);
  for (const ArrayArgument& array : arrays_) {
    if (region && region->holds(array.begin) && (array.holds_numbers || !region->argument))
      region->argument = &array;
  }
  return region;
}

std::optional<Region> AddressMap::locate(Address address, std::size_t size) const {
  for (const Range& range : machinery_) {
    if (range.holds(address, size)) return Region{range, nullptr, false};
  }
  bool is_in_a_gap = false;
  for (const ArrayArgument* array : untracked_arrays_) {
    if (!range_of(*array).holds(address, size)) continue;
    bool is_inside = true;
    for (std::size_t i = 0; i < size && is_inside && !array->axes.empty(); ++i)
      is_inside = is_in_element(*array, address + i);
    if (is_inside) return Region{range_of(*array), nullptr, true, !array->axes.empty()};
    is_in_a_gap = true;
  }
  if (auto tracked = find_tracked(address)) {
    const Range range = range_of(*tracked);
    if (range.holds(address, size)) return Region{range, std::move(tracked)};
    // Mappings of virtual memory may adjoin.
    if (tracked->margin == 0 && locate(range.end, address + size - range.end))
      return Region{{address, address + size}};
    return std::nullopt;
  }
  if (address - image_.load_address < image_.size) return in_image(address, size);
  if (const Range other = find_other_(address); other.holds(address, size)) return Region{other};
  return is_in_a_gap ? std::nullopt : behind_raw_pointer(address, size);
}

const CheckedImage::Variable* AddressMap::variable_near(Address address) const {
  const CheckedImage::Variable* nearest = nullptr;
  std::size_t least = SIZE_MAX;
  bool is_in_gap = false;
  for (const auto& variable : image_.globals) {
    const Address begin = image_.load_address + variable.offset, end = begin + variable.size;
    is_in_gap |= Range{begin, end + variable_gap}.holds(address);
    if (const std::size_t away = distance(address, {begin, end}); away < least) {
      least = away;
      nearest = &variable;
    }
  }
  return is_in_gap ? nearest : nullptr;
}

// What is no variable is a string, a table or a constant of the compiler's.
std::optional<Region> AddressMap::in_image(Address address, std::size_t size) const {
  const CheckedImage::Variable* variable = variable_near(address);
  if (variable == nullptr) return Region{{address, address + size}, nullptr, false};
  const Range range{image_.load_address + variable->offset,
                    image_.load_address + variable->offset + variable->size};
  return range.holds(address, size) ? std::optional(Region{range}) : std::nullopt;
}

std::vector<Address> AddressMap::collect_raw_pointers() const {
  std::vector<Address> found{0};
  const auto scan = [&](Address begin, Address end) {
    constexpr Address lowest = 1 << 16, highest = Address{1} << 56;
    constexpr std::size_t most_bytes = 16 << 20;
    for (Address at = begin; at + sizeof at <= std::min(end, begin + most_bytes); at += sizeof at) {
      Address word = 0;
      std::memcpy(&word, reinterpret_cast<const void*>(at), sizeof word);
      const auto is_its = [&](const ArrayArgument& array) {
        return word >= array.begin && word <= array.end;
      };
      if (word >= lowest && word < highest && std::none_of(arrays_.begin(), arrays_.end(), is_its))
        found.push_back(word);
    }
  };
  for (const Range& value : raw_values_) scan(value.begin, value.end);
  for (const ArrayArgument& array : arrays_) {
    if (array.may_hold_pointers && array.axes.empty()) scan(array.begin, array.end);
  }
  for (const auto& variable : image_.globals)
    scan(image_.load_address + variable.offset, image_.load_address + variable.offset + variable.size);
  std::sort(found.begin(), found.end());
  return found;
}

// A kernel here can reach any host memory that it is given the address of. Its size is unknown, so it is
// taken to end where the next array begins.
std::optional<Region> AddressMap::behind_raw_pointer(Address address, std::size_t size) const {
  std::call_once(has_raw_pointers_, [&] { raw_pointers_ = collect_raw_pointers(); });
  const auto after = std::upper_bound(raw_pointers_.begin(), raw_pointers_.end(), address);
  const Address page = address / base::page_size() * base::page_size(), root = *std::prev(after);
  Range range{std::max(root, page), std::max(page + base::page_size(), address + size)};
  for (const ArrayArgument& array : arrays_) {
    if (array.end > root && array.begin < address + size) return std::nullopt;
    if (array.begin > address) range.end = std::min(range.end, array.begin);
  }
  if (root == 0 || find_tracked(root) || !base::is_mapped(root, address + size - root)) return std::nullopt;
  return Region{range};
}

std::string describe_place(Address address, const std::string& what, Range range, Address origin) {
  std::ostringstream text;
  text << "offset " << static_cast<std::ptrdiff_t>(address - origin) << " of " << what << ", which ";
  if (origin == range.begin) {
    text << "has " << range.end - range.begin << " bytes";
  } else {
    text << "spans offsets " << static_cast<std::ptrdiff_t>(range.begin - origin) << " to "
         << range.end - origin;
  }
  return text.str();
}

std::string AddressMap::describe(Address address) const {
  auto tracked = find_tracked(address);
  // The margin of a freed allocation is where a far overrun of another happens to land.
  const auto is_its = [&](const ArrayArgument& array) { return tracked->holds(array.begin); };
  if (tracked && tracked->is_freed && !tracked->holds(address) && !arrays_.empty() &&
      std::none_of(arrays_.begin(), arrays_.end(), is_its))
    tracked = nullptr;
  if (const auto* variable = tracked ? nullptr : variable_near(address)) {
    const Address begin = image_.load_address + variable->offset;
    return describe_place(address, "the variable '" + variable->name + "'", {begin, begin + variable->size},
                          begin);
  }
  const ArrayArgument* nearest = nullptr;
  std::size_t least = std::size_t{1} << 36;
  for (const ArrayArgument& array : arrays_) {
    if (tracked && !tracked->holds(array.begin)) continue;
    const std::size_t away = 2 * distance(address, range_of(array)) + (is_in_element(array, address) ? 0 : 1);
    if (away >= least) continue;
    least = away;
    nearest = &array;
  }
  if (nearest != nullptr) {
    const bool is_in_gap = least == 1 && !tracked;
    return describe_place(address, nearest->name, range_of(*nearest), nearest->first) +
           (is_in_gap ? ", between its elements" : "");
  }
  std::ostringstream text;
  if (!tracked) {
    text << "address 0x" << std::hex << address << ", which is in no allocation";
    return text.str();
  }
  text << (tracked->is_freed ? "the freed allocation at 0x" : "the allocation at 0x") << std::hex
       << tracked->base;
  for (std::size_t i = 0; i < raw_values_.size(); ++i) {
    Address word = 0;
    if (raw_values_[i].end - raw_values_[i].begin >= sizeof word)
      std::memcpy(&word, reinterpret_cast<const void*>(raw_values_[i].begin), sizeof word);
    if (tracked->holds(word)) text << " (argument " << std::dec << i + 1 << ")";
  }
  return describe_place(address, text.str(), range_of(*tracked), tracked->base);
}

}  // namespace oro::backends::cpu::check
