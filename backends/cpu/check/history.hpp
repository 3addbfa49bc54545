// The earlier accesses to each byte that a launch has touched.
//
// A cell stands for 4 bytes, or for 2 or 1 where the kernel's accesses are that fine, and takes 12. Its
// records point into a table, in which one row serves the 32 threads that do the same thing at the same time.
// A page lists its cells one by one, until so many are neighbours that whole chunks of them take little more.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "cpu/check/block_order.hpp"
#include "cpu/check/site.hpp"

namespace oro::backends::cpu::check {

enum class Use : std::uint8_t {
  read,
  volatile_read,
  atomic_read,
  write,
  volatile_write,  ///< With no fence before it.
  atomic_write,
  signal,  ///< An atomic or volatile write after a fence.
};

inline bool is_write(Use use) { return use >= Use::write; }
inline bool is_plain(Use use) { return use == Use::read || use == Use::write; }

struct Accessor {
  BlockNumber block;
  Time time;
  Site site;
  std::uint16_t thread;
  Use use;
};

/// A row of the table and a thread of its 32. 0 is none.
using Record = std::uint32_t;

struct Cell {
  Record write;                  ///< The last that was not atomic.
  std::array<Record, 2> others;  ///< Two of the reads and atomics since, the older first.
};

class History {
 public:
  struct Cells {
    Cell* first;
    unsigned shift;  ///< Each has 2 to this power bytes.
    unsigned bytes;  ///< Of all together.
  };

  /// Those of the first of these bytes, and of as many more as lie in a row. They last until the next call.
  Cells cells_of(Address address, std::size_t size) {
    Recent& recent = recent_[address / page_bytes % recent_.size()];
    if (recent.number != address / page_bytes || !recent.page)
      recent = {address / page_bytes, &pages_[address / page_bytes]};
    const unsigned offset = address % page_bytes;
    const auto bytes = static_cast<unsigned>(std::min(size, chunk_bytes - offset % chunk_bytes));
    Chunks* chunks = recent.page->chunks.get();
    return chunks ? cells_in(*chunks, offset, bytes) : lone_cell(*recent.page, offset, bytes);
  }
  void clear() {
    if (!pages_.empty()) *this = {};
  }

  Accessor operator[](Record record) const {
    Accessor accessor = rows_[record / lanes].accessor;
    accessor.thread += record % lanes;
    return accessor;
  }
  /// It lasts at least until the next call.
  Record record_of(const Accessor& now) {
    Record& known = known_[slot_of(now.site)];
    const Accessor& row = rows_[known / lanes].accessor;
    if (row.site != now.site || row.time != now.time || row.thread != now.thread / lanes * lanes ||
        row.block != now.block || row.use != now.use) {
      assign(known, add_row(now));
    }
    return known + now.thread % lanes;
  }
  void assign(Record& place, Record record) {
    const Record old = place / lanes, next = record / lanes;
    place = record;
    if (old == next) return;
    ++rows_[next].holders;
    if (--rows_[old].holders == 0 && old != 0) idle_rows_.push_back(old);
  }

 private:
  static constexpr std::size_t page_bytes = 64 << 10, chunk_bytes = 256;
  static constexpr Record lanes = 32;

  struct Row {
    Accessor accessor;
    std::uint32_t holders;
  };
  struct Chunks {
    std::array<std::unique_ptr<Cell[]>, page_bytes / chunk_bytes> cells;
    std::array<std::uint8_t, page_bytes / chunk_bytes> shifts;
  };
  struct LoneCell {
    std::uint16_t offset;
    std::uint8_t shift;
    Cell cell;
  };
  /// It has one or the other.
  struct Page {
    std::unique_ptr<Chunks> chunks;
    std::vector<LoneCell> lone;           ///< By offset.
    int cost_of_chunks = sizeof(Chunks);  ///< Beyond what the lone cells would justify.
  };
  struct Recent {
    Address number;
    Page* page;
  };

  Cells cells_in(Chunks& chunks, unsigned offset, unsigned bytes) {
    const std::size_t chunk = offset / chunk_bytes;
    if (!chunks.cells[chunk] || ((offset | bytes) & ((1U << chunks.shifts[chunk]) - 1)) != 0)
      refine(chunks, chunk, offset | bytes);
    return {&chunks.cells[chunk][offset % chunk_bytes >> chunks.shifts[chunk]], chunks.shifts[chunk], bytes};
  }
  Cells lone_cell(Page& page, unsigned offset, unsigned bytes);
  void make_chunks(Page& page);
  void refine(Chunks& chunks, std::size_t chunk, unsigned alignment);
  void count_copy(const Cell& cell);
  Record add_row(Accessor accessor);

  std::unordered_map<Address, Page> pages_;
  std::array<Recent, 256> recent_{};
  std::vector<Row> rows_ = std::vector<Row>(1);
  std::vector<Record> idle_rows_;
  std::array<Record, site_slots> known_{};  ///< The latest row of each site.
};

}  // namespace oro::backends::cpu::check
