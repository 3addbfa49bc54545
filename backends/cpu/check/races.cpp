#include "cpu/check/races.hpp"

#include <algorithm>
#include <cstring>

namespace oro::backends::cpu::check {
namespace {

bool is_atomic_write(Use use) { return use >= Use::atomic_write; }
bool is_same_sort(Use a, Use b) { return a == b || (is_atomic_write(a) && is_atomic_write(b)); }

std::uint32_t bytes_at(Address address, unsigned size) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, reinterpret_cast<const void*>(address), size);
  return bytes;
}

}  // namespace

void BlockRaces::begin(BlockNumber number, BlockNumber first_concurrent) {
  order.begin(number, first_concurrent);
  shared_history_.clear();
  reads_ = {};
  volatile_array_ = nullptr;
  first_update_ = last_volatile_read_ = 0;
  if (!polled_.empty()) polled_ = {};
  if (!unfenced_flags_read_.empty()) unfenced_flags_read_ = {};
}

void BlockRaces::share_looks() {
  grid_.looks.races_by_read_site.insert(looks_.races_by_read_site.begin(), looks_.races_by_read_site.end());
  grid_.looks.proven.insert(looks_.proven.begin(), looks_.proven.end());
  grid_.looks.refuted.insert(looks_.refuted.begin(), looks_.refuted.end());
}

void BlockRaces::note_futile() {
  for (const Read& read : reads_) {
    if (read.address == last_test_ && read.stretch == stretch_) looks_.refuted.insert(read.site);
  }
}

void BlockRaces::settle_doubts() {
  for (const Doubt& doubt : doubts_) {
    if (!found && bytes_at(doubt.race.address, doubt.size) != doubt.before) found = doubt.race;
  }
  doubts_.clear();
}

/// Keeps the oldest that this access does not stand for, which is the likeliest to be another block's or
/// warp's.
template <bool is_shared>
inline void BlockRaces::add_other(Cell& cell, Use use, Record record) {
  History& history = history_of<is_shared>();
  auto& [older, newer] = cell.others;
  const auto is_spent = [&](Record other) {
    if (other == 0) return true;
    const Accessor earlier = history[other];
    if (is_shared && order.is_before_barrier(earlier.time)) return true;
    return is_same_sort(earlier.use, use) && comes_after(earlier);
  };
  bool drops_older = is_spent(older);
  if (drops_older && is_spent(newer)) {
    history.assign(older, record);
    return history.assign(newer, 0);
  }
  if (!drops_older && newer != 0 && !is_same_sort(history[newer].use, use)) {
    // A sort of which there is one only is the last to go.
    const Accessor first = history[older], second = history[newer];
    drops_older = !comes_after(second) && (is_same_sort(first.use, use) || comes_after(first));
  }
  if (drops_older) std::swap(older, newer);
  history.assign(newer, record);
}

/// Two threads have read it on one line, as no step of a warp-synchronous exchange does.
bool BlockRaces::is_flag_that_all_poll(const Cell& cell, const Accessor& now) const {
  const auto are_polls = [](const Accessor& a, const Accessor& b) {
    return a.use == Use::volatile_read && b.use == Use::volatile_read && a.site == b.site &&
           (a.thread != b.thread || a.block != b.block);
  };
  const Accessor older = grid_.history[cell.others[0]], newer = grid_.history[cell.others[1]];
  return are_polls(older, newer) || are_polls(older, now) || are_polls(newer, now);
}

/// The writer went on to a flag that this block has read: the value is a message's data, not its own flag.
bool BlockRaces::was_passed_without_fence(const Accessor& write) const {
  const auto flag = grid_.unfenced_flags.find(write.block);
  return flag != grid_.unfenced_flags.end() && write.time < flag->second.time &&
         unfenced_flags_read_.count(flag->second.address) != 0;
}

/// The two accesses are unordered, and one of them writes.
template <bool is_shared>
void BlockRaces::judge(Cell& cell, const Race& race, unsigned size) {
  History& history = history_of<is_shared>();
  const Use earlier = race.earlier.use, later = race.later.use;
  const auto is_store = [](Use use) { return use == Use::write || use == Use::volatile_write; };
  const auto doubt = [&] { doubts_.push_back({race, bytes_at(race.address, size), size}); };

  if (!is_plain(earlier) && !is_plain(later)) {
    // Volatile accesses are atomic, but for lost updates and for lanes that count on running in step.
    if (earlier == Use::volatile_write && later == Use::volatile_write) return doubt();
    const bool reads_later = earlier == Use::volatile_write && later == Use::volatile_read;
    if (!reads_later && (earlier != Use::volatile_read || later != Use::volatile_write)) return;
    if (race.earlier.block != race.later.block) {
      if (!reads_later || !was_passed_without_fence(race.earlier)) return;
    } else {
      const bool is_one_warp = order.warp_of(race.earlier.thread) == order.warp_of(race.later.thread);
      if (polled_.count(race.address) != 0) return;
      if (!is_shared && (!is_one_warp || is_flag_that_all_poll(cell, race.later))) return;
    }
  }
  if (is_atomic_write(earlier) && cell.others[1] != 0) {
    // Atomics on one address have an order, so what follows the last follows all: a counter may be reset.
    const Accessor last = history[cell.others[1]];
    if ((earlier == Use::signal || later == Use::write) && !is_plain(last.use) && comes_after(last))
      return history.assign(cell.others[0], 0);
  }
  if ((earlier == Use::read && is_atomic_write(later)) || (is_atomic_write(earlier) && later == Use::read)) {
    const Site site = earlier == Use::read ? race.earlier.site : race.later.site;
    auto& races = looks_.races_by_read_site;
    if (races.count(site) == 0) races[site] = {race, describe_(race.address)};
    return;
  }
  // Threads may all store one value, and each read it back.
  const bool stores_again = is_store(later) && cell.write != 0 && !comes_after(history[cell.write]);
  if (stores_again && !is_atomic_write(earlier)) return doubt();
  if (!found) found = race;
}

template <bool is_shared>
void BlockRaces::touch_cell(Cell& cell, Address address, unsigned size, const Accessor& now, Record record) {
  History& history = history_of<is_shared>();
  for (const Record other : {cell.write, cell.others[0], cell.others[1]}) {
    if (other == 0) continue;
    const Accessor earlier = history[other];
    if ((is_write(earlier.use) || is_write(now.use)) && !comes_after(earlier))
      judge<is_shared>(cell, {address, earlier, now}, size);
  }
  if (now.use != Use::write && now.use != Use::volatile_write)
    return add_other<is_shared>(cell, now.use, record);
  history.assign(cell.write, record);
  if (now.use != Use::write) return;
  for (Record& other : cell.others) history.assign(other, 0);
}

/// The usual read comes after its write, and meets only other reads.
template <bool is_shared>
inline void BlockRaces::read_plainly(Cell& cell, Address address, unsigned size, const Accessor& now,
                                     Record record) {
  History& history = history_of<is_shared>();
  const Accessor write = history[cell.write], older = history[cell.others[0]];
  if (older.use != Use::read || history[cell.others[1]].use != Use::read ||
      (cell.write != 0 && !comes_after(write))) {
    quiet_ = Quiet::no;
    return touch_cell<is_shared>(cell, address, size, now, record);
  }
  if (cell.others[0] == 0 || comes_after(older)) {
    quiet_ = Quiet::no;
    return add_other<is_shared>(cell, Use::read, record);
  }
  history.assign(cell.others[1], record);
  if (!is_shared) return;
  const bool is_settled = cell.write == 0 || order.is_before_barrier(write.time);
  const bool is_one_warp = order.warp_of(older.thread) == order.warp_of(now.thread);
  quiet_ = std::min(quiet_, !is_settled ? Quiet::no : is_one_warp ? Quiet::for_warp : Quiet::for_block);
}

template <bool is_shared>
inline void BlockRaces::touch_cells(Address address, std::size_t size, const Accessor& now) {
  History& history = history_of<is_shared>();
  const Record record = history.record_of(now);
  for (const Address end = address + size; address != end;) {
    auto [cell, shift, bytes] = history.cells_of(address, end - address);
    const unsigned step = 1U << shift;
    for (const Address stop = address + bytes; address != stop; address += step, ++cell) {
      now.use == Use::read ? read_plainly<is_shared>(*cell, address, step, now, record)
                           : touch_cell<is_shared>(*cell, address, step, now, record);
    }
  }
}

void BlockRaces::judge_early(const EarlyReads::Read& read) {
  // While no block has released anything, a later write races with an ended block's read as surely as with
  // this one. So the cells of an input stay as they are, in the cache of every core.
  const auto stands_for_it = [&](const Cell& cell) {
    const Accessor older = grid_.history[cell.others[0]];
    return cell.write == 0 && older.site == read.site && older.use == Use::read &&
           older.block != order.block() && grid_.history[cell.others[1]].use == Use::read;
  };
  const auto [cell, shift, bytes] = grid_.history.cells_of(read.address, read.size);
  if (grid_.releases.empty() && bytes == read.size &&
      std::all_of(cell, cell + (bytes >> shift), stands_for_it))
    return;
  touch_cells<false>(
      read.address, read.size,
      {order.block(), read.time, read.site, static_cast<std::uint16_t>(read.thread), Use::read});
}

void BlockRaces::touch_strongly(Address address, Touch touch, const void* array, Accessor& now) {
  const bool is_shared = array == nullptr, updates = touch >= Touch::atomic_exchange;
  const bool writes = touch != Touch::volatile_read && touch != Touch::atomic_read;
  if (!writes || updates) {
    order.acquire(address, is_shared);
    if (!is_shared && grid_.unfenced_flag_addresses.count(address) != 0) unfenced_flags_read_.insert(address);
  }
  if (!writes) {
    if (touch == Touch::volatile_read) last_volatile_read_ = address;
    now.use = touch == Touch::volatile_read ? Use::volatile_read : Use::atomic_read;
    return;
  }
  order.release(address, is_shared);
  now.use = order.has_fenced(is_shared)      ? Use::signal
            : touch == Touch::volatile_write ? Use::volatile_write
                                             : Use::atomic_write;
  for (const Read& read : reads_) {
    if (touch == Touch::atomic_test && read.address == address && read.thread == now.thread)
      looks_.proven.insert(read.site);
  }
  last_test_ = address;
  if (is_shared) return;

  // A counter that the block took its work from is no flag.
  const bool is_flag = volatile_array_ && (updates ? address != first_update_ : array != volatile_array_);
  if (is_flag && grid_.unfenced_flags.count(now.block) == 0) {
    order.tick();
    now.time = order.now();
    grid_.unfenced_flags[now.block] = {address, now.time};
    grid_.unfenced_flag_addresses.insert(address);
  }
  if (updates && first_update_ == 0) first_update_ = address;
  if (touch == Touch::volatile_write) {
    order.note_global_write();
    if (!volatile_array_) volatile_array_ = array;
  }
}

void BlockRaces::touch(Address address, std::size_t size, Touch touch, Site site, const void* array) {
  Accessor now{order.block(), order.now(), site, static_cast<std::uint16_t>(order.thread()), Use::read};
  if (touch == Touch::read) {
    note_read(address, site);
    quiet_ = Quiet::for_block;
  } else if (touch == Touch::write) {
    now.use = Use::write;
    if (array) order.note_global_write();
  } else {
    touch_strongly(address, touch, array, now);
  }
  array ? touch_cells<false>(address, size, now) : touch_cells<true>(address, size, now);
}

}  // namespace oro::backends::cpu::check
