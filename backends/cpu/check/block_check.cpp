#include "cpu/check/block_check.hpp"

#include <new>
#include <utility>

namespace oro::backends::cpu::check {
namespace {

bool writes(Touch touch) {
  return touch != Touch::read && touch != Touch::volatile_read && touch != Touch::atomic_read;
}
/// An exchange is often only a store.
bool needs_value(Touch touch) { return !writes(touch) || touch >= Touch::atomic_update; }

streams::Use use_of(Touch touch) {
  return touch >= Touch::atomic_read ? streams::Use::atomic
         : writes(touch)             ? streams::Use::write
                                     : streams::Use::read;
}

/// Padding is copied along with a struct. It never lies at a multiple of the struct's alignment, and the
/// element before has it too.
template <class IsWritten>
bool may_lack_only_padding(Address address, std::size_t size, Range array, const ArrayArgument* argument,
                           IsWritten is_written) {
  if (argument && argument->holds_numbers) return false;
  const std::size_t most_alignment = std::size_t{1} << __builtin_ctzll(address | size);
  const bool is_element = argument && argument->element_bytes == size;
  const std::size_t step =
      std::max<std::size_t>(is_element ? argument->element_alignment : most_alignment, 4);
  for (std::size_t offset = 0; offset < size; offset += step) {
    if (!is_written(address + offset, 1)) return false;
  }
  return !array.holds(address - size, size) || !is_written(address - size, size);
}

}  // namespace

BlockCheck::BlockCheck(LaunchCheck& launch, ::orochi::cpu::Block& block, Range stack,
                       std::function<void()> meanwhile)
    : Watch{stack.begin, stack.end - stack.begin, on_touch, on_notice},
      launch_(launch),
      block_(block),
      regions_(launch.addresses_),
      races_(launch.races_, block.size[0] * block.size[1] * block.size[2], launch.warp_size_,
             [this](Address address) { return describe(address); }),
      quiet_(launch.image_.shared_at.size() * shared_alignment),
      meanwhile_(std::move(meanwhile)) {
  const CheckedImage& image = launch.image_;
  storage_ = reinterpret_cast<Address>(image.attach(nullptr)) - image.watch_offset;
  storage_size_ = image.shared_at.size() * shared_alignment;
  shared_at_ = image.shared_at.data();
  for (const auto& variable : image.shared) {
    const Address begin = storage_ + variable.offset;
    shared_.push_back(
        {{begin, begin + (variable.size != 0 ? variable.size : launch.launch_.shared_bytes)}, {}});
  }
  image.attach(this);
}

BlockCheck::~BlockCheck() { launch_.image_.attach(nullptr); }

void BlockCheck::settle() {
  may_be_writing_ = false;
  races_.settle();
  if (races_.found) report_race();
}

void BlockCheck::block_barrier() {
  if (checks_races_) races_.order.block_barrier();
  quiet_.after_block_barrier();
}

void BlockCheck::warp_barrier(unsigned warp, std::uint64_t lanes, bool is_whole) {
  // Later, an early read would seem to come after what these lanes tell one another.
  if (!is_whole && !early_reads_.empty()) take_turn();
  if (checks_races_) races_.order.warp_barrier(warp, lanes, is_whole);
  quiet_.after_warp_barrier();
}

/// This is on the kernel's stack, which no exception may leave, and which is given up to stop the block.
template <class Action>
inline void BlockCheck::guarded(Action action) {
  const char* complaint = "";
  try {
    action();
  } catch (const std::bad_alloc&) {
    complaint = "the checks ran out of memory";
    must_stop_ = true;
  }
  if (!must_stop_) return;
  block_.request = {::orochi::cpu::Reason::fault, 0, 0, 0, {"<checks>", 0}};
  block_.complaint = complaint;
  block_.thread = races_.order.thread();
  block_.switch_stacks(&block_.kernel_stack, block_.scheduler_stack);
}

/// A value that a block has read too early may keep it in a loop, and then its turn finds the race.
inline void BlockCheck::count_call() {
  constexpr unsigned calls_between_looks = 1 << 22;
  if (++calls_ % calls_between_looks == 0) look_for_turn();
}

void BlockCheck::look_for_turn() {
  guarded([&] {
    if (launch_.turns_.is_due(ticket_)) take_turn();
    must_stop_ |= launch_.turns_.is_abandoned();
  });
}

inline void BlockCheck::check_races(const Operation& operation, const void* array) {
  if (!checks_races_) return;
  // A copy of a struct announces its write and then its read, and only after both is the write made.
  if (writes(operation.touch)) races_.settle();
  races_.touch(operation.address, operation.size, operation.touch, operation.site, array);
  if (races_.found) report_race();
}

template <class IsWritten>
void BlockCheck::judge_unwritten(const Operation& operation, Range array, const ArrayArgument* argument,
                                 IsWritten is_written) {
  const auto [address, size, touch, site] = operation;
  if (may_lack_only_padding(address, size, array, argument, is_written)) return;
  if (!take_turn()) return;
  if (!launch_.tentative_)
    launch_.tentative_ =
        finding(Kind::init, "a read of memory that nothing has written", site, describe(operation));
  // It may be polling for a value that never comes.
  constexpr std::uint64_t most_unwritten_reads = 1 << 22;
  if (!checks_races_ || ++launch_.unwritten_reads_ > most_unwritten_reads) stop_for(*launch_.tentative_);
}

inline void BlockCheck::touch_shared(const Operation& operation) {
  const auto [address, size, touch, site] = operation;
  const std::uint16_t index = shared_at_[(address - storage_) / shared_alignment];
  if (index == CheckedImage::gap || !shared_[index].range.holds(address, size)) return refuse(operation);
  SharedArray& array = shared_[index];
  bool is_whole = true;
  if (checks_init_) {
    if (!std::exchange(array.is_used, true))
      array.written.assign(words_for(array.range.end - array.range.begin), 0);
    const auto is_written = [&](Address at, std::size_t count) {
      return has_all(array.written.data(), at - array.range.begin, count);
    };
    is_whole = !needs_value(touch) || is_written(address, size);
    if (!is_whole) judge_unwritten(operation, array.range, nullptr, is_written);
    if (writes(touch)) set_bits(array.written.data(), address - array.range.begin, size);
  }
  check_races(operation, nullptr);
  if (!checks_races_) return;
  if (touch != Touch::read) {
    quiet_.set(address - storage_, size, Quiet::no);
  } else if (is_whole && (address | size) % QuietReads::word == 0) {
    quiet_.set(address - storage_, size, races_.quiet());
  }
}

void BlockCheck::touch_global(const Operation& operation) {
  const auto [address, size, touch, site] = operation;
  if (address - reinterpret_cast<Address>(&block_) < sizeof block_) return;
  const Region* region = regions_.find(address, size, site);
  if (region != nullptr && !region->is_watched) return;
  if (!has_turn_) {
    if (put_off(operation, region) || !take_turn()) return;
    // The blocks before it may have freed the memory, or allocated it.
    region = regions_.find(address, size, site);
  }
  if (region == nullptr) return refuse(operation);

  constexpr unsigned reads_in_a_turn = 4096;
  if (launch_.launch_.cooperative && !may_be_writing_ && ++reads_this_turn_ % reads_in_a_turn == 0) {
    give_way();
    if (must_stop_) return;
  }
  TrackedMemory* memory = checks_init_ ? region->tracked.get() : nullptr;
  if (memory && needs_value(touch) && !memory->is_written(address, size)) {
    judge_unwritten(operation, *region, region->argument,
                    [&](Address at, std::size_t count) { return memory->is_written(at, count); });
  }
  check_races(operation, region);
  if (memory && writes(touch) && !must_stop_) memory->mark_written(address, size);
  if (launch_.footprint_) check_streams(operation);
}

inline bool BlockCheck::put_off(const Operation& operation, const Region* region) {
  const auto [address, size, touch, site] = operation;
  if (touch != Touch::read || region == nullptr) return false;
  // A kernel's own allocation may be freed before the turn comes.
  const TrackedMemory* memory = region->tracked.get();
  if (memory && (memory->is_of_kernel || !memory->is_written(address, size))) return false;
  if (!checks_races_ && !launch_.footprint_) return true;
  races_.note_read(address, site);
  return early_reads_.add({address, size, site, races_.order.now(), races_.order.thread()});
}

void BlockCheck::check_streams(const Operation& operation) {
  const auto [address, size, touch, site] = operation;
  const auto* conflict = launch_.footprint_.add(address, size, use_of(touch));
  if (conflict && (!launch_.tentative_ || launch_.tentative_->kind != Kind::streams)) {
    launch_.tentative_ =
        finding(Kind::streams, "two streams use the same memory", site,
                describe(operation) + ", " + launch_.footprint_.describe_conflict(*conflict));
  }
}

void BlockCheck::check(Address address, std::size_t size, Touch touch, const void* code) {
  guarded([&] {
    const Operation operation{address, size, touch, site_of(code)};
    address - storage_ < storage_size_ ? touch_shared(operation) : touch_global(operation);
    may_be_writing_ = touch == Touch::write;
  });
}

void BlockCheck::on_touch(Watch* watch, Address address, std::size_t size, Touch touch, const void* code) {
  auto& self = static_cast<BlockCheck&>(*watch);
  self.count_call();
  if (const std::size_t offset = address - self.storage_; offset < self.storage_size_) {
    if (touch == Touch::read && self.quiet_.covers(offset, size))
      return self.races_.note_read(address, self.site_of(code));
    if (self.shared_at_[offset / shared_alignment] == CheckedImage::unwatched) return;
  }
  self.check(address, size, touch, code);
}

Address BlockCheck::on_notice(Watch* watch, Notice notice, Address first, Address second, const void* code) {
  auto& self = static_cast<BlockCheck&>(*watch);
  self.count_call();
  Address answer = 0;
  self.guarded([&] { answer = self.take_notice(notice, first, second, self.site_of(code)); });
  return answer;
}

Address BlockCheck::take_notice(Notice notice, Address first, Address second, Site site) {
  switch (notice) {
    case Notice::thread:
      must_stop_ |= launch_.turns_.is_abandoned();
      settle();
      races_.note_pause();
      races_.order.switch_to(static_cast<unsigned>(first));
      quiet_.switch_to_warp(races_.order.warp_of(races_.order.thread()));
      break;
    case Notice::block_fence:
    case Notice::device_fence:
      if (checks_races_ && take_turn()) races_.order.fence(notice == Notice::device_fence);
      break;
    case Notice::sum:
      races_.forget_reads();
      break;
    case Notice::futile:
      if (checks_races_) races_.note_futile();
      break;
    case Notice::misaligned:
      if (!checks_memory_ || first - stack < stack_size) break;
      stop_for(finding(Kind::memory, "a misaligned access", site,
                       "needs an address that is a multiple of " + std::to_string(second) + ", and has " +
                           describe(first)));
      break;
    case Notice::allocate:
      if (!take_turn()) break;
      return reinterpret_cast<Address>(allocate_tracked(std::max<std::size_t>(first, 1), false, true));
    case Notice::free:
      settle();
      if (take_turn()) free_from_kernel(first, site);
      break;
  }
  return 0;
}

void BlockCheck::free_from_kernel(Address address, Site site) {
  const auto memory = find_tracked(address);
  if (memory && memory->is_of_kernel && memory->base == address && !memory->is_freed)
    return free_tracked(address, memory->size);
  if (checks_memory_)
    stop_for(finding(Kind::memory, "a free of what malloc did not give", site, "frees " + describe(address)));
}

void BlockCheck::refuse(const Operation& operation) {
  if (!checks_memory_) return;
  const auto memory = find_tracked(operation.address);
  const bool is_freed = memory && memory->is_freed && memory->holds(operation.address);
  stop_for(finding(Kind::memory, is_freed ? "a use of freed memory" : "an access out of bounds",
                   operation.site, describe(operation)));
}

void BlockCheck::report_race() {
  if (const auto race = std::exchange(races_.found, std::nullopt))
    stop_for(launch_.describe(*race, describe(race->address)));
}

void BlockCheck::stop_for(Finding finding) {
  if (take_turn()) launch_.decisive_ = std::move(finding);
  must_stop_ = true;
}

Finding BlockCheck::finding(Kind kind, const char* headline, Site site, std::string does) const {
  return {kind,
          headline + std::string(":"),
          {launch_.actor(races_.order.block(), races_.order.thread(), site, std::move(does))}};
}

std::string BlockCheck::describe(const Operation& operation) const {
  const char* verb = operation.touch >= Touch::atomic_exchange ? "updates "
                     : writes(operation.touch)                 ? "writes "
                                                               : "reads ";
  return verb + std::to_string(operation.size) + (operation.size == 1 ? " byte at " : " bytes at ") +
         describe(operation.address);
}

std::string BlockCheck::describe(Address address) const {
  if (shared_.empty() || distance(address, {storage_, storage_ + storage_size_}) > variable_gap / 2)
    return launch_.addresses_.describe(address);
  std::size_t nearest = 0;
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    if (distance(address, shared_[i].range) < distance(address, shared_[nearest].range)) nearest = i;
  }
  const auto& variable = launch_.image_.shared[nearest];
  const Range range = shared_[nearest].range;
  return describe_place(
      address, variable.size == 0 ? "the dynamic shared memory" : "the shared array '" + variable.name + "'",
      range, range.begin);
}

}  // namespace oro::backends::cpu::check
