#include "runtime/disposal.hpp"

#include <array>
#include <deque>
#include <vector>

#include "base/mutex.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

struct Postponed {
  base::Mutex<base::Rank::postponed> mutex;
  std::deque<Object*> objects;
};

Postponed& postponed() {
  static auto& list = *new Postponed;
  return list;
}

Object* take_oldest() {
  const std::lock_guard lock(postponed().mutex);
  auto& objects = postponed().objects;
  if (objects.empty()) return nullptr;
  Object* oldest = objects.front();
  objects.pop_front();
  postponed_count = objects.size();
  return oldest;
}

void delete_or_postpone(Object* object) {
  if (!ObjectAccess::try_delete(object)) postpone(object);
}

/// A buffer can own an array that owns a buffer, and so on without end. Freeing such a chain by recursion
/// would overflow the stack, so what lies deep in it is left to the outermost call.
void delete_chain(Object* object) {
  struct Nesting {
    int depth;
    std::vector<Object*>* left_over;
  };
  thread_local Nesting of_this_thread{};
  // Through a volatile, or the compiler looks the thread-local up again after each call.
  Nesting* volatile place = &of_this_thread;
  Nesting& nesting = *place;
  constexpr int deepest = 16;
  if (nesting.depth == deepest) return nesting.left_over->push_back(object);
  std::vector<Object*> left_over;
  if (nesting.depth++ == 0) nesting.left_over = &left_over;
  delete_or_postpone(object);
  while (!left_over.empty()) {
    Object* next = left_over.back();
    left_over.pop_back();
    delete_or_postpone(next);
  }
  if (--nesting.depth == 0) nesting.left_over = nullptr;
}

constexpr std::array kind_names{"buffer", "stream",        "event",   "graph",
                                "pool",   "texture_array", "texture", "virtual_memory"};

// Threads count on cache lines of their own, so that allocation scales with them.
struct alignas(64) Counters {
  std::array<std::atomic<std::int64_t>, kind_names.size()> by_kind;
};
std::array<Counters, 64> counters;
std::atomic<unsigned> threads_seen{0};

}  // namespace

std::atomic<std::size_t> postponed_count{0};

void postpone(Object* object) {
  const std::lock_guard lock(postponed().mutex);
  postponed().objects.push_back(object);
  postponed_count = postponed().objects.size();
}

void Object::destroy() noexcept {
  if (host::is_abandoned()) return;
  const Blocking blocking(disposal_wait());
  if (in_host_callback()) return postpone(this);
  delete_chain(this);
}

void sweep_postponed(Sweep sweep) noexcept {
  if (host::is_abandoned() || in_host_callback()) return;
  const Blocking blocking;
  for (std::size_t left = postponed_count; left != 0; --left) {
    Object* object = take_oldest();
    if (!object) return;
    if (ObjectAccess::try_delete(object)) continue;
    // To the back, so that one that stays busy does not hold up the rest.
    postpone(object);
    if (sweep == Sweep::until_one_is_busy) return;
  }
}

void count_handle(HandleKind kind, int change) noexcept {
  thread_local const unsigned shard = threads_seen++ % counters.size();
  counters[shard].by_kind[static_cast<std::size_t>(kind)].fetch_add(change, std::memory_order_relaxed);
}

std::map<std::string, std::int64_t> counted_handles() {
  std::map<std::string, std::int64_t> counts;
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    auto& total = counts[kind_names[kind]];
    for (const auto& shard : counters) total += shard.by_kind[kind].load(std::memory_order_relaxed);
  }
  return counts;
}

}  // namespace oro
