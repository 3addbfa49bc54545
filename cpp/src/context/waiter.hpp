// A thread that blocks in the driver on behalf of one that must stay free to answer Ctrl-C.
#pragma once

#include <memory>

#include "context/context.hpp"

namespace oro {

class Waiter {
 public:
  using Call = Status (Driver::*)();

  /// Starts `call` in a Scope of `context`, whose `waiters` counts it until it has returned.
  Waiter(ContextImpl& context, Call call);
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  /// Does not wait. A thread that is still in the driver ends when it comes out.
  ~Waiter();

  bool is_done() const;
  /// Once it is done. Throws what entering the context threw.
  Status result() const;

 private:
  class Thread;
  std::shared_ptr<Thread> thread_;
};

}  // namespace oro
