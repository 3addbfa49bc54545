// What a stream capture has used, which its graph must keep alive and order at each launch.
#pragma once

#include <unordered_map>
#include <vector>

#include "base/mutex.hpp"
#include "orochi_py/object.hpp"

namespace oro {

class Timeline;
class Usage;

class Capture final : public Object {
 public:
  Capture();
  ~Capture() override;

  /// `usage` is part of `object`; null if the object's order does not matter.
  void keep(Object& object, Usage* usage = nullptr);
  /// Adds a stream that has joined by waiting for a captured event. False if the capture has ended.
  bool add_stream(Timeline& timeline);
  /// Lets the streams go. After this, `usages` no longer changes.
  void end();
  static bool any_is_open() { return open_count.load(std::memory_order_relaxed) != 0; }

  const std::vector<std::pair<Object*, Usage*>>& usages() const { return usages_; }

 private:
  static inline std::atomic<int> open_count{0};

  base::Mutex<base::Rank::capture> mutex_;
  bool ended_ = false;
  std::unordered_map<Object*, Ref<Object>> kept_;
  std::vector<std::pair<Object*, Usage*>> usages_;
  std::vector<Ref<Timeline>> streams_;
};

}  // namespace oro
