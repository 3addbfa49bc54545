// State that an upper layer keeps for each context, so that a context need know nothing of it.
#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace oro {

struct ContextImpl;

/// Lives as long as the context's object, and so must hold no Lease or Ref of it.
class Attachment {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;

  /// Context::synchronize has succeeded. It is called in a Scope, and may throw.
  virtual void synchronized(ContextImpl& /*context*/) {}
  /// Waits for the work that it knows of, without breaking a capture. It is called in a Scope, and may throw.
  virtual void drain(ContextImpl& /*context*/) {}
  /// The context is ending: frees the driver objects. It is called in a Scope, once the context's work has
  /// finished, and not if the context is lost. What it throws becomes a warning.
  virtual void release(ContextImpl& /*context*/) {}
  /// Follows `release`, and is called for a lost context too.
  virtual void forget(ContextImpl& /*context*/) noexcept {}
  /// Another thread's was attached first, so this one is about to be deleted unused.
  virtual void discard() noexcept {}
};

/// At most one of each type. Finding one takes two loads and no lock.
class Attachments {
 public:
  Attachments() = default;
  Attachments(const Attachments&) = delete;
  Attachments& operator=(const Attachments&) = delete;
  ~Attachments() {
    for (auto& slot : slots_) delete slot.load();
  }

  template <class T>
  T* find() const {
    return static_cast<T*>(slots_[slot_of<T>].load(std::memory_order_acquire));
  }

  /// Makes a `T(context)` at first use. Of threads that meet here all but one throw theirs away, so the
  /// constructor must make no driver object.
  template <class T>
  T& get(ContextImpl& context) {
    T* found = find<T>();
    return found ? *found : static_cast<T&>(insert(slot_of<T>, std::make_unique<T>(context)));
  }

  bool is_empty() const;
  template <class Action>
  void for_each(Action action) const {
    for (const auto& slot : slots_) {
      if (Attachment* attachment = slot.load(std::memory_order_acquire)) action(*attachment);
    }
  }

 private:
  static constexpr std::size_t most_types = 16;
  static std::size_t next_slot() noexcept;
  Attachment& insert(std::size_t slot, std::unique_ptr<Attachment> made);

  template <class T>
  static inline const std::size_t slot_of = next_slot();

  std::array<std::atomic<Attachment*>, most_types> slots_{};
};

}  // namespace oro
