#include "common/rtc_workers.hpp"

#include <filesystem>
#include <system_error>

#include "base/environment.hpp"
#include "base/shared_library.hpp"
#include "orochi_py/errors.hpp"

namespace oro::backends::rtc {
namespace {

// Through the loader, so it also starts where an installer has dropped the file's permission to run.
base::Subprocess spawn(const std::string& library, const base::Channel& its_end) {
  const auto program = std::filesystem::path(base::own_file()).replace_filename("orochi-compiler");
  if (!std::filesystem::exists(program)) {
    throw BackendUnavailableError(program.string() + " is missing: it must lie beside liborochi_py.so");
  }
  std::vector<std::string> command = base::loader_command();
  command.insert(command.end(), {program, library});
  return {command, base::all_variables(), {{&its_end.file(), channel_descriptor}}};
}

}  // namespace

Workers::Worker::Worker(const std::string& library, std::pair<base::Channel, base::Channel> ends)
    : library(library), channel(std::move(ends.first)), process(spawn(library, ends.second)) {}

std::unique_ptr<Workers::Worker> Workers::start(const std::string& library) {
  try {
    return std::make_unique<Worker>(library, base::Channel::make_pair());
  } catch (const std::system_error& error) {
    throw BackendUnavailableError("a process for " + library + " cannot be started: " + error.what());
  }
}

std::unique_ptr<Workers::Worker> Workers::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  // The one that has waited longest, so that those that have ended are all reaped in time.
  auto worker = std::move(idle_.front());
  idle_.erase(idle_.begin());
  return worker;
}

void Workers::keep(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
}

void Workers::start_one(const std::string& library) { keep(start(library)); }

CompileResult Workers::run(const std::string& compiler_name, Order order) {
  std::error_code error;
  order.working_folder = std::filesystem::current_path(error);
  order.variables = base::all_variables();
  const std::string library = order.libraries.back();
  const base::Channel::Message message = to_message(std::move(order));
  const auto takes_it = [&](const Worker& worker) {
    return worker.library == library && worker.channel.send(message) && worker.channel.receive();
  };

  std::unique_ptr<Worker> worker = take_idle();
  while (worker && !takes_it(*worker)) worker = take_idle();
  if (!worker) {
    worker = start(library);
    if (!takes_it(*worker)) {
      throw BackendUnavailableError("the process for " + library + " " + worker->process.wait().text() +
                                    " before it could compile");
    }
  }
  if (auto answer = worker->channel.receive()) {
    keep(std::move(worker));
    return to_result(std::move(*answer));
  }
  CompileResult result = failure(
      "error: " + compiler_name + " crashed: its process " + worker->process.wait().text() +
      ". The source may nest too deeply or need too much memory, or has met a fault in the compiler.");
  result.crashed = true;
  return result;
}

}  // namespace oro::backends::rtc
