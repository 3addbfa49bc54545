// The control calls. They are not counted, and no injected fault touches them.
#include "control.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "memory.hpp"
#include "modules.hpp"

using namespace cuda_standin;

namespace {

using Tally = std::map<std::string, std::uint64_t>;

template <class Read>
auto with_lock(Read read) {
  const std::lock_guard lock(the<Calls>().mutex);
  return read();
}

Tally call_tally() {
  Tally tally;
  for (const auto& entry : the<Calls>().counters) {
    if (entry.second.count) tally[entry.second.name] += entry.second.count;
  }
  return tally;
}

Tally live_tally() {
  Tally tally;
  for (const auto& entry : the<Objects>().live) {
    if (entry.second->kind) ++tally[entry.second->kind];
  }
  for (const ContextSlot& slot : the<Contexts>().slots) {
    if (slot.context && !slot.primary) ++tally["context"];
  }
  return tally;
}

std::uint64_t count_in(const Tally& tally, const char* name) {
  std::uint64_t total = 0;
  for (const auto& [key, count] : tally) total += !name || key == unversioned(name) ? count : 0;
  return total;
}

std::size_t write_tally(const Tally& tally, char* text, std::size_t size) {
  std::vector<std::string> lines;
  for (const auto& [key, count] : tally) lines.push_back(key + " " + std::to_string(count));
  return write_lines(lines, text, size);
}

}  // namespace

void cuda_standin_fail_call(const char* name, uint64_t nth, int code) {
  locked([&] { the<Calls>().fault = {name ? unversioned(name) : "", nth, static_cast<CUresult>(code)}; });
}

const char* cuda_standin_fired() {
  return with_lock([] { return the<Calls>().fault.fired_at; });
}

void cuda_standin_fail_next_wait(int code) {
  locked([&] { the<Calls>().fault_at_next_wait = static_cast<CUresult>(code); });
}

void cuda_standin_clear_faults() {
  locked([] {
    the<Calls>().fault = {};
    the<Calls>().fault_at_next_wait = CUDA_SUCCESS;
    for (const ContextSlot& slot : the<Contexts>().slots) {
      if (slot.context) slot.context->sticky_error = CUDA_SUCCESS;
    }
  });
}

uint64_t cuda_standin_call_count(const char* name) { return count_in(with_lock(call_tally), name); }

void cuda_standin_clear_records() {
  locked([] {
    for (auto& entry : the<Calls>().counters) entry.second.count = 0;
    the<LaunchLog>() = {};
  });
}

uint64_t cuda_standin_live_count(const char* kind) { return count_in(with_lock(live_tally), kind); }

int cuda_standin_primary_retains(int ordinal) {
  int retains = -1;
  locked([&] {
    device(ordinal);
    retains = the<Contexts>().slots[ordinal].retains;
  });
  return retains;
}

void cuda_standin_clear_violations() {
  locked([] { the<Calls>().violations.clear(); });
}

size_t cuda_standin_call_counts(char* text, size_t size) {
  return write_tally(with_lock(call_tally), text, size);
}

size_t cuda_standin_live_objects(char* text, size_t size) {
  return write_tally(with_lock(live_tally), text, size);
}

size_t cuda_standin_violations(char* text, size_t size) {
  return with_lock([&] { return write_lines(the<Calls>().violations, text, size); });
}

uint64_t cuda_standin_launch_count() {
  return with_lock([] { return the<LaunchLog>().total; });
}

int cuda_standin_read_launch(uint64_t index, cuda_standin_launch* out) {
  return with_lock([&] {
    const LaunchLog& log = the<LaunchLog>();
    const std::uint64_t position = index - (log.total - log.newest.size());
    if (position >= log.newest.size()) return 0;
    const LaunchRecord& launch = log.newest[position];
    std::snprintf(out->name, sizeof out->name, "%s", launch.name.c_str());
    std::copy(launch.grid.begin(), launch.grid.end(), out->grid);
    std::copy(launch.block.begin(), launch.block.end(), out->block);
    out->shared_bytes = launch.shared_bytes;
    out->cooperative = launch.cooperative;
    out->stream = launch.stream;
    out->context = launch.context;
    out->argument_size = std::min(launch.arguments.size(), sizeof out->arguments);
    std::copy_n(launch.arguments.begin(), out->argument_size, out->arguments);
    return 1;
  });
}

int cuda_standin_hold(void* stream, void* context, int held) {
  return locked([&] {
    const bool is_default = as<std::uint64_t>(stream) <= as<std::uint64_t>(CU_STREAM_PER_THREAD);
    auto found =
        is_default ? find_context(as<CUcontext>(context))->default_stream : find_or_null<Stream>(stream);
    for (const auto& busy : the<Queues>().busy) {  // A destroyed stream lives on until its work has run.
      if (busy->handle == as<std::uint64_t>(stream)) found = busy;
    }
    require(found || !held, CUDA_ERROR_INVALID_HANDLE);
    if (found) found->held = held;
    advance();
  });
}

void cuda_standin_release_all() { locked(release_all_streams); }

int cuda_standin_blocked_threads() {
  return with_lock([] { return the<Queues>().blocked_threads; });
}

int cuda_standin_set_memory_size(int ordinal, size_t size) {
  return locked([&] { device(ordinal).capacity = size; });
}

int cuda_standin_memory_used(int ordinal, size_t* out) {
  return locked([&] { output(out) = device(ordinal).used; });
}

int cuda_standin_seal_pool(void* pool) {
  return locked([&] { find<Pool>(static_cast<CUmemoryPool>(pool))->access.clear(); });
}

int cuda_standin_peek(uint64_t address, void* out, size_t size) {
  return locked([&] {
    Uses uses;
    std::memcpy(out, resolve(address, size, Side::device, uses), size);
  });
}

void cuda_standin_set_peer_capable(int capable) {
  locked([&] { the<Devices>().peer_capable = capable; });
}
