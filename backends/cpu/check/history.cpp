#include "cpu/check/history.hpp"

#include <new>

namespace oro::backends::cpu::check {
namespace {

unsigned shift_for(unsigned alignment) { return __builtin_ctz(alignment | 4); }

}  // namespace

History::Cells History::lone_cell(Page& page, unsigned offset, unsigned bytes) {
  const unsigned shift = shift_for(offset | bytes), size = 1U << shift;
  auto& lone = page.lone;
  auto next = lone.empty() || lone.back().offset < offset
                  ? lone.end()
                  : std::partition_point(
                        lone.begin(), lone.end(), [&](const LoneCell& one) { return one.offset < offset; });
  const LoneCell* before = next == lone.begin() ? nullptr : &next[-1];
  const LoneCell* after = next == lone.end() ? nullptr : &*next;
  if (after && after->offset == offset && after->shift == shift) return {&next->cell, shift, size};

  const bool overlaps =
      (before && before->offset + (1U << before->shift) > offset) || (after && after->offset < offset + size);
  const auto is_near = [&](const LoneCell* one) {
    return one && one->offset / chunk_bytes == offset / chunk_bytes;
  };
  if (!is_near(before) && !is_near(after))
    page.cost_of_chunks += static_cast<int>(sizeof(Cell) * chunk_bytes >> shift);
  // 13 bytes for each byte, or 16 where a lone cell already takes that.
  page.cost_of_chunks -= static_cast<int>(4 + 12 * size);
  if (overlaps || page.cost_of_chunks <= 0) {
    make_chunks(page);
    return cells_in(*page.chunks, offset, bytes);
  }
  next = lone.insert(next, {static_cast<std::uint16_t>(offset), static_cast<std::uint8_t>(shift), {}});
  return {&next->cell, shift, size};
}

void History::make_chunks(Page& page) {
  auto chunks = std::make_unique<Chunks>();
  for (const LoneCell& lone : page.lone) {
    const auto [first, shift, bytes] = cells_in(*chunks, lone.offset, 1U << lone.shift);
    std::fill_n(first, bytes >> shift, lone.cell);
    for (unsigned copy = 1; copy < bytes >> shift; ++copy) count_copy(lone.cell);
  }
  page = {std::move(chunks), {}};
}

void History::refine(Chunks& chunks, std::size_t chunk, unsigned alignment) {
  const unsigned shift = shift_for(alignment);
  auto finer = std::make_unique<Cell[]>(chunk_bytes >> shift);
  if (const auto& old = chunks.cells[chunk]) {
    const unsigned splits = chunks.shifts[chunk] - shift;
    for (std::size_t i = 0; i < chunk_bytes >> shift; ++i) {
      finer[i] = old[i >> splits];
      if (i % (1U << splits) != 0) count_copy(finer[i]);
    }
  }
  chunks.cells[chunk] = std::move(finer);
  chunks.shifts[chunk] = static_cast<std::uint8_t>(shift);
}

void History::count_copy(const Cell& cell) {
  for (const Record record : {cell.write, cell.others[0], cell.others[1]}) ++rows_[record / lanes].holders;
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
