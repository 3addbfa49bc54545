#include "context/launch_log.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace oro {

void LaunchLog::add_to(Shard& shard, Handle stream, const std::string& name) {
  if (was_given_up.load(std::memory_order_relaxed)) was_given_up = false;
  const std::uintptr_t key = key_of(stream, name);
  const std::lock_guard lock(shard.mutex);
  const std::uint64_t tick = shard.clock.load(std::memory_order_relaxed);
  auto& entries = shard.entries;
  const auto known = std::find_if(entries.rbegin(), entries.rend(),
                                  [&](const Entry& entry) { return entry.key == key && entry.name == name; });
  if (known != entries.rend()) {
    known->tick = tick;
  } else {
    constexpr std::size_t most = 32;
    if (entries.size() == most) {
      entries.erase(entries.begin(), entries.begin() + most / 2);
      shard.has_overflowed = true;
    }
    entries.push_back({key, stream, tick, name});
  }
  shard.is_empty.store(false, std::memory_order_relaxed);
  shard.newest.store(key, std::memory_order_relaxed);
}

std::uint64_t LaunchLog::advance(Shard& shard) {
  const std::lock_guard lock(shard.mutex);
  const std::uint64_t tick = shard.clock.load(std::memory_order_relaxed) + 1;
  shard.clock.store(tick, std::memory_order_relaxed);
  shard.newest.store(0, std::memory_order_release);
  return tick;
}

template <class HasRun>
void LaunchLog::erase_from(Shard& shard, HasRun has_run) {
  if (shard.is_empty.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(shard.mutex);
  auto& entries = shard.entries;
  entries.erase(std::remove_if(entries.begin(), entries.end(), has_run), entries.end());
  if (entries.empty()) shard.has_overflowed = false;
  shard.is_empty.store(entries.empty(), std::memory_order_relaxed);
}

void LaunchLog::forget(ContextImpl& context, Point passed) {
  if (passed.tick == 0) return;
  erase_from(context.attached<LaunchLog>().shard_of(passed.stream),
             [&](const Entry& entry) { return entry.stream == passed.stream && entry.tick < passed.tick; });
}

LaunchLog::Ticks LaunchLog::now(ContextImpl& context) {
  Ticks ticks{};
  if (auto* log = context.attachments.find<LaunchLog>()) {
    std::transform(log->shards_.begin(), log->shards_.end(), ticks.begin(), tick);
  }
  return ticks;
}

void LaunchLog::forget(ContextImpl& context, const Ticks& passed) {
  auto* log = context.attachments.find<LaunchLog>();
  for (std::size_t i = 0; log && i < shard_count; ++i) {
    erase_from(log->shards_[i], [&](const Entry& entry) { return entry.tick < passed[i]; });
  }
}

std::string LaunchLog::names() {
  std::vector<std::string> found;
  bool are_more = false;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    are_more |= shard.has_overflowed;
    for (const Entry& entry : shard.entries) {
      if (std::find(found.begin(), found.end(), entry.name) == found.end()) found.push_back(entry.name);
    }
  }
  return backends::joined(found) + (are_more ? ", and earlier ones" : "");
}

void note_module_image(ContextImpl& context, std::string_view image) {
  // NVIDIA's images import vprintf. AMD's ask for a printf or a hostcall buffer.
  for (const std::string_view sign : {"printf", "hostcall"}) {
    if (image.find(sign) != std::string_view::npos) context.attached<LaunchLog>().may_print = true;
  }
}

}  // namespace oro
