// The earlier accesses to each byte that a launch has touched.
//
// A cell stands for 4 bytes, or for 2 or 1 where the kernel's accesses are that fine, and takes 12. Its
// records point into a table, in which one row serves the 32 threads that do the same thing at the same time.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "cpu/check/block_order.hpp"

namespace oro::backends::cpu::check {

/// An offset in the image's code.
using Site = std::uint32_t;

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
  };
  static constexpr std::size_t chunk_bytes = 256;

  /// For bytes within one chunk.
  Cells cells_of(Address address, std::size_t size) {
    Recent& recent = recent_[address / page_bytes % recent_.size()];
    if (recent.number != address / page_bytes || !recent.page)
      recent = {address / page_bytes, &pages_[address / page_bytes]};
    const std::size_t chunk = address % page_bytes / chunk_bytes;
    Page& page = *recent.page;
    if (!page.cells[chunk] || ((address | size) & ((1U << page.shifts[chunk]) - 1)) != 0)
      refine(page, chunk, address | size);
    return {&page.cells[chunk][address % chunk_bytes >> page.shifts[chunk]], page.shifts[chunk]};
  }

  Accessor operator[](Record record) const {
    Accessor accessor = rows_[record / lanes].accessor;
    accessor.thread += record % lanes;
    return accessor;
  }
  /// It lasts at least until the next call.
  Record record_of(const Accessor& now) {
    Record& known = known_[(now.site * 0x9e3779b1U >> 24) % known_.size()];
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
  static constexpr std::size_t page_bytes = 16 << 10;
  static constexpr Record lanes = 32;

  struct Row {
    Accessor accessor;
    std::uint32_t holders;
  };
  struct Page {
    std::array<std::unique_ptr<Cell[]>, page_bytes / chunk_bytes> cells;
    std::array<std::uint8_t, page_bytes / chunk_bytes> shifts;
  };
  struct Recent {
    Address number;
    Page* page;
  };

  void refine(Page& page, std::size_t chunk, Address alignment);
  Record add_row(Accessor accessor);

  std::unordered_map<Address, Page> pages_;
  std::array<Recent, 256> recent_{};
  std::vector<Row> rows_ = std::vector<Row>(1);
  std::vector<Record> idle_rows_;
  std::array<Record, 256> known_{};  ///< The latest row of each site.
};

}  // namespace oro::backends::cpu::check
