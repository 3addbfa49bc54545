/* What a test can ask of the stand-in libcuda, beside the driver API. Any thread may call these.
 *
 * Calls are named without their version suffix: "cuMemAlloc". Read when the library loads:
 *   CUDA_STANDIN_DRIVER_VERSION  what cuDriverGetVersion gives (13000)
 *   CUDA_STANDIN_CAPABILITY      that of every device, as 90 for sm_90 (90)
 *   CUDA_STANDIN_DEVICES         the number of devices (2); with 0, cuInit gives 100
 *   CUDA_STANDIN_EXCLUSIVE_MANAGED  if set, devices lack concurrent managed access, as on WSL2 and Jetson
 *   CUDA_STANDIN_INIT_RESULT     what cuInit gives (0)
 *   CUDA_STANDIN_HIDE            calls that cuGetProcAddress does not find, with commas between them
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The `nth` next call (from 1) of `name`, or of any name if that is null, does nothing and gives `code`. */
void cuda_standin_fail_call(const char* name, uint64_t nth, int code);
/* The call at which that fired, or null. The string lives for ever. */
const char* cuda_standin_fired(void);
/* The next synchronization or query gives `code`, and so does all later work in its context. */
void cuda_standin_fail_next_wait(int code);
/* Disarms both, and heals every context. */
void cuda_standin_clear_faults(void);

/* A null name counts every call. */
uint64_t cuda_standin_call_count(const char* name);
/* Forgets counts and launch records. */
void cuda_standin_clear_records(void);

/* A null kind counts all. The kinds: context (primary ones apart), device_memory, pool_memory, pinned_memory,
 * managed_memory, registered_memory, imported_memory, mapping, reservation, physical_memory, pool (default
 * ones apart), stream, event, graph, graph_exec, module, array, texture. */
uint64_t cuda_standin_live_count(const char* kind);
int cuda_standin_primary_retains(int ordinal);
void cuda_standin_clear_violations(void);

/* These write lines of text, cut to `size` and terminated, and return the whole length, as snprintf does. */
size_t cuda_standin_call_counts(char* text, size_t size);  /* "name count" */
size_t cuda_standin_live_objects(char* text, size_t size); /* "kind count" */
size_t cuda_standin_violations(char* text, size_t size);

struct cuda_standin_launch {
  char name[1024];
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  uint32_t cooperative;
  void* stream; /* Null for the default stream. */
  void* context;
  size_t argument_size;
  unsigned char arguments[32768];
};

/* Launches that have run. Only the newest 4096 can be read; for another index the result is 0. */
uint64_t cuda_standin_launch_count(void);
int cuda_standin_read_launch(uint64_t index, struct cuda_standin_launch* out);

/* Keeps a stream's work queued, or lets it go; gives a CUresult. A null stream is the default stream of
 * `context`, or of the current context if that is null too. So that a deadlock fails a test instead of
 * hanging it, a call that has been blocked for 30 seconds records a violation and lets every stream go. */
int cuda_standin_hold(void* stream, void* context, int held);
void cuda_standin_release_all(void);
/* How many threads are blocked in a driver call now. */
int cuda_standin_blocked_threads(void);

/* These four give a CUresult. */
int cuda_standin_set_memory_size(int ordinal, size_t size);
int cuda_standin_memory_used(int ordinal, size_t* out);
/* Takes a pool from its own device, as one imported from another process starts out. */
int cuda_standin_seal_pool(void* pool);
/* Reads device memory as it is now, past every queue. */
int cuda_standin_peek(uint64_t address, void* out, size_t size);

/* Whether the devices can be given access to each other. They can at first. */
void cuda_standin_set_peer_capable(int capable);

#ifdef __cplusplus
}
#endif
