#include "cpu/check/history.hpp"

#include <new>

namespace oro::backends::cpu::check {

void History::refine(Page& page, std::size_t chunk, Address alignment) {
  const unsigned shift = __builtin_ctzll(alignment | 4);
  auto finer = std::make_unique<Cell[]>(chunk_bytes >> shift);
  if (const auto& old = page.cells[chunk]) {
    const unsigned splits = page.shifts[chunk] - shift;
    for (std::size_t i = 0; i < chunk_bytes >> shift; ++i) {
      const Cell& cell = finer[i] = old[i >> splits];
      if (i % (1U << splits) == 0) continue;
      for (const Record record : {cell.write, cell.others[0], cell.others[1]})
        ++rows_[record / lanes].holders;
    }
  }
  page.cells[chunk] = std::move(finer);
  page.shifts[chunk] = static_cast<std::uint8_t>(shift);
}

Record History::add_row(Accessor accessor) {
  accessor.thread -= accessor.thread % lanes;
  if (idle_rows_.empty()) {
    if (rows_.size() > UINT32_MAX / lanes) throw std::bad_alloc();
    idle_rows_.push_back(static_cast<Record>(rows_.size()));
    rows_.emplace_back();
  }
  const Record row = idle_rows_.back();
  idle_rows_.pop_back();
  rows_[row] = {accessor, 0};
  return row * lanes;
}

}  // namespace oro::backends::cpu::check
