// Memory and references that last for one call.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

namespace oro::python {

/// On the stack until that is full. Nothing is set up that a call does not use.
class Arena {
 public:
  Arena() {}  // NOLINT(*-equals-default): the point is to leave the bytes alone.
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (Cleanup* next = cleanups_; next;) {
      const Cleanup cleanup = *next;
      next = cleanup.next;
      cleanup.run(cleanup.subject);
    }
  }

  /// Not initialized.
  template <class T>
  T* take(std::size_t count = 1) {
    static_assert(alignof(T) <= grain);
    const std::size_t size = (count * sizeof(T) + grain - 1) / grain * grain;
    if (size > static_cast<std::size_t>(end_ - next_)) grow(size);
    next_ += size;
    return reinterpret_cast<T*>(next_ - size);
  }

  /// The last one given runs first.
  void at_end(void (*run)(void*), void* subject) {
    cleanups_ = new (take<Cleanup>()) Cleanup{run, subject, cleanups_};
  }

  template <class T>
  T& keep(T value) {
    auto* cleanup = take<Cleanup>();
    T* kept = new (take<T>()) T(std::move(value));
    cleanups_ = new (cleanup) Cleanup{[](void* subject) { static_cast<T*>(subject)->~T(); }, kept, cleanups_};
    return *kept;
  }

 private:
  struct Cleanup {
    void (*run)(void*);
    void* subject;
    Cleanup* next;
  };
  static constexpr std::size_t grain = alignof(void*), chunk = 3072;

  [[gnu::cold, gnu::noinline]] void grow(std::size_t wanted) {
    const std::size_t size = sizeof(Cleanup) + wanted + chunk;
    next_ = static_cast<char*>(::operator new(size));
    end_ = next_ + size;
    at_end([](void* bytes) { ::operator delete(bytes); }, next_);
  }

  char* next_ = reinterpret_cast<char*>(&first_);
  char* end_ = next_ + chunk;
  Cleanup* cleanups_ = nullptr;
  alignas(grain) std::array<char, chunk> first_;
};

}  // namespace oro::python
