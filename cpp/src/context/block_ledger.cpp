// Open addressing. Writers take a mutex. Readers take none, and look again if the table was rearranged
// meanwhile.
#include "context/block_ledger.hpp"

#include <array>
#include <deque>

#include "base/mutex.hpp"
#include "base/pages.hpp"
#include "types/layout.hpp"

namespace oro::ledger {
namespace {

using Slot = std::atomic<Entry*>;

/// Its pages are given back when a larger one takes over. They then read as empty.
struct Table {
  explicit Table(unsigned bits)
      : bits(bits), slots(static_cast<Slot*>(as_pointer(base::reserve_pages(bytes())))) {
    if (!slots || !base::protect_pages(as_address(slots), bytes(), Access::read_write))
      throw std::bad_alloc();
  }
  std::size_t size() const { return std::size_t{1} << bits; }
  std::size_t bytes() const { return size() * sizeof(Slot); }
  std::size_t after(std::size_t at) const { return (at + 1) & (size() - 1); }

  /// The slot of that address, or the empty one where it would go.
  std::size_t place_of(Address address) const {
    for (std::size_t at = hash_of(address, bits);; at = after(at)) {
      const Entry* entry = slots[at].load(std::memory_order_acquire);
      if (!entry || entry->address.load(std::memory_order_relaxed) == address) return at;
    }
  }

  const unsigned bits;
  Slot* const slots;
};

std::atomic<const Table*> current{nullptr};
std::atomic<std::uint64_t> changes{0};  ///< Odd during one that could hide an entry.

constexpr std::size_t batch = 256;

struct Writers {
  base::Mutex<base::Rank::block_ledger> mutex;
  std::deque<Table> tables;
  std::deque<std::array<Entry, batch>> entries;
  std::vector<Entry*> spare;
};

Writers& writers() {
  static auto& instance = *new Writers;
  return instance;
}

void grow(Writers& own) {
  constexpr unsigned first_bits = 10;
  const Table* old = current;
  const Table& larger = own.tables.emplace_back(old ? old->bits + 1 : first_bits);
  for (std::size_t at = 0; old && at < old->size(); ++at) {
    if (Entry* entry = old->slots[at]) larger.slots[larger.place_of(entry->address)] = entry;
  }
  ++changes;
  current = &larger;
  if (old) base::zero_pages(as_address(old->slots), old->bytes());
  ++changes;
}

/// Blocks that are made one after another often go to different threads, which write to their entries at each
/// allocation. So neighbours in memory are given out far apart in time.
void add_spare_entries(Writers& own) {
  if (!current || 4 * (own.entries.size() + 1) * batch > 3 * current.load()->size()) grow(own);
  constexpr std::size_t apart = 128 / sizeof(Entry);
  auto& entries = own.entries.emplace_back();
  for (std::size_t first = 0; first < apart; ++first) {
    for (std::size_t at = first; at < batch; at += apart) own.spare.push_back(&entries[at]);
  }
}

/// Moves later entries of the run up, so that no gap ends a search early.
void erase(const Table& table, std::size_t gap) {
  ++changes;
  const std::size_t mask = table.size() - 1;
  for (std::size_t at = table.after(gap); Entry* entry = table.slots[at]; at = table.after(at)) {
    if (((at - hash_of(entry->address, table.bits)) & mask) < ((at - gap) & mask)) continue;
    table.slots[std::exchange(gap, at)] = entry;
  }
  table.slots[gap] = nullptr;
  ++changes;
}

}  // namespace

Entry& add(const ContextImpl& context, Address address, std::size_t size) {
  Writers& own = writers();
  const std::lock_guard lock(own.mutex);
  if (own.spare.empty()) add_spare_entries(own);
  Entry& entry = *own.spare.back();
  own.spare.pop_back();
  entry.address = address;
  entry.size = size;
  entry.context = &context;
  // One that is here already is of a context that was reset.
  current.load()->slots[current.load()->place_of(address)] = &entry;
  return entry;
}

void remove(Entry& entry) noexcept {
  Writers& own = writers();
  const std::lock_guard lock(own.mutex);
  const Table& table = *current;
  if (const std::size_t at = table.place_of(entry.address); table.slots[at] == &entry) erase(table, at);
  own.spare.push_back(&entry);
}

[[gnu::hot]] void correct(Address address, backends::PointerDescription& description) {
  const Entry* entry = nullptr;
  for (std::uint64_t before = 1, after = 0; before != after || before % 2 != 0;) {
    before = changes.load(std::memory_order_acquire);
    const Table* table = current.load(std::memory_order_acquire);
    if (!table) return;
    entry = table->slots[table->place_of(description.base)].load(std::memory_order_acquire);
    if (entry && entry->address.load(std::memory_order_acquire) != description.base) entry = nullptr;
    after = changes.load(std::memory_order_acquire);
  }
  if (!entry || entry->size != description.size || entry->context.load()->lost) return;
  description.size = entry->in_use.load(std::memory_order_relaxed);
  if (description.kind == MemoryKind::device) description.from_pool = true;
  if (address - description.base >= description.size) description = {};
}

}  // namespace oro::ledger
