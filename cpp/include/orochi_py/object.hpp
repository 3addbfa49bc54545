// Shared ownership. Whatever holds a driver object is an Object, and is held through a Ref.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "orochi_py/process.hpp"

namespace oro {

/// Keeps someone else's memory or stream alive for as long as we use it.
using Owner = std::shared_ptr<void>;

/// The count lives in the object so that primary contexts, which last for the process, can opt out of
/// it: threads that share one then share no counter.
class OROCHI_API Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  void retain() noexcept {
    if (!immortal_) references_.fetch_add(1, std::memory_order_relaxed);
  }
  void release() noexcept {
    if (!immortal_ && references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
  }

  /// Refuses new work from now on. The driver object goes when nothing uses it any more.
  virtual void close() { closed_.store(true, std::memory_order_release); }
  bool closed() const noexcept { return closed_.load(std::memory_order_acquire); }

  /// Belongs to the Python module, which keeps this object's one wrapper here.
  void* wrapper = nullptr;

 protected:
  Object() = default;
  virtual ~Object() = default;

  /// Frees the driver object after the last reference has gone. False asks to be called again later.
  virtual bool dispose() noexcept { return true; }
  virtual host::Wait disposal_wait() const noexcept { return host::Wait::for_the_device; }

  std::atomic<bool> closed_{false};

 private:
  friend struct ObjectAccess;
  void destroy() noexcept;

  bool immortal_ = false;
  std::atomic<std::uint32_t> references_{0};
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) noexcept : object_(object) {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) noexcept : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.detach()) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  Ref(Ref<U> other) noexcept : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  T* get() const noexcept { return object_; }
  operator T*() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }

  /// Gives up the reference without releasing it.
  T* detach() noexcept { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

}  // namespace oro
