// What a compiled image and the runtime that loads it agree on. Both include this file.
//
// Saved programs outlive a release: a change that an older image would not survive needs a new number in
// OROCHI_CPU_TABLE.
#pragma once

#define OROCHI_CPU_TABLE orochi_kernel_table_v1

namespace orochi {
namespace cpu {

/// Why a kernel thread hands control back to the scheduler.
enum class Reason : unsigned char {
  finished,  // It and every thread after it in the block have run.
  fault,
  sleep,
  block_barrier,
  grid_barrier,
  active_mask,
  // The rest wait for the lanes of `Request::mask`.
  warp_barrier,
  shuffle,
  vote,
  match,
  reduce_add,
  reduce_min,
  reduce_max,
  reduce_and,
  reduce_or,
  reduce_xor,
};

struct Site {
  const char* file;
  unsigned line;
};

struct Request {
  Reason reason;
  unsigned char source_lane;  // Of a shuffle.
  unsigned mask;              // Of the first 32 lanes.
  unsigned long long value;
  Site site;
};

/// A launch as one host thread sees it, while it runs one block.
struct Block {
  unsigned grid_size[3];
  unsigned size[3];
  unsigned index[3];
  unsigned thread;  // Going in, the first thread to start; coming out, the one that waits.
  void* const* arguments;
  Request request;
  unsigned long long reply;
  const char* complaint;  // Of a fault.
  void* kernel_stack;
  void* scheduler_stack;
  void (*switch_stacks)(void** save, void* resume);
  long long (*nanoseconds)();
  // The rest of a request, which only an image with warps of 64 writes.
  unsigned upper_mask;
  bool mask_is_for_halves;  // It had 32 bits, so a lane of the other half may stay away.
};

/// A row of the image's table. A row with no `run` is there only for its kernel's name. The last row has
/// no kernel, and in place of a count the image's warp size, where 0 means 32.
struct Entry {
  const void* kernel;
  void (*run)(Block*);
  unsigned long parameter_count;
};

union Channel {
  float real;
  long long integer;
};

/// A texture object is the address of one of these.
struct Sampler {
  /// Fills four channels, and says whether they are `real`.
  bool (*sample)(const Sampler*, const float* coordinates, Channel* out);
};

}  // namespace cpu
}  // namespace orochi
