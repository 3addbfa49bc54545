// The block scheduler. Threads run in order until they wait, so a block behaves the same on every run.
#include "cpu/block_scheduler.hpp"
#include "base/threads.hpp"
#include "cpu/check/block_check.hpp"
#include "cpu/preemption.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <sstream>

namespace oro::backends::cpu {
namespace {

using abi::Reason;

unsigned lowest(std::uint64_t lanes) { return __builtin_ctzll(lanes); }
std::uint64_t bit(unsigned lane) { return std::uint64_t{1} << lane; }

template <class Action>
void for_each_lane(std::uint64_t lanes, Action action) {
  for (; lanes != 0; lanes &= lanes - 1) action(lowest(lanes));
}

template <class Test>
std::uint64_t lanes_where(std::uint64_t lanes, Test test) {
  std::uint64_t found = 0;
  for_each_lane(lanes, [&](unsigned lane) { found |= test(lane) ? bit(lane) : 0; });
  return found;
}

std::int64_t combine(Reason reason, std::int64_t a, std::int64_t b) {
  // clang-format off
  switch (reason) {
    case Reason::reduce_add: return a + b;
    case Reason::reduce_min: return std::min(a, b);
    case Reason::reduce_max: return std::max(a, b);
    case Reason::reduce_and: return a & b;
    case Reason::reduce_or: return a | b;
    default: return a ^ b;
  }
  // clang-format on
}

const char* operation_name(Reason reason) {
  // clang-format off
  switch (reason) {
    case Reason::block_barrier: return "__syncthreads()";
    case Reason::grid_barrier: return "grid_sync()";
    case Reason::warp_barrier: return "__syncwarp()";
    case Reason::shuffle: return "a shuffle";
    case Reason::vote: return "a vote";
    case Reason::match: return "a match";
    default: return "a warp reduction";
  }
  // clang-format on
}

std::string place(const abi::Site& site) { return site.file + (":" + std::to_string(site.line)); }

long long nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

BlockScheduler::BlockScheduler() : stack_(block_) { block_.nanoseconds = nanoseconds; }

BlockScheduler& BlockScheduler::of_this_thread() {
  static const base::ThreadKey key([](void* own) { delete static_cast<BlockScheduler*>(own); });
  if (void* own = key.get()) return *static_cast<BlockScheduler*>(own);
  std::unique_ptr<BlockScheduler> scheduler(new BlockScheduler);
  key.set(scheduler.get());
  return *scheduler.release();
}

void BlockScheduler::prepare(const Kernel& kernel, const Launch& launch, GridBarrier* grid_barrier) {
  const auto store = [](unsigned* to, Dim3 from) { to[0] = from.x, to[1] = from.y, to[2] = from.z; };
  store(block_.grid_size, launch.grid);
  store(block_.size, launch.block);
  block_.arguments = launch.arguments;
  run_ = kernel.entry->run;
  warp_shift_ = lowest(kernel.warp_size);
  block_.upper_mask = 0;
  block_.mask_is_for_halves = false;
  grid_barrier_ = grid_barrier;
  watcher_ = nullptr;
  thread_count_ = launch.block.x * launch.block.y * launch.block.z;
}

std::unique_ptr<check::BlockCheck> BlockScheduler::watch(check::LaunchCheck& checks) {
  const auto [bottom, top] = stack_.bounds();
  std::function<void()> meanwhile;
  if (Preemption::of_this_thread()) meanwhile = [this] { stack_.answer_host(); };
  auto made = std::make_unique<check::BlockCheck>(checks, block_, check::Range{bottom, top}, meanwhile);
  watcher_ = made.get();
  return made;
}

bool BlockScheduler::run_watched(std::uint64_t block_index) {
  watcher_->begin_block(block_index);
  fault_.clear();
  return watcher_->end_block(!run_threads(block_index));
}

bool BlockScheduler::run_threads(std::uint64_t block_index) {
  const std::uint64_t row = block_index / block_.grid_size[0];
  block_.index[0] = block_index % block_.grid_size[0];
  block_.index[1] = row % block_.grid_size[1];
  block_.index[2] = row / block_.grid_size[1];
  block_.thread = 0;
  if (!stack_.start(run_)) return fail(stack_.crash());
  if (block_.request.reason == Reason::finished) return true;

  // A thread waits, so this block needs its books kept after all.
  if (threads_.size() < thread_count_) threads_.resize(thread_count_);
  for (unsigned first = 0; first < thread_count_; first += warp_size()) {
    warps_[warp_of(first)] = {~Lanes{0} >> (64 - std::min(thread_count_ - first, warp_size())), 0};
  }
  alive_ = thread_count_;
  ready_begin_ = ready_end_ = 0;
  at_barrier_.clear();
  sleeping_.clear();
  mark_exited(0, block_.thread);
  started_ = block_.thread + 1;

  bool ok = accept_request(block_.thread);
  while (ok && alive_ != 0) {
    ok = ready_begin_ != ready_end_ ? resume_next()
         : started_ < thread_count_ ? start_next()
                                    : complete_after_all_have_stopped();
  }
  return ok;
}

bool BlockScheduler::start_next() {
  block_.thread = started_;
  if (!stack_.start(run_)) return fail(stack_.crash());
  const bool finished = block_.request.reason == Reason::finished;
  mark_exited(started_, finished ? thread_count_ : block_.thread);
  started_ = finished ? thread_count_ : block_.thread + 1;
  return finished || accept_request(block_.thread);
}

bool BlockScheduler::resume_next() {
  const unsigned thread = ready_[ready_begin_++ % ready_.size()];
  block_.reply = threads_[thread].reply;
  if (!stack_.resume(threads_[thread].fiber)) return fail(stack_.crash());
  if (block_.request.reason != Reason::finished) return accept_request(thread);
  mark_exited(thread, thread + 1);
  return true;
}

bool BlockScheduler::accept_request(unsigned thread) {
  const abi::Request& request = block_.request;
  if (request.reason == Reason::fault) {
    return fail(place(request.site) + ": " + block_.complaint + " in thread " + std::to_string(thread));
  }
  threads_[thread].request = request;
  threads_[thread].mask = Lanes{block_.upper_mask} << 32 | request.mask;
  threads_[thread].mask_is_for_halves = block_.mask_is_for_halves;
  stack_.save(threads_[thread].fiber);

  if (request.reason == Reason::sleep) {
    sleeping_.push_back(thread);
    if (watcher_) watcher_->note_sleep();
  } else if (request.reason == Reason::block_barrier || request.reason == Reason::grid_barrier) {
    if (request.reason == Reason::grid_barrier && grid_barrier_ == nullptr) {
      return fail(describe_wait(thread) + ", which needs a cooperative launch");
    }
    at_barrier_.push_back(thread);
  } else {
    Warp& warp = warps_[warp_of(thread)];
    const unsigned lane = lane_of(thread);
    warp.gathered |= bit(lane);
    if (request.reason == Reason::active_mask) return true;
    if ((threads_[thread].mask >> lane & 1) == 0)
      return fail(describe_wait(thread) + ", which leaves out its own lane");
    complete_warp_operation(warp_of(thread), lane);
  }
  return true;
}

void BlockScheduler::mark_exited(unsigned first, unsigned end) {
  alive_ -= end - first;
  for (unsigned thread = first; thread < end; ++thread)
    warps_[warp_of(thread)].alive &= ~bit(lane_of(thread));
}

void BlockScheduler::wake(unsigned thread, std::uint64_t reply) {
  threads_[thread].reply = reply;
  ready_[ready_end_++ % ready_.size()] = static_cast<std::uint16_t>(thread);
}

/// Completes the operation that `lane` waits in, if all the lanes that it needs, `among` those given, have
/// arrived or exited.
bool BlockScheduler::complete_warp_operation(unsigned warp, unsigned lane, Lanes among) {
  const unsigned first = warp * warp_size();
  const auto request_of = [&](unsigned other) -> const abi::Request& {
    return threads_[first + other].request;
  };
  const Reason reason = request_of(lane).reason;
  const Lanes mask = threads_[first + lane].mask;
  Lanes group = mask & warps_[warp].alive & among;
  if (reason == Reason::active_mask) {
    const abi::Site site = request_of(lane).site;
    group = lanes_where(warps_[warp].gathered, [&](unsigned other) {
      const abi::Request& request = request_of(other);
      return request.reason == reason && request.site.line == site.line && request.site.file == site.file;
    });
  } else if ((group & ~warps_[warp].gathered) != 0 || group != lanes_where(group, [&](unsigned other) {
                                                        return request_of(other).reason == reason &&
                                                               threads_[first + other].mask == mask;
                                                      })) {
    return false;
  }

  std::uint64_t common = group;
  if (reason == Reason::vote) {
    common = lanes_where(group, [&](unsigned other) { return request_of(other).value != 0; });
  } else if (reason >= Reason::reduce_add) {
    auto total = static_cast<std::int64_t>(request_of(lane).value);
    for_each_lane(group & ~bit(lane), [&](unsigned other) {
      total = combine(reason, total, static_cast<std::int64_t>(request_of(other).value));
    });
    common = total;
  }
  for_each_lane(group, [&](unsigned member) {
    const abi::Request& own = request_of(member);
    std::uint64_t reply = common;
    if (reason == Reason::shuffle) {
      // A lane that takes no part has no value to give. NVIDIA leaves the result undefined.
      reply = (group >> own.source_lane & 1) != 0 ? request_of(own.source_lane).value : 0;
    } else if (reason == Reason::match) {
      reply = lanes_where(group, [&](unsigned other) { return request_of(other).value == own.value; });
    }
    wake(first + member, reply);
  });
  warps_[warp].gathered &= ~group;
  if (watcher_ && reason != Reason::active_mask)
    watcher_->warp_barrier(warp, group, group == warps_[warp].alive);
  return true;
}

/// No thread can run. Only now is it known which lanes are active together, and which have exited in place
/// of arriving.
bool BlockScheduler::complete_after_all_have_stopped() {
  for (unsigned warp = 0; warp * warp_size() < thread_count_; ++warp) {
    // Of several __activemask() calls, only the earliest in the source completes: its lanes may be in a
    // branch, on their way to join those that wait after it.
    std::optional<unsigned> earliest;
    const auto request_of = [&](unsigned lane) -> const abi::Request& {
      return threads_[warp * warp_size() + lane].request;
    };
    bool progressed = false;
    for_each_lane(warps_[warp].gathered, [&](unsigned lane) {
      if ((warps_[warp].gathered >> lane & 1) == 0) return;
      if (request_of(lane).reason != Reason::active_mask) {
        progressed |= complete_warp_operation(warp, lane);
      } else if (!earliest || request_of(lane).site.line < request_of(*earliest).site.line) {
        earliest = lane;
      }
    });
    if (earliest && !progressed) complete_warp_operation(warp, *earliest);
  }
  if (watcher_ && !sleeping_.empty()) watcher_->give_way();
  for (const unsigned thread : sleeping_) wake(thread, 0);
  sleeping_.clear();
  return ready_begin_ != ready_end_ || complete_in_one_half() || complete_barrier();
}

/// A 32-bit mask names both halves of 64 lanes, but as on AMD one half does not wait for the other in vain.
bool BlockScheduler::complete_in_one_half() {
  bool progressed = false;
  for (unsigned warp = 0; warp * warp_size() < thread_count_; ++warp) {
    for_each_lane(warps_[warp].gathered, [&](unsigned lane) {
      if ((warps_[warp].gathered >> lane & 1) != 0 && threads_[warp * warp_size() + lane].mask_is_for_halves)
        progressed |= complete_warp_operation(warp, lane, Lanes{0xffffffff} << (lane & 32));
    });
  }
  return progressed;
}

bool BlockScheduler::complete_barrier() {
  if (at_barrier_.size() != alive_) return fail_as_deadlocked();
  const Reason reason = threads_[at_barrier_[0]].request.reason;
  std::uint64_t count = 0;
  for (const unsigned thread : at_barrier_) {
    if (threads_[thread].request.reason != reason) return fail_as_deadlocked();
    count += threads_[thread].request.value;
  }
  if (reason == Reason::grid_barrier) {
    const auto meet = [this] { return grid_barrier_->arrive_and_wait(); };
    if (!(watcher_ ? watcher_->grid_barrier(meet) : meet())) return fail("");
  } else if (watcher_) {
    watcher_->block_barrier();
  }
  for (const unsigned thread : at_barrier_) wake(thread, count);
  at_barrier_.clear();
  return true;
}

/// Names a thread that is stuck, and one that it waits for in vain.
bool BlockScheduler::fail_as_deadlocked() {
  std::vector<unsigned> waiting;
  for (unsigned thread = 0; thread < thread_count_; ++thread) {
    if ((warps_[warp_of(thread)].alive >> lane_of(thread) & 1) != 0) waiting.push_back(thread);
  }
  const auto in_warp_operation = [&](unsigned thread) {
    return threads_[thread].request.reason >= Reason::warp_barrier;
  };
  const auto found = std::find_if(waiting.begin(), waiting.end(), in_warp_operation);
  const unsigned stuck = found != waiting.end() ? *found : waiting[0];
  const abi::Request& request = threads_[stuck].request;
  const auto absent = std::find_if(waiting.begin(), waiting.end(), [&](unsigned thread) {
    const bool is_needed = !in_warp_operation(stuck) || (warp_of(thread) == warp_of(stuck) &&
                                                         (threads_[stuck].mask >> lane_of(thread) & 1) != 0);
    const Thread& other = threads_[thread];
    return is_needed && (other.request.reason != request.reason || other.mask != threads_[stuck].mask);
  });
  return fail("deadlock: " + describe_wait(stuck) + ", which can never complete because " +
              describe_wait(*absent));
}

std::string BlockScheduler::describe_wait(unsigned thread) const {
  const abi::Request& request = threads_[thread].request;
  std::ostringstream text;
  text << "thread " << thread << " waits in " << operation_name(request.reason) << " at "
       << place(request.site);
  if (request.reason >= Reason::warp_barrier) text << " with mask 0x" << std::hex << threads_[thread].mask;
  return text.str();
}

bool BlockScheduler::fail(std::string why) {
  fault_ = std::move(why);
  return false;
}

std::string BlockScheduler::fault() const {
  if (fault_.empty()) return "";
  std::ostringstream text;
  text << "in block (" << block_.index[0] << ", " << block_.index[1] << ", " << block_.index[2]
       << "): " << fault_;
  return text.str();
}

}  // namespace oro::backends::cpu
