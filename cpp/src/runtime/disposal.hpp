// What happens after an object's last reference has gone, and the counts behind live_handles().
#pragma once

#include <atomic>
#include <cstdint>

#include "base/interrupt.hpp"
#include "orochi_py/object.hpp"

namespace oro {

struct ObjectAccess {
  /// Only before another thread can see the object.
  static void make_immortal(Object& object) { object.immortal_ = true; }
  /// Only if it has the references now that it had then.
  static void make_mortal(Object& object) { object.immortal_ = false; }
  static std::uint32_t references(const Object& object) { return object.references_; }
  static bool is_shared(const Object& object) { return references(object) > 1; }

  /// For tables that do not own their entries: null if the object is already on its way out.
  template <class T>
  static Ref<T> try_retain(T* candidate) {
    Object& object = *candidate;
    if (object.immortal_) return candidate;
    std::uint32_t count = object.references_.load(std::memory_order_relaxed);
    do {
      if (count == 0) return {};
    } while (!object.references_.compare_exchange_weak(count, count + 1, std::memory_order_acquire));
    Ref<T> reference(candidate);
    object.references_.fetch_sub(1, std::memory_order_relaxed);
    return reference;
  }

  static bool try_delete(Object* object) noexcept {
    if (const base::CallerScope nobody(base::Caller::absent); !object->dispose()) return false;
    delete object;
    return true;
  }
};

/// How many objects wait for a capture, a callback or queued work to end before they can be freed.
extern std::atomic<std::size_t> postponed_count;

/// Takes an object that nothing refers to. Later waits and allocations try to delete it.
void postpone(Object* object);

enum class Sweep : std::uint8_t {
  until_one_is_busy,  ///< Cheap enough for calls that must not wait.
  all,
};

void sweep_postponed(Sweep sweep) noexcept;

inline void retry_postponed(Sweep sweep) noexcept {
  if (postponed_count.load(std::memory_order_relaxed) != 0) sweep_postponed(sweep);
}

enum class HandleKind : std::uint8_t {
  buffer,
  stream,
  event,
  graph,
  pool,
  texture_array,
  texture,
  virtual_memory,
};

void count_handle(HandleKind kind, int change) noexcept;
std::map<std::string, std::int64_t> counted_handles();

/// A member that counts its holder in live_handles().
template <HandleKind Kind>
struct Counted {
  Counted() { count_handle(Kind, +1); }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { count_handle(Kind, -1); }
};

}  // namespace oro
