// The calling thread makes every driver call, on the operation's own stream, and so keeps the bus busy.
// The workers only move bytes between the caller's memory and a ring of pinned slots.
#include "copy/staging.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/cores.hpp"
#include "base/mutex.hpp"
#include "base/pages.hpp"
#include "base/strings.hpp"
#include "base/thread_pool.hpp"
#include "base/threads.hpp"
#include "base/undo.hpp"
#include "context/wait.hpp"
#include "copy/streaming_copy.hpp"
#include "orochi_py/memory.hpp"

namespace oro {
namespace {

constexpr std::size_t slot_count = 8;
constexpr std::size_t slot_size = 4 << 20;
constexpr std::size_t smallest_slot = 512 << 10;
constexpr std::size_t piece_size = 128 << 10;
constexpr std::size_t smallest_transfer = 2 << 20;
/// With fewer helpers the driver's own staging is faster.
constexpr unsigned fewest_helpers = 3;

unsigned choose_copy_threads() {
  constexpr int useful = 12;  // More only contend for memory bandwidth.
  const std::string setting = backends::environment("OROCHI_COPY_THREADS");
  if (setting.empty()) return std::min(base::core_count() - 1, useful);
  char* end = nullptr;
  const long count = std::strtol(setting.c_str(), &end, 10);
  constexpr long most = 64;
  if (*end != '\0' || count < 0 || count > most) {
    throw std::invalid_argument(
        text("OROCHI_COPY_THREADS is '", setting, "', not a number from 0 to ", most));
  }
  return static_cast<unsigned>(count);
}

/// How many workers one transfer may use.
unsigned copy_threads() {
  static const unsigned chosen = choose_copy_threads();
  return chosen;
}

/// One for each device, whichever of its contexts last needed it, so that the pinned memory is bounded.
class Staging {
 public:
  static Staging& of(const DeviceImpl& device) {
    static auto& made = *new std::array<std::once_flag, backends::catalog.size()>;
    static auto& by_backend = *new std::array<std::deque<Staging>, backends::catalog.size()>;
    auto& by_ordinal = by_backend[device.backend.index];
    std::call_once(made[device.backend.index], [&] { by_ordinal.resize(device.backend.devices.size()); });
    return by_ordinal[static_cast<std::size_t>(device.ordinal)];
  }

  /// False if the pinned memory cannot be had. `previous` keeps the context that had the slots before.
  bool move_to(ContextImpl& context, Lease& previous) {
    if (owner && owner->is(context)) return true;
    if (owner) previous = owner->lock();
    if (previous && !previous->ask_if_lost()) {
      const Scope scope(*previous);
      release(*previous);
    }
    forget();
    Undo partly_made([&] { release(context); });
    const Status status = context.driver.allocate_pinned(slot_count * slot_size, {}, slots);
    if (status.code == code::out_of_memory) return false;
    context.check(status);
    for (Handle& event : events) context.check(context.driver.create_event({}, event));
    partly_made.cancel();
    owner.emplace(context, WeakContext::by_the_context_itself);
    bytes = slot_count * slot_size;
    return true;
  }

  void release(ContextImpl& context) noexcept {
    for (Handle event : events) {
      if (event) static_cast<void>(context.driver.destroy_event(event));
    }
    if (slots) static_cast<void>(context.driver.free_pinned(slots));
    forget();
  }

  void forget() noexcept {
    owner.reset();
    events = {};
    slots = 0;
    bytes = 0;
  }

  base::Mutex<base::Rank::staging> mutex;
  std::optional<WeakContext> owner;
  Address slots = 0;
  std::array<Handle, slot_count> events{};
  std::atomic<std::size_t> bytes{0};
};

/// Of a context that has had the slots, and frees them as it ends if it has them still.
struct StagingTenant final : Attachment {
  explicit StagingTenant(ContextImpl& context) : staging(Staging::of(context.device)) {}

  void release(ContextImpl& entered) override {
    const std::lock_guard lock(staging.mutex);
    if (staging.owner && staging.owner->is(entered)) staging.release(entered);
  }
  void forget(ContextImpl& context) noexcept override {
    const std::lock_guard lock(staging.mutex);
    if (staging.owner && staging.owner->is(context)) staging.forget();
  }

  Staging& staging;
};

/// One transfer, cut into chunks that each pass through a slot, and chunks into pieces for the workers.
class Pipeline {
 public:
  Pipeline(const Queue& queue, const Staging& staging, const Transfer& transfer)
      : queue_(queue),
        context_(*queue.context),
        staging_(staging),
        transfer_(transfer),
        up_(transfer.direction == Direction::up),
        is_new_memory_(!up_ && !base::is_resident(transfer.host + transfer.size / 2)),
        // Small transfers take small chunks, or the bus would idle while the first one fills.
        chunk_size_(std::clamp(transfer.size / 16 / piece_size * piece_size, smallest_slot, slot_size)),
        chunks_((transfer.size + chunk_size_ - 1) / chunk_size_) {}

  /// The workers' part.
  void move_pieces() {
    for (;;) {
      if (is_new_memory_ && try_fault_in()) continue;
      const std::size_t offset = next_piece_.fetch_add(piece_size, std::memory_order_relaxed);
      if (offset >= transfer_.size) return;
      const std::size_t chunk = offset / chunk_size_;
      for (base::Backoff backoff; chunk >= open_chunks_.load(std::memory_order_acquire); backoff.pause()) {
        if (abandoned_) return;
      }
      const std::size_t size = std::min(piece_size, transfer_.size - offset);
      void* in_slot = as_pointer(slot(chunk) + offset % chunk_size_);
      void* in_host = as_pointer(transfer_.host + offset);
      copy_past_cache(up_ ? in_slot : in_host, up_ ? in_host : in_slot, size);
      moved_[chunk % slot_count].bytes.fetch_add(size, std::memory_order_release);
    }
  }

  /// The caller's part. Going up, a chunk is filled by the workers and then sent; going down, it is fetched
  /// and then emptied by the workers. Either way the workers may touch a chunk once the bus has let it go.
  void drive() {
    std::size_t queued = 0, landed = 0;
    for (base::Backoff backoff; landed < chunks_;) {
      open_chunks_.store(up_ ? landed + slot_count : landed, std::memory_order_release);
      const bool slot_is_ready =
          queued < chunks_ &&
          (up_ ? take_if_moved(queued) : queued < slot_count || take_if_moved(queued - slot_count));
      if (slot_is_ready) {
        enqueue(queued++);
      } else if (landed < queued && has_landed(landed)) {
        ++landed;
      } else {
        backoff.pause();
        continue;
      }
      backoff = {};
    }
    open_chunks_.store(chunks_, std::memory_order_release);
  }

  void abandon() { abandoned_ = true; }

 private:
  /// A new array has no pages yet. Threads that met at one would each clear a huge page, and all but one
  /// throw theirs away. So each page is given to one thread, well ahead of the copying.
  bool try_fault_in() {
    constexpr std::size_t huge_page = base::huge_page_size, lead = 48 << 20;
    const Address first = (transfer_.host + huge_page - 1) / huge_page * huge_page;
    std::size_t offset = next_page_.load(std::memory_order_relaxed);
    if (first + offset + huge_page > transfer_.host + transfer_.size) return false;
    if (offset > next_piece_.load(std::memory_order_relaxed) + lead) return false;
    if (next_page_.compare_exchange_strong(offset, offset + huge_page, std::memory_order_relaxed)) {
      base::populate_pages(first + offset, huge_page);
    }
    return true;
  }

  Address slot(std::size_t chunk) const { return staging_.slots + chunk % slot_count * chunk_size_; }
  std::size_t size_of(std::size_t chunk) const {
    return std::min(chunk_size_, transfer_.size - chunk * chunk_size_);
  }

  bool take_if_moved(std::size_t chunk) {
    auto& bytes = moved_[chunk % slot_count].bytes;
    if (bytes.load(std::memory_order_acquire) != size_of(chunk)) return false;
    bytes.store(0, std::memory_order_relaxed);
    return true;
  }

  void enqueue(std::size_t chunk) {
    Driver& driver = context_.driver;
    const Address device = transfer_.device + chunk * chunk_size_;
    context_.check(
        driver.copy(up_ ? device : slot(chunk), up_ ? slot(chunk) : device, size_of(chunk), queue_.stream));
    context_.check(driver.record_event(staging_.events[chunk % slot_count], queue_.stream));
  }

  bool has_landed(std::size_t chunk) {
    return context_.is_done(context_.driver.query_event(staging_.events[chunk % slot_count]));
  }

  struct alignas(64) Progress {
    std::atomic<std::size_t> bytes{0};
  };

  std::array<Progress, slot_count> moved_;
  alignas(64) std::atomic<std::size_t> next_piece_{0};
  alignas(64) std::atomic<std::size_t> open_chunks_{0};  ///< The workers may touch the chunks below this.
  alignas(64) std::atomic<std::size_t> next_page_{0};
  std::atomic<bool> abandoned_{false};
  const Queue& queue_;
  ContextImpl& context_;
  const Staging& staging_;
  const Transfer transfer_;
  const bool up_;
  const bool is_new_memory_;
  const std::size_t chunk_size_;
  const std::size_t chunks_;
};

}  // namespace

bool is_worth_staging(const ContextImpl& context, std::size_t size) {
  return size >= smallest_transfer && !context.backend.traits.runs_on_host &&
         copy_threads() >= fewest_helpers;
}

bool try_staged(const Queue& queue, const Transfer& transfer) {
  ContextImpl& context = *queue.context;
  if (context.describe(transfer.host).kind != MemoryKind::unregistered) return false;
  // The workers would only spin, and keep other threads from the slots, behind earlier work.
  wait_for_stream(context, queue.stream);

  Staging& staging = context.attached<StagingTenant>().staging;
  Lease previous_owner;  // Outlives the lock, which its teardown would take.
  const std::lock_guard lock(staging.mutex);
  if (!staging.move_to(context, previous_owner)) return false;
  Pipeline pipeline(queue, staging, transfer);
  // Transfers to other devices may run at the same time, as far as there are cores for them.
  const base::Workers workers([&] { pipeline.move_pieces(); },
                              std::min<std::size_t>(transfer.size / smallest_slot, copy_threads()),
                              std::max<std::size_t>(copy_threads(), base::core_count() - 1));
  if (workers.count() == 0) return false;
  Undo failed([&] {
    pipeline.abandon();
    static_cast<void>(context.driver.synchronize_stream(queue.stream));
  });
  pipeline.drive();
  failed.cancel();
  return true;
}

std::size_t staging_bytes(const Device& device) { return Staging::of(impl(device)).bytes; }

}  // namespace oro
