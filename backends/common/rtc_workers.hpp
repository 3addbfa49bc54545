// Runs NVRTC or hiprtc in processes of their own. Neither can be stopped once it runs, and both crash on some
// sources and options: a process can be killed, and takes nothing with it.
#pragma once

#include <memory>
#include <vector>

#include "base/mutex.hpp"
#include "common/rtc_job.hpp"

namespace oro::backends::rtc {

/// One process for each compilation that runs at the same time. They are kept for the next.
class Workers {
 public:
  /// Has one load the compiler, without waiting for it. These throw BackendUnavailableError.
  void start_one(const std::string& library);
  /// May throw host::Interrupted, which ends the compilation.
  CompileResult run(const std::string& compiler_name, Order order);

 private:
  struct Worker {
    Worker(const std::string& library, std::pair<base::Channel, base::Channel> ends);

    const std::string library;
    const base::Channel channel;
    base::Subprocess process;
  };

  static std::unique_ptr<Worker> start(const std::string& library);
  std::unique_ptr<Worker> take_idle();
  void keep(std::unique_ptr<Worker> worker);

  base::Mutex<base::Rank::compile_workers> mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace oro::backends::rtc
