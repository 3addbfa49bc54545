// What a stream capture has used, which its graph must keep alive and order at each launch.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/mutex.hpp"
#include "orochi_py/object.hpp"

namespace oro {

struct Queue;
class Timeline;
class Usage;

class Capture final : public Object {
 public:
  Capture();
  ~Capture() override;

  /// `usage` is part of `object`; null if the object's order does not matter.
  void keep(Object& object, Usage* usage = nullptr);
  /// Keeps `object`, and has each launch of the graph call `hook` before it queues anything, with the queue's
  /// context current. The hook may throw. Asking again for the same pair changes nothing.
  using Hook = void (*)(Object& object, const Queue& queue);
  void before_launch(Object& object, Hook hook);
  /// For the error of a fault in the graph. `name` is the own string of a kernel whose module it keeps.
  void add_kernel(const std::string& name);
  /// The stream on which it began, or one that has joined by waiting for a captured event.
  void add_stream(Timeline& timeline);
  /// Waits until no thread is queueing work on its streams, calls `end_in_driver` and lets the streams go,
  /// even if that throws. After this, `usages`, `hooks` and `title` no longer change.
  void end(const std::function<void()>& end_in_driver);
  static bool any_is_open() { return open_count.load(std::memory_order_relaxed) != 0; }

  const std::vector<std::pair<Object*, Usage*>>& usages() const { return usages_; }
  const std::vector<std::pair<Object*, Hook>>& hooks() const { return hooks_; }
  const std::string& title() const { return title_; }

 private:
  std::vector<Ref<Timeline>> streams();
  void let_streams_go();

  // Launches mostly repeat the same objects, which are then recognized without the mutex.
  using Note = std::pair<const void*, const void*>;
  std::atomic<const Note*>& slot_for(Note note);
  bool has_noted(Note note);
  void remember(Note note);

  static inline std::atomic<int> open_count{0};

  base::Mutex<base::Rank::capture> mutex_;
  bool ended_ = false;
  struct Kept {
    Ref<Object> object;
    bool is_ordered = false;
  };
  std::unordered_map<Object*, Kept> kept_;
  std::vector<std::pair<Object*, Usage*>> usages_;
  std::vector<std::pair<Object*, Hook>> hooks_;
  std::set<std::string> kernels_;
  std::string title_ = "a graph";
  std::vector<Ref<Timeline>> streams_;
  std::set<Note> notes_;
  std::array<std::atomic<const Note*>, 64> recent_notes_{};
};

}  // namespace oro
