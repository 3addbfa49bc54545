#include "grid.hpp"

#include <algorithm>
#include <sstream>

namespace isa {
namespace {

/// A wavefront that spins gives way to the others after this many instructions.
constexpr int quantum = 2000;
/// At least as many as the agents say that they hold, so that a cooperative launch has all its blocks alive.
constexpr std::size_t most_resident_waves = 1024;

constexpr u32 divide_up(u64 count, u32 unit) { return (count + unit - 1) / unit; }

void set_up_scalars(Wave& wave, const Dispatch& dispatch, const std::array<u32, 3>& block_index) {
  const KernelDescriptor& kernel = *dispatch.kernel;
  constexpr u32 understood = 0b1100'0001'1110;
  if (kernel.properties & ~understood || field(kernel.resources2, 10, 1))
    refuse("the set of initial registers that the kernel asks for");
  unsigned next = 0, property = 1;
  for (const u64 value : {dispatch.packet, dispatch.queue, dispatch.arguments, dispatch.id}) {
    if (field(kernel.properties, property++, 1))
      wave.set_scalar({Operand::scalar, std::exchange(next, next + 2)}, 8, value);
  }
  if (const unsigned words = field(kernel.preloaded_arguments, 0, 5)) {
    const u64 from = dispatch.arguments + 4 * field(kernel.preloaded_arguments, 7, 9);
    std::memcpy(&wave.scalars[next], wave.global->locate(from, 4 * words, Access::load), 4 * words);
    wave.pc += 256;  // Past the code for firmware that cannot preload.
  }
  next = field(kernel.resources2, 1, 5);
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (field(kernel.resources2, 7 + axis, 1)) wave.scalars[next++] = block_index[axis];
  }
}

/// While s_set_gpr_idx_on lasts, M0 is added to the numbers of some vector registers.
void run_indexed(Wave& wave, Instruction instruction) {
  for (std::size_t at = 0; at < std::min<std::size_t>(instruction.operands.size(), 4); ++at) {
    Operand& operand = instruction.operands[at];
    if (operand.kind == Operand::vector && field(wave.indexed_operands, at == 0 ? 3 : at - 1, 1))
      operand = wave.indexed(operand, field(wave.scalars[m0], 0, 8), at == 0 ? Access::store : Access::load);
  }
  instruction.meaning(wave, instruction);
}

}  // namespace

Grid::Grid(const Dispatch& dispatch, Code& code, GlobalMemory::Finder find_region)
    : dispatch_(dispatch), code_(code), global_(std::move(find_region)) {
  for (int axis = 0; axis < 3; ++axis)
    total_ *= blocks_[axis] = divide_up(dispatch.threads[axis], dispatch.block[axis]);
}

Grid::Progress Grid::run(i64 budget) {
  global_.forget();
  for (std::size_t sleepers = 0; budget > 0;) {
    if (resident_.empty() && started_ == total_) return Progress::done;
    if (resident_.empty()) start_block();
    const Turn turn = take_turn(resident_.front(), budget);
    sleepers = turn == Turn::sleeping ? sleepers + 1 : 0;
    if (turn == Turn::released_barrier) continue;
    std::list<Block>& next_place = turn == Turn::ended ? ended_ : resident_;
    next_place.splice(next_place.end(), resident_, resident_.begin());
    // A block that is not getting to its end may be waiting for one that has not started.
    if (turn != Turn::ended && has_room()) {
      start_block();
    } else if (sleepers > 0 && sleepers >= resident_.size()) {
      return Progress::sleeping;
    }
  }
  return Progress::busy;
}

bool Grid::has_room() const {
  return started_ < total_ && resident_.size() * resident_.front().waves.size() < most_resident_waves;
}

void Grid::start_block() {
  if (ended_.empty()) ended_.emplace_back();
  resident_.splice(resident_.end(), ended_, ended_.begin());
  Block& block = resident_.back();
  std::array<u32, 3> size{};
  u64 rank = started_++;
  for (int axis = 0; axis < 3; rank /= blocks_[axis++]) {
    block.index[axis] = rank % blocks_[axis];
    size[axis] =
        std::min(dispatch_.block[axis], dispatch_.threads[axis] - block.index[axis] * dispatch_.block[axis]);
  }
  // The compiler may widen an aligned access to the last element.
  block.shared.resize(divide_up(dispatch_.shared_size, 16) * 16);
  fill_with_garbage(block.shared.data(), block.shared.size());

  const u32 lanes = field(dispatch_.kernel->properties, 10, 1) ? 32 : 64;
  block.waves.resize(divide_up(size[0] * size[1] * size[2], lanes));
  for (u32 at = 0; at < block.waves.size(); ++at) {
    block.waves[at].lanes = lanes;
    start_wave(block.waves[at], block, size, at * lanes);
  }
}

void Grid::start_wave(Wave& wave, Block& block, const std::array<u32, 3>& size, u32 first_thread) {
  const KernelDescriptor& kernel = *dispatch_.kernel;
  wave.architecture = code_.architecture();
  wave.state = Wave::State::running;
  wave.pc = reinterpret_cast<u64>(&kernel) + kernel.entry_offset;
  wave.shared = &block.shared;
  wave.global = &global_;
  if (!field(kernel.resources1, 21, 1) || !field(kernel.resources1, 23, 1))
    refuse("arithmetic outside IEEE mode");
  wave.set_mode(field(kernel.resources1, 12, 8));

  const bool is_gfx942 = wave.architecture == Architecture::gfx942;
  wave.vector_count = (field(kernel.resources1, 0, 6) + 1) * (is_gfx942 || wave.lanes == 32 ? 8 : 4);
  wave.accumulator_start = is_gfx942 ? (field(kernel.resources3, 0, 6) + 1) * 4 : wave.vector_count;
  wave.vectors.resize(std::size_t{wave.vector_count + 1} * wave.lanes);
  wave.scratch_size = divide_up(dispatch_.scratch_size, 16) * 16;
  wave.scratch.resize(std::size_t{wave.scratch_size} * wave.lanes);
  fill_with_garbage(wave.scalars.data(), sizeof wave.scalars);
  fill_with_garbage(wave.vectors.data(), wave.vectors.size() * sizeof(u32));
  fill_with_garbage(wave.scratch.data(), wave.scratch.size());
  wave.scc = wave.scalars[0] & 1;

  set_up_scalars(wave, dispatch_, block.index);
  wave.scalars[exec + 1] = 0;
  wave.set_active(low_bits(std::min(wave.lanes, size[0] * size[1] * size[2] - first_thread)));
  const u32 axes_given = low_bits(10 * (field(kernel.resources2, 11, 2) + 1));
  u32* indices = wave.vector(0);
  wave.for_active_lanes([&](unsigned lane) {
    const u32 thread = first_thread + lane, row = thread / size[0];
    indices[lane] = (thread % size[0] | row % size[1] << 10 | row / size[1] << 20) & axes_given;
  });
}

Grid::Turn Grid::take_turn(Block& block, i64& budget) {
  using State = Wave::State;
  for (Wave& wave : block.waves) {
    if (wave.state == State::sleeping) wave.state = State::running;
    run_wave(wave, block, budget);
  }
  const auto any_is = [&](State state) {
    return std::any_of(block.waves.begin(), block.waves.end(),
                       [=](const Wave& wave) { return wave.state == state; });
  };
  if (any_is(State::running)) return Turn::unfinished;
  if (any_is(State::sleeping)) return Turn::sleeping;
  if (!any_is(State::at_barrier)) return Turn::ended;
  // Wavefronts that have ended count as arrived.
  for (Wave& wave : block.waves) {
    if (wave.state == State::at_barrier) wave.state = State::running;
  }
  // A block may also wait for another in a loop with a barrier in it.
  return ++block.barriers % 64 ? Turn::released_barrier : Turn::unfinished;
}

void Grid::run_wave(Wave& wave, const Block& block, i64& budget) {
  u64 address = wave.pc;
  const Instruction* instruction = nullptr;
  try {
    for (int step = 0; step < quantum && wave.state == Wave::State::running; ++step, --budget) {
      address = wave.pc;
      instruction = nullptr;
      instruction = &code_.at(address);
      wave.pc += instruction->size;
      wave.indexed_operands ? run_indexed(wave, *instruction) : instruction->meaning(wave, *instruction);
    }
  } catch (Fault& fault) {
    std::ostringstream place;
    if (instruction) place << ", in `" << instruction->text << '`';
    place << " at offset 0x" << std::hex << code_.offset_of(address) << std::dec << " (block "
          << block.index[0] << ", " << block.index[1] << ", " << block.index[2] << "; wavefront "
          << &wave - block.waves.data() << ')';
    fault.what += place.str();
    throw;
  }
}

}  // namespace isa
