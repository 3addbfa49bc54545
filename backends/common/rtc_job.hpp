// One run of NVRTC or hiprtc, and the messages by which a worker process is asked for it.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/subprocess.hpp"
#include "common/prelude.hpp"
#include "compiler.hpp"

namespace oro::backends::rtc {

struct Job {
  std::string name;
  std::string text;
  Files headers;
  std::vector<std::string> options;
  std::vector<std::string> kernels;
  std::vector<std::string> probes;
  bool wants_intermediate = false;  ///< PTX or bitcode in place of the image.
  Files objects = {};  ///< If there are any, the job is to link these cubins, with the first library.
};

/// A job, and all that it would have had in the process that asks for it.
struct Order {
  std::vector<std::string> libraries;  ///< To load in this order. The last is the compiler.
  std::vector<std::string> functions;  ///< Its column of OROCHI_RTC_FUNCTIONS.
  std::vector<std::string> variables;
  std::string working_folder;
  Job job;
};

/// Where a worker has its end of the channel. It answers an order with an empty message, and then a result.
inline constexpr int channel_descriptor = 3;

/// A worker that has no order for this long ends, and its memory goes with it.
inline constexpr std::chrono::seconds longest_idle{10};

base::Channel::Message to_message(Order order);
base::Channel::Message to_message(CompileResult result);
Order to_order(base::Channel::Message message);
CompileResult to_result(base::Channel::Message message);

inline CompileResult failure(std::string log) {
  CompileResult result;
  result.log = std::move(log);
  return result;
}

}  // namespace oro::backends::rtc
