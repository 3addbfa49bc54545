// Keeps two threads from doing the same slow job, with no mutex held while it runs.
#pragma once

#include <map>
#include <string>

#include "base/mutex.hpp"

namespace oro {

class Turns {
 public:
  class Turn {
   public:
    /// Waits until no other thread has the turn for `job`. May throw host::Interrupted.
    Turn(Turns& turns, std::string job);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Turns& turns_;
    const std::string job_;
    bool is_nested_ = false;  ///< In a signal handler that interrupted this thread's own turn.
  };

 private:
  base::Mutex<base::Rank::program_turns> mutex_;
  base::Condition ended_;
  std::map<std::string, const void*> threads_;
};

}  // namespace oro
