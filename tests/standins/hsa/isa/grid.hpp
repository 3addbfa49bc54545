// One dispatch: its blocks and their wavefronts, run in slices so that the host can go on beside it.
#pragma once

#include <list>

#include "code.hpp"
#include "wave.hpp"

namespace isa {

/// What a kernel's ".kd" symbol points to, as LLVM's AMDGPU guide lays it out.
struct KernelDescriptor {
  bool has_dynamic_stack() const { return field(properties, 11, 1); }

  u32 group_segment_size, private_segment_size, argument_size, reserved;
  i64 entry_offset;
  u32 more_reserved[5];
  u32 resources3, resources1, resources2;
  u16 properties, preloaded_arguments;
};

struct Dispatch {
  const KernelDescriptor* kernel;
  std::array<u32, 3> threads, block;
  u32 shared_size, scratch_size;
  u64 packet, queue, arguments, id;  ///< What a kernel may ask to find in its first scalar registers.
};

class Grid {
 public:
  enum class Progress : u8 { busy, sleeping, done };

  Grid(const Dispatch& dispatch, Code& code, GlobalMemory::Finder find_region);

  /// Runs about `budget` instructions. A Fault says where it happened, and ends the dispatch.
  Progress run(i64 budget);

 private:
  struct Block {
    std::array<u32, 3> index;
    std::vector<char> shared;
    std::vector<Wave> waves;
    u32 barriers = 0;
  };
  enum class Turn : u8 { ended, released_barrier, unfinished, sleeping };

  bool has_room() const;
  void start_block();
  void start_wave(Wave& wave, Block& block, const std::array<u32, 3>& size, u32 first_thread);
  Turn take_turn(Block& block, i64& budget);
  void run_wave(Wave& wave, const Block& block, i64& budget);

  Dispatch dispatch_;
  Code& code_;
  GlobalMemory global_;
  std::array<u32, 3> blocks_{};
  u64 started_ = 0, total_ = 1;
  std::list<Block> resident_, ended_;  ///< An ended block's memory serves the next.
};

}  // namespace isa
