#include "cpu/check/stream_order.hpp"

#include <atomic>
#include <sstream>

#include "base/mutex.hpp"
#include "cpu/check/settings.hpp"

namespace oro::backends::cpu::check::streams {

/// A stream's operations, numbered from 1. It lasts for as long as anything speaks of them.
struct Line {
  Handle stream = nullptr;  ///< Null for a default stream.
  Handle context = nullptr;
  std::uint64_t ticks = 0;
  std::atomic<std::uint64_t> waited_for{0};  ///< By the host, and so by all later work.
};

struct Footprint::Work {
  std::shared_ptr<Line> line;
  std::uint64_t tick;
  Handle branch;
  std::size_t node;
  std::string what;
};

namespace {

using Clock = std::map<std::shared_ptr<Line>, std::uint64_t>;
using Entry = Footprint::Entry;

struct Stream {
  std::shared_ptr<Line> line;
  Clock clock;
};

struct Books {
  base::Mutex<base::Rank::cpu_stream_order> mutex;
  std::unordered_map<Handle, Stream> streams;
  std::unordered_map<Handle, Clock> events;
  std::vector<std::weak_ptr<Line>> lines;
  std::map<Address, std::vector<Entry>> pages;
  std::size_t pages_at_last_sweep = 0;
};

Books& the_books() {
  static auto& only = *new Books;
  return only;
}

template <class Action>
void with_books(Action action) {
  if (!is_on(Kind::streams)) return;
  Books& books = the_books();
  const std::lock_guard lock(books.mutex);
  action(books);
}

template <class T, class Test>
void erase_where(std::vector<T>& items, Test test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

Stream& stream_of(Books& books, StreamName name) {
  // Null, or CUDA's handles for the legacy and the per-thread default stream.
  const bool is_default = reinterpret_cast<Address>(name.stream) <= 2;
  Stream& stream = books.streams[is_default ? name.context : name.stream];
  if (stream.line) return stream;
  stream.line = std::make_shared<Line>();
  stream.line->stream = is_default ? nullptr : name.stream;
  stream.line->context = name.context;
  if (books.lines.size() == books.lines.capacity())
    erase_where(books.lines, [](const auto& line) { return line.expired(); });
  books.lines.push_back(stream.line);
  return stream;
}

void join(Clock& clock, const Clock& other) {
  for (const auto& [line, tick] : other) clock[line] = std::max(clock[line], tick);
  for (auto at = clock.begin(); at != clock.end();)
    at = at->second <= at->first->waited_for ? clock.erase(at) : std::next(at);
}

void wait_on_host(const Clock& clock) {
  for (const auto& [line, tick] : clock) line->waited_for = std::max<std::uint64_t>(line->waited_for, tick);
}

/// Whether all later work comes after it.
bool is_past(const Entry& entry) { return entry.work->tick <= entry.work->line->waited_for; }

bool comes_after(const Turn& turn, const Footprint::Work& work) {
  if (work.line == turn.line && work.tick == turn.tick && turn.progress) {
    const auto known = turn.progress->find(work.branch);
    return known != turn.progress->end() && known->second >= work.node;
  }
  if (!work.line->stream || !turn.line->stream || work.tick <= work.line->waited_for) return true;
  const auto known = turn.clock.find(work.line);
  return known != turn.clock.end() && known->second >= work.tick;
}

/// A strided copy can be thousands of operations. In a crowd one is dated back to its like, which can only
/// hide a conflict.
void add_entry(std::vector<Entry>& entries, const Entry& entry) {
  constexpr std::size_t crowd = 16;
  for (auto like = entries.rbegin(); entries.size() >= crowd && like != entries.rend(); ++like) {
    const Footprint::Work &old = *like->work, &work = *entry.work;
    if (old.line != work.line || old.branch != work.branch || like->use != entry.use || old.what != work.what)
      continue;
    for (std::size_t word = 0; word < entry.bits.size(); ++word) like->bits[word] |= entry.bits[word];
    return;
  }
  entries.push_back(entry);
}

/// Pages that are never used again are dropped now and then.
void sweep(Books& books) {
  if (books.pages.size() < 2 * books.pages_at_last_sweep + 1024) return;
  for (auto at = books.pages.begin(); at != books.pages.end();) {
    erase_where(at->second, is_past);
    at = at->second.empty() ? books.pages.erase(at) : std::next(at);
  }
  books.pages_at_last_sweep = books.pages.size();
}

thread_local Turn* current_turn = nullptr;

}  // namespace

void record_event(Handle event, StreamName stream) {
  with_books([&](Books& books) { books.events[event] = stream_of(books, stream).clock; });
}

void wait_event(StreamName stream, Handle event) {
  with_books([&](Books& books) { join(stream_of(books, stream).clock, books.events[event]); });
}

void host_has_waited_for_stream(StreamName stream) {
  with_books([&](Books& books) { wait_on_host(stream_of(books, stream).clock); });
}

void host_has_waited_for_event(Handle event) {
  with_books([&](Books& books) { wait_on_host(books.events[event]); });
}

void host_has_waited_for_context(Handle context) {
  with_books([&](Books& books) {
    for (const auto& [handle, stream] : books.streams) {
      if (stream.line->context == context) wait_on_host(stream.clock);
    }
    for (const auto& weak : books.lines) {
      if (const auto line = weak.lock(); line && line->context == context) line->waited_for = line->ticks;
    }
  });
}

bool was_waited_for(Handle event) {
  bool was = true;
  with_books([&](Books& books) {
    for (const auto& [line, tick] : books.events[event]) was &= !line->stream || tick <= line->waited_for;
  });
  return was;
}

void forget_handle(Handle stream_or_event) {
  with_books([&](Books& books) {
    books.streams.erase(stream_or_event);
    books.events.erase(stream_or_event);
  });
}

void forget_memory(Address address, std::size_t size) {
  with_books([&](Books& books) {
    books.pages.erase(books.pages.lower_bound(address / Footprint::page_bytes),
                      books.pages.upper_bound((address + size - 1) / Footprint::page_bytes));
  });
}

Turn::Turn(StreamName stream) : outer_(current_turn) {
  with_books([&](Books& books) {
    Stream& own = stream_of(books, stream);
    line = own.line;
    tick = own.clock[line] = ++line->ticks;
    clock = own.clock;
  });
  current_turn = line ? this : nullptr;
}

Turn::~Turn() { current_turn = outer_; }

Turn* Turn::current() { return current_turn; }

Footprint::Footprint(std::string what) : turn_(Turn::current()) {
  if (!turn_ || (!turn_->line->stream && !turn_->progress)) return;
  const std::size_t node = turn_->progress ? turn_->progress->at(turn_->branch) : 0;
  work_ = std::make_shared<Work>(Work{turn_->line, turn_->tick, turn_->branch, node, std::move(what)});
}

Footprint::Page& Footprint::page_at(Address number) {
  auto& [recent_number, recent] = recent_[number % recent_.size()];
  if (recent && recent_number == number) return *recent;
  const auto [at, is_new] = pages_.try_emplace(number);
  recent_number = number;
  Page& page = *(recent = &at->second);
  if (!is_new) return page;
  with_books([&](Books& books) {
    const auto known = books.pages.find(number);
    if (known == books.pages.end()) return;
    for (const Entry& entry : known->second) {
      if (!comes_after(*turn_, *entry.work)) page.unordered.push_back(entry);
    }
  });
  return page;
}

const Entry* Footprint::add(Address address, std::size_t size, Use use) {
  const Entry* conflict = nullptr;
  while (size != 0) {
    const std::size_t offset = address % page_bytes, count = std::min(size, page_bytes - offset);
    Page& page = page_at(address / page_bytes);
    auto& bits = page.by_use[static_cast<std::size_t>(use)];
    if (!bits) bits = std::make_unique<PageBits>();
    set_bits(bits->data(), offset, count);
    for (const Entry& entry : page.unordered) {
      if (!conflict && (use != entry.use || use == Use::write) && has_any(entry.bits.data(), offset, count))
        conflict = &entry;
    }
    address += count;
    size -= count;
  }
  return conflict;
}

void Footprint::commit() {
  if (!work_) return;
  with_books([&](Books& books) {
    for (const auto& [number, page] : pages_) {
      std::vector<Entry>& entries = books.pages[number];
      for (const Use use : {Use::read, Use::atomic, Use::write}) {
        const auto& bits = page.by_use[static_cast<std::size_t>(use)];
        if (!bits) continue;
        // What this comes after and covers can meet no later work that this would not meet.
        for (Entry& entry : entries) {
          if ((use != Use::write && use != entry.use) || !comes_after(*turn_, *entry.work)) continue;
          if (!work_->line->stream && entry.work->line->stream) continue;
          for (std::size_t word = 0; word < bits->size(); ++word) entry.bits[word] &= ~(*bits)[word];
        }
        add_entry(entries, {work_, use, *bits});
      }
      erase_where(entries, [](const Entry& entry) { return is_past(entry) || entry.bits == PageBits{}; });
    }
    sweep(books);
  });
}

std::string Footprint::describe_conflict(const Entry& entry) const {
  const Work& other = *entry.work;
  const bool is_one_graph = other.line == work_->line;
  const char* on = is_one_graph ? "captured on stream " : "on stream ";
  std::ostringstream text;
  text << on << (is_one_graph ? work_->branch : work_->line->stream) << ", and " << other.what << " "
       << (entry.use == Use::read    ? "read"
           : entry.use == Use::write ? "wrote"
                                     : "used atomics on")
       << " the same bytes " << on << (is_one_graph ? other.branch : other.line->stream)
       << ", with no wait between the two streams";
  return text.str();
}

}  // namespace oro::backends::cpu::check::streams
