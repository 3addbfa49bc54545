/* What a test can ask of the stand-in HSA library, which gives AMD's own HIP runtime (6.3 or 7) its devices.
 * Any thread may call these. Read at first use:
 *   OROCHI_TEST_AMD_ARCH    gfx942 (the default) or gfx1100
 *   HSA_STANDIN_ARCH        overrides that with any name, though only those two run kernels
 *   HSA_STANDIN_DEVICES     the number of GPUs (2). With one, new managed memory cannot be told from advice,
 *                           and inherits the attributes of freed memory at its address.
 *   HSA_STANDIN_MEMORY_MIB  each GPU's memory (8192)
 *   HSA_STANDIN_PARTITIONS  1: the GPUs are functions of one PCI device; same-uuid: their UUIDs clash too
 *   HSA_STANDIN_TRACE       if set, each instruction goes to stderr when it is first reached
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hsa_standin_launch {
  char name[1024];
  uint32_t grid[3]; /* In work-items. */
  uint32_t workgroup[3];
  uint32_t group_segment_size; /* Static and dynamic shared memory together. */
  int32_t device;
  size_t argument_size; /* As the kernel's descriptor gives it: hidden arguments are included. */
  unsigned char arguments[8192];
};

/* User kernels that have been reached. Only the newest 4096 can be read; for another index the result is 0.
 */
uint64_t hsa_standin_launch_count(void);
int hsa_standin_read_launch(uint64_t index, struct hsa_standin_launch* out);
void hsa_standin_clear_launches(void);

/* While held, a queue stops at its next user kernel. HIP spreads its streams over a few queues, so other
 * streams may stop too. So that a deadlock fails a test instead of hanging it, a hold ends with a complaint
 * after 30 seconds. */
void hsa_standin_hold_kernels(int held);

/* A kernel's fault or unknown instruction is a complaint, and is then reported to HIP, which aborts. With
 * this set the kernel just ends, so that a test can fail by itself. */
void hsa_standin_survive_faults(int survives);

/* A line for each request that the stand-in could not serve; they also go to stderr. Works as snprintf does.
 */
size_t hsa_standin_complaints(char* text, size_t size);
void hsa_standin_clear_complaints(void);

#ifdef __cplusplus
}
#endif
