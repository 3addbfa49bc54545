// What a checked image and the checks that watch it agree on. Both include this file.
//
// A change here needs a new number in OROCHI_CPU_ATTACH: an image without that symbol runs unchecked.
#pragma once

#define OROCHI_CPU_ATTACH orochi_check_attach_v1

namespace orochi {
namespace cpu {

enum class Touch : unsigned char {
  read,
  write,
  volatile_read,
  volatile_write,
  atomic_read,
  atomic_write,
  atomic_exchange,
  atomic_update,
  atomic_test,  // An update that is usual after a plain look at the value: a CAS, an AND or an OR.
};

enum class Notice : unsigned char {
  thread,  // The thread of that rank runs from here on.
  block_fence,
  device_fence,
  sum,         // The CAS that follows is an addition's, which nobody looks before.
  misaligned,  // An address, and the alignment that it lacks.
  allocate,    // A size. The answer is the address.
  free,
  futile,  // The update just made was one that a look at the value would have spared.
};

/// The checks of one block. `code` is where the call returns to.
struct Watch {
  unsigned long stack, stack_size;  // The running thread's own memory, which is not watched.
  void (*touch)(Watch*, unsigned long address, unsigned long size, Touch, const void* code);
  unsigned long (*notice)(Watch*, Notice, unsigned long first, unsigned long second, const void* code);
};

/// Sets the calling thread's Watch, which may be null. Gives that thread's address of `orochi_watch`.
using Attach = void* (*)(Watch*);

}  // namespace cpu
}  // namespace orochi
