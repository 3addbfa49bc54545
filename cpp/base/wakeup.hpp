// A descriptor through which any thread wakes an event loop.
#pragma once

#include "base/files.hpp"

namespace oro::base {

class Wakeup {
 public:
  Wakeup();  ///< Throws std::system_error.

  /// Readable from `set` until `clear`.
  int descriptor() const { return file_.descriptor(); }
  void set() const noexcept;
  void clear() const noexcept;

 private:
  File file_;
};

}  // namespace oro::base
