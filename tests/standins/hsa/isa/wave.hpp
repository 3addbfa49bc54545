// The state of one wavefront, and the memory that it can reach.
#pragma once

#include <optional>

#include "instruction.hpp"

namespace isa {

struct Region {
  u64 begin = 0, end = 0;
  bool writable = true;
};

enum class Access : u8 { load, store };

/// Host memory as a kernel sees it: only what has been allocated or opened to its device.
class GlobalMemory {
 public:
  using Finder = std::function<std::optional<Region>(u64 address)>;
  explicit GlobalMemory(Finder find) : find_(std::move(find)) {}

  char* locate(u64 address, unsigned size, Access access) {
    const Region& last = recent_[static_cast<int>(access)];
    if (address < last.begin || address >= last.end || size > last.end - address)
      check(address, size, access);
    return reinterpret_cast<char*>(address);
  }
  /// Call it whenever memory may have been freed.
  void forget() { recent_ = {}; }

 private:
  void check(u64 address, unsigned size, Access access);

  Finder find_;
  std::array<Region, 2> recent_{};
};

/// Fills registers or memory that nothing has written yet. It differs from call to call.
void fill_with_garbage(void* start, std::size_t size);

struct Wave {
  enum class State : u8 { running, sleeping, at_barrier, ended };

  u32* vector(unsigned index) {
    const unsigned row = row_of(index);
    if (row > vector_count) refuse("a register beyond those that the kernel asked for");
    return &vectors[std::size_t{row} * lanes];
  }
  /// The register `by` further on. Out of range, a source is v0 and a destination is lost.
  Operand indexed(Operand operand, u32 by, Access access) const {
    const bool is_there = by < first_accumulator && row_of(operand.index + by) < vector_count;
    operand.index = is_there ? operand.index + by : access == Access::load ? 0 : spare_register;
    return operand;
  }

  /// A scalar register or a constant, as an integer of `size` bytes.
  u64 scalar(const Operand& operand, unsigned size) const;
  void set_scalar(const Operand& operand, unsigned size, u64 value);

  /// A bit for each lane. The disassembler names one register even where the wavefront needs two.
  u64 mask(unsigned index) const {
    return scalars[index] | (lanes == 64 ? u64{scalars[index + 1]} << 32 : 0);
  }
  u64 active() const { return mask(exec); }
  void set_active(u64 bits) { set_scalar({Operand::scalar, exec}, lanes / 8, bits); }

  template <class Body>
  void for_active_lanes(Body body) const {
    for (u64 left = active(); left; left &= left - 1) body(static_cast<unsigned>(__builtin_ctzll(left)));
  }

  char* locate_shared(u32 address, unsigned size) const;
  char* locate_private(unsigned lane, u32 address, unsigned size);

  /// The MODE register: rounding in bits 0-3, denormals in 4-7.
  void set_mode(u32 value);

  Architecture architecture{};
  unsigned lanes = 0;
  State state = State::running;
  u64 pc = 0;  ///< Of the next instruction.
  bool scc = false;
  u32 mode = 0;
  u32 indexed_operands = 0;  ///< s_set_gpr_idx_on: a bit for each source, and bit 3 for the destination.
  std::array<u32, scalar_registers> scalars{};
  unsigned vector_count = 0, accumulator_start = 0;
  std::vector<u32> vectors;  ///< A row of lanes for each register, and one for the spare.
  unsigned scratch_size = 0;
  std::vector<char> scratch;  ///< Lane after lane.
  std::vector<char>* shared = nullptr;
  GlobalMemory* global = nullptr;

 private:
  unsigned row_of(unsigned index) const {
    if (index == spare_register) return vector_count;
    const unsigned row = index < first_accumulator ? index : index - first_accumulator + accumulator_start;
    return row < vector_count ? row : vector_count + 1;
  }
};

}  // namespace isa
