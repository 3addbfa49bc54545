#include "context/faults.hpp"

#include <cstdio>

#include "context/scope.hpp"
#include "context/wait.hpp"

namespace oro {
namespace {

void finish_launches(ContextImpl& context) {
  auto* log = context.attachments.find<LaunchLog>();
  if (!log || log->was_given_up || log->names().empty()) return;
  const auto all = LaunchLog::now(context);
  const Scope scope(context);
  // A kernel that never ends must not keep the process from exiting, unless there is output to lose.
  std::optional<base::TimeLimit> limit;
  if (!log->may_print) limit.emplace(std::chrono::seconds(2));
  try {
    const base::CallerScope nobody(base::Caller::will_retry);
    drain_context(context);
    // A drain may end with a call that does not flush printf.
    if (!context.is_capturing(nullptr)) wait_for_stream(context, nullptr);
  } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): the context remembers a fault.
  }
  if (const std::string fault = unreported_fault(context); !fault.empty()) {
    std::fprintf(stderr, "orochi_py: at exit: %s\n", fault.c_str());
  }
  LaunchLog::forget(context, all);
}

}  // namespace

void ContextImpl::fail(Status status, const std::string& doing) {
  const backends::Fault fault = driver.fault_of(status.code);
  if (fault == backends::Fault::none) backend.fail(status, doing);
  faulted = true;
  if (base::has_caller()) fault_was_told = true;
  auto* log = attachments.find<LaunchLog>();
  const std::string suspects = log ? log->names() : "";
  // Such a back end tells of a fault once, and goes on.
  if (backend.traits.streams_are_synchronous) LaunchLog::forget(*this, LaunchLog::now(*this));
  const bool is_kernels = fault == backends::Fault::of_a_kernel;
  backend.fail(status,
               text(is_kernels ? "a kernel faulted in " : "the driver has given up ", *this,
                    suspects.empty() ? "" : " (launched since the last good wait: " + suspects + ")"));
}

bool ContextImpl::is_to_be_expected(const DriverError& error) const {
  return (faulted && driver.fault_of(error.code) != backends::Fault::none) ||
         error.code == code::deinitialized;
}

std::string unreported_fault(ContextImpl& entered) {
  const bool may_have_one =
      entered.backend.traits.streams_are_synchronous || (entered.faulted && !entered.fault_was_told);
  if (!may_have_one || !entered.attachments.find<LaunchLog>()) return "";
  try {
    const base::CallerScope listening(base::Caller::present);
    entered.is_done(entered.driver.query_stream(nullptr));
    return "";
  } catch (const DriverError& error) {
    return error.what();
  }
}

void finish_launches_at_exit() noexcept {
  for (BackendImpl* backend : backends_in_use()) {
    if (!backend) continue;
    for (const auto& context : backend->registry.all()) {
      try {
        if (const Lease lease = Lease::try_take(context)) finish_launches(*lease);
      } catch (const std::exception&) {
        continue;  // It is lost, or the wait was cut short.
      }
    }
  }
}

}  // namespace oro
