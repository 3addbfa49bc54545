#include "cpu/check/tracked_memory.hpp"

#include <deque>
#include <map>
#include <vector>

#include "base/mutex.hpp"
#include "base/pages.hpp"
#include "cpu/check/settings.hpp"
#include "cpu/check/stream_order.hpp"

namespace oro::backends::cpu::check {
namespace {

struct Table {
  base::Mutex<base::Rank::cpu_tracked> mutex;
  std::map<Address, std::shared_ptr<TrackedMemory>> by_start;  ///< That of the first margin.
  std::deque<Address> freed;
  std::size_t freed_span = 0;
};

Table& table() {
  static auto& only = *new Table;
  return only;
}

std::size_t whole_pages(std::size_t size) {
  return (size + base::page_size() - 1) / base::page_size() * base::page_size();
}
std::size_t span_of(const TrackedMemory& memory) { return whole_pages(memory.size) + 2 * memory.margin; }
unsigned char* bytes_at(Address address) { return reinterpret_cast<unsigned char*>(address); }

void add(const std::shared_ptr<TrackedMemory>& memory) {
  const std::lock_guard lock(table().mutex);
  table().by_start[memory->base - memory->margin] = memory;
}

/// Calls `action` with each live allocation in the range, and the part of the range that it holds.
template <class Action>
void for_each_part(Address address, std::size_t size, Action action) {
  std::vector<std::shared_ptr<TrackedMemory>> found;
  {
    const std::lock_guard lock(table().mutex);
    const auto& all = table().by_start;
    auto at = all.upper_bound(address);
    if (at != all.begin()) --at;
    for (; at != all.end() && at->first < address + size; ++at) found.push_back(at->second);
  }
  for (const auto& memory : found) {
    const Address begin = std::max(address, memory->base);
    const Address end = std::min(address + size, memory->base + memory->size);
    if (begin < end && !memory->is_freed) action(*memory, begin, end - begin);
  }
}

}  // namespace

TrackedMemory::TrackedMemory(Address base, std::size_t size, std::size_t margin, bool is_written)
    : base(base), size(size), margin(margin), is_all_written_(is_written || !is_on(Kind::init)) {
  if (is_all_written_) return;
  written_.reset(static_cast<Bits*>(std::calloc(words_for(size) + 1, sizeof(Bits))));
  if (!written_) throw std::bad_alloc();
}

TrackedMemory::~TrackedMemory() {
  if (margin != 0) base::release_pages(base - margin, span_of(*this));
}

// Memory starts as zeros. Those say nothing once the host can write, as it often writes zeros.
unsigned char TrackedMemory::blank_at(std::size_t offset) const {
  constexpr std::uint64_t pattern = 0xffb7'ddcb'ffe9'c3d5;  // A NaN, as a float or a double.
  return is_exposed_.load(std::memory_order_relaxed) ? static_cast<unsigned char>(pattern >> offset % 8 * 8)
                                                     : 0;
}

// A byte that is no longer blank shows a write that we did not see, which is taken to cover its 8 bytes.
Bits TrackedMemory::unwritten_in(std::size_t word, Bits mask) const {
  const Bits unmarked = ~__atomic_load_n(&written_[word], __ATOMIC_RELAXED);
  Bits unwritten = unmarked & mask;
  for (std::size_t group = 0; unwritten != 0 && group < word_bits; group += 8) {
    if ((unwritten >> group & 0xff) == 0) continue;
    for (std::size_t bit = group, offset = word * word_bits + group; bit < group + 8 && offset < size;
         ++bit, ++offset) {
      if ((unmarked >> bit & 1) != 0 && *bytes_at(base + offset) != blank_at(offset))
        unwritten &= ~(Bits{0xff} << group);
    }
  }
  return unwritten;
}

bool TrackedMemory::is_written(Address address, std::size_t count) const {
  if (is_all_written()) return true;
  Bits unwritten = 0;
  for_each_word(address - base, count,
                [&](std::size_t word, Bits mask) { unwritten |= unwritten_in(word, mask); });
  return unwritten == 0;
}

void TrackedMemory::mark_written(Address address, std::size_t count) {
  if (count == size) is_all_written_ = true;
  if (is_all_written()) return;
  for_each_word(address - base, count, [&](std::size_t word, Bits mask) {
    if ((~__atomic_load_n(&written_[word], __ATOMIC_RELAXED) & mask) != 0)
      __atomic_fetch_or(&written_[word], mask, __ATOMIC_RELAXED);
  });
}

void TrackedMemory::copy_state(Address address, const TrackedMemory& source, Address from,
                               std::size_t count) {
  Bits unwritten = 0;
  std::size_t done = 0;
  for_each_word(from - source.base, count, [&](std::size_t word, Bits mask) {
    unwritten |= source.unwritten_in(word, mask) >> __builtin_ctzll(mask) << done;
    done += __builtin_popcountll(mask);
  });
  if (unwritten == 0 || !written_) return mark_written(address, count);
  if (is_all_written()) {
    std::fill_n(written_.get(), words_for(size), ~Bits{0});
    is_all_written_ = false;
  }
  for_each_word(address - base, count, [&](std::size_t word, Bits mask) {
    const Bits cleared = unwritten << __builtin_ctzll(mask) & mask;
    __atomic_fetch_or(&written_[word], mask & ~cleared, __ATOMIC_RELAXED);
    __atomic_fetch_and(&written_[word], ~cleared, __ATOMIC_RELAXED);
    for (Bits left = cleared; left != 0; left &= left - 1) {
      const std::size_t offset = word * word_bits + __builtin_ctzll(left);
      if (*bytes_at(base + offset) != blank_at(offset)) *bytes_at(base + offset) = blank_at(offset);
    }
    unwritten = mask == ~Bits{0} ? 0 : unwritten >> __builtin_popcountll(mask);
  });
}

void TrackedMemory::expose() {
  // The pattern takes memory, and a mapping may not be writable.
  constexpr std::size_t most_patterned = 16 << 20;
  if (size > most_patterned || margin == 0) is_all_written_ = true;
  if (is_exposed_.exchange(true) || is_all_written()) return;
  for (std::size_t offset = 0; offset < size; ++offset) {
    const Bits marked = __atomic_load_n(&written_[offset / word_bits], __ATOMIC_RELAXED);
    if ((marked >> offset % word_bits & 1) == 0 && *bytes_at(base + offset) == 0)
      *bytes_at(base + offset) = blank_at(offset);
  }
}

void* allocate_tracked(std::size_t size, bool is_written, bool is_of_kernel) {
  // Addresses cost nothing. They can all be written, so that the system keeps them as one mapping.
  constexpr std::size_t least_margin = 256 << 10, most_margin = 256 << 20;
  if (size > base::physical_memory()) return nullptr;
  const std::size_t margin = whole_pages(std::clamp(4 * size, is_of_kernel ? 1 : least_margin, most_margin));
  const std::size_t span = whole_pages(size) + 2 * margin;
  const Address start = base::reserve_pages(span);
  if (start == 0) return nullptr;
  std::shared_ptr<TrackedMemory> memory;
  try {
    if (!base::protect_pages(start, span, Access::read_write)) throw std::bad_alloc();
    memory = std::make_shared<TrackedMemory>(start + margin, size, margin, is_written);
    memory->is_of_kernel = is_of_kernel;
    add(memory);
  } catch (const std::bad_alloc&) {
    if (!memory) base::release_pages(start, span);
    return nullptr;
  }
  return bytes_at(memory->base);
}

void track_mapping(Address base, std::size_t size) {
  add(std::make_shared<TrackedMemory>(base, size, 0, false));
}

void free_tracked(Address base, std::size_t size) {
  constexpr std::size_t most_freed = 4096, most_freed_span = std::size_t{64} << 30;
  streams::forget_memory(base, size);
  Table& all = table();
  const std::lock_guard lock(all.mutex);
  for (auto at = std::prev(all.by_start.upper_bound(base));
       at != all.by_start.end() && at->first < base + size;) {
    TrackedMemory& memory = *at->second;
    memory.is_freed = true;
    if (memory.margin == 0) {
      at = all.by_start.erase(at);
      continue;
    }
    base::zero_pages(at->first, span_of(memory));
    memory.mark_written(memory.base, memory.size);
    all.freed.push_back(at++->first);
    all.freed_span += span_of(memory);
  }
  while (all.freed.size() > most_freed || all.freed_span > most_freed_span) {
    all.freed_span -= span_of(*all.by_start.at(all.freed.front()));
    all.by_start.erase(all.freed.front());
    all.freed.pop_front();
  }
}

std::shared_ptr<TrackedMemory> find_tracked(Address address) {
  const std::lock_guard lock(table().mutex);
  const auto after = table().by_start.upper_bound(address);
  if (after == table().by_start.begin()) return nullptr;
  const auto& [start, memory] = *std::prev(after);
  return address - start < span_of(*memory) ? memory : nullptr;
}

void note_written(Address address, std::size_t size) {
  for_each_part(address, size, [](TrackedMemory& memory, Address part, std::size_t count) {
    memory.mark_written(part, count);
  });
}

void note_exposed(Address address, std::size_t size) {
  for_each_part(address, size, [](TrackedMemory& memory, Address, std::size_t) { memory.expose(); });
}

void note_copied(Address dst, Address src, std::size_t size) {
  for_each_part(dst, size, [&](TrackedMemory& to, Address part, std::size_t count) {
    Address done = part;
    for_each_part(src + (part - dst), count,
                  [&](const TrackedMemory& from, Address source, std::size_t bytes) {
                    if (from.is_all_written()) return;
                    const Address begin = dst + (source - src);
                    to.mark_written(done, begin - done);
                    for (std::size_t at = 0; at < bytes; at += word_bits)
                      to.copy_state(begin + at, from, source + at, std::min(word_bits, bytes - at));
                    done = begin + bytes;
                  });
    to.mark_written(done, part + count - done);
  });
}

}  // namespace oro::backends::cpu::check
