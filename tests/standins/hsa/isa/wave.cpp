#include "wave.hpp"

#include <algorithm>
#include <random>
#include <sstream>

namespace isa {
namespace {

[[noreturn]] void fault(const char* access, unsigned size, u64 address, const std::string& where) {
  std::ostringstream text;
  text << "memory fault: " << access << " of " << size << " bytes at 0x" << std::hex << address << ' '
       << where;
  throw Fault{Fault::memory, text.str()};
}

}  // namespace

void GlobalMemory::check(u64 address, unsigned size, Access access) {
  const char* verb = access == Access::load ? "a load" : "a store";
  for (u64 at = address;;) {
    std::optional<Region> region = find_(at);
    // The compiler widens an aligned load, which can then reach past the end of an allocation.
    if (region && access == Access::load) region->end += -region->end % std::max(size, 4U);
    if (!region) fault(verb, size, address, "is outside every allocation");
    if (access == Access::store && !region->writable) fault(verb, size, address, "is to read-only memory");
    recent_[static_cast<int>(access)] = *region;
    if (address + size <= region->end) return;
    at = region->end;
  }
}

void fill_with_garbage(void* start, std::size_t size) {
  constexpr std::size_t period = 1 << 14;
  static std::mt19937 random;
  static const std::vector<u32>& words = *[] {
    auto* made = new std::vector<u32>(2 * period / sizeof(u32));
    std::generate(made->begin(), made->end(), std::ref(random));
    return made;
  }();
  for (std::size_t done = 0; done < size; done += period) {
    const u32* from = &words[random() % (words.size() / 2)];
    std::memcpy(static_cast<char*>(start) + done, from, std::min(period, size - done));
  }
}

u64 Wave::scalar(const Operand& operand, unsigned size) const {
  switch (operand.kind) {
    case Operand::null:
      return 0;
    case Operand::scalar:
      return scalars.at(operand.index) | (size == 8 ? u64{scalars.at(operand.index + 1)} << 32 : 0);
    case Operand::real:
      return size == 8 ? bit_cast<u64>(operand.real_value)
                       : bit_cast<u32>(static_cast<float>(operand.real_value));
    case Operand::vector:
      refuse("a vector register in this place");
    default:
      return operand.value & low_bits(8 * size);
  }
}

void Wave::set_scalar(const Operand& operand, unsigned size, u64 value) {
  if (operand.kind == Operand::null) return;
  if (operand.kind != Operand::scalar) refuse("this kind of destination");
  scalars.at(operand.index) = value;
  if (size == 8) scalars.at(operand.index + 1) = value >> 32;
}

char* Wave::locate_shared(u32 address, unsigned size) const {
  if (u64{address} + size > shared->size())
    fault("an access", size, address, "is outside the block's " + std::to_string(shared->size()) + " of LDS");
  return shared->data() + address;
}

char* Wave::locate_private(unsigned lane, u32 address, unsigned size) {
  if (u64{address} + size > scratch_size)
    fault("an access", size, address,
          "is outside the thread's " + std::to_string(scratch_size) + " of scratch");
  return &scratch[std::size_t{lane} * scratch_size + address];
}

void Wave::set_mode(u32 value) {
  if (field(value, 6, 2) != 3) refuse("flushing 16- and 64-bit denormals");
  mode = value;
}

}  // namespace isa
