// What has been launched in a context and is not known to have run, so that a fault can name the suspects.
#pragma once

#include <string>
#include <vector>

#include "context/context.hpp"

namespace oro {

class LaunchLog final : public Attachment {
 public:
  /// The launches that came before some moment on one stream.
  struct Point {
    Handle stream = nullptr;
    std::uint64_t tick = 0;
  };

  explicit LaunchLog(ContextImpl& /*context*/) {}

  /// Call it after the launch. Launching the same again only reads. `name` is told from others by its
  /// address.
  void add(Handle stream, const std::string& name) {
    Shard& shard = shard_of(stream);
    if (shard.newest.load(std::memory_order_relaxed) != key_of(stream, name)) add_to(shard, stream, name);
  }

  /// Take it before a wait, or when an event is recorded, and give it to `forget` if the wait succeeds.
  static Point now(ContextImpl& context, Handle stream) {
    auto* log = context.attachments.find<LaunchLog>();
    return {stream, log ? tick(log->shard_of(stream)) : 0};
  }
  static void forget(ContextImpl& context, Point passed);

  /// The same for all the context's streams at once.
  static constexpr std::size_t shard_count = 32;
  using Ticks = std::array<std::uint64_t, shard_count>;
  static Ticks now(ContextImpl& context);
  static void forget(ContextImpl& context, const Ticks& passed);

  /// With commas between them; empty if there are none.
  std::string names();

  /// A module that can print has been loaded.
  std::atomic<bool> may_print{false};
  /// A wait was interrupted after the last launch.
  std::atomic<bool> was_given_up{false};

 private:
  using Attachment::forget;

  struct Entry {
    std::uintptr_t key;
    Handle stream;
    std::uint64_t tick;
    std::string name;
  };

  /// Streams are spread over these, so that threads on streams of their own rarely meet.
  struct alignas(64) Shard {
    std::atomic<std::uintptr_t> newest{0};  ///< The last launch's key; 0 if the clock has ticked since.
    std::atomic<std::uint64_t> clock{0};
    std::atomic<bool> is_empty{true};
    base::Mutex<base::Rank::launch_log> mutex;
    std::vector<Entry> entries;
    bool has_overflowed = false;
  };

  static std::uintptr_t scrambled(Handle stream) { return as_address(stream) * 0x9e3779b97f4a7c15U; }
  static std::uintptr_t key_of(Handle stream, const std::string& name) {
    return scrambled(stream) + as_address(&name);
  }
  Shard& shard_of(Handle stream) { return shards_[(scrambled(stream) >> 56) % shard_count]; }
  static std::uint64_t tick(Shard& shard) {
    return shard.newest.load(std::memory_order_acquire) == 0 ? shard.clock.load(std::memory_order_relaxed)
                                                             : advance(shard);
  }
  static std::uint64_t advance(Shard& shard);
  void add_to(Shard& shard, Handle stream, const std::string& name);
  template <class HasRun>
  static void erase_from(Shard& shard, HasRun has_run);

  std::array<Shard, shard_count> shards_;
};

/// Call it when a module is loaded. Exit waits for as long as kernels that may print take.
void note_module_image(ContextImpl& context, std::string_view image);

}  // namespace oro
