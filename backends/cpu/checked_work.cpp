#include "cpu/checked_work.hpp"

#include <cstring>
#include <sstream>

#include "cpu/allocations.hpp"
#include "cpu/check/launch_check.hpp"
#include "cpu/grid.hpp"
#include "cpu/source_lines.hpp"

namespace oro::backends::cpu {
namespace {

using check::streams::Use;

check::Range find_allocation(Address address) {
  Allocations table;
  const Allocation* found = table.containing(address);
  return found != nullptr ? check::Range{found->base, found->base + found->size} : check::Range{};
}

/// Nothing tells what such a kernel writes, so it may have written all that it was given.
void run_unchecked(const Launch& launch, Context& context) {
  for (std::size_t at = 0; at + sizeof(Address) <= launch.packed_size; at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, static_cast<const char*>(launch.packed) + at, sizeof word);
    if (const auto memory = check::find_tracked(word)) memory->mark_written(memory->base, memory->size);
  }
  run_grid(launch, context);
}

}  // namespace

void run_checked(const Launch& launch, const LaunchArguments& arguments, Context& context) {
  const Kernel& kernel = *static_cast<const Kernel*>(launch.function);
  if (kernel.checked == nullptr) return run_unchecked(launch, context);
  const std::string name = demangled(kernel.symbol);
  const auto checks = std::make_unique<check::LaunchCheck>(launch, arguments, *kernel.checked, name,
                                                           kernel.warp_size, find_allocation);
  // A finding is the likelier cause of a fault, and so comes first.
  const std::string fault = run_grid_with(*checks, launch);
  if (const auto finding = checks->finish()) {
    const auto line_of = [&](check::Site site) { return source_line(kernel.checked->file, site); };
    if (!context.has_fault())
      context.record_fault("kernel " + name + ": " + finding->text(line_of), name_of(finding->kind));
  } else if (!fault.empty()) {
    context.record_fault(fault);
  }
}

void check_transfer(const BoxCopy& box, Context& context) {
  const bool is_fill = box.src.address == 0 && box.src.space != Space::array;
  const std::string what = is_fill ? "a fill" : "a copy";
  check::streams::Footprint footprint(what);
  const auto use = [&](const BoxEnd& end, Address row, Use how) {
    const auto* conflict =
        footprint && end.space != Space::array ? footprint.add(row, box.width, how) : nullptr;
    if (conflict == nullptr || context.has_fault()) return;
    std::ostringstream text;
    text << "two streams use the same memory: " << what << (how == Use::read ? " reads " : " writes ")
         << box.width << " bytes at 0x" << std::hex << row << " " << footprint.describe_conflict(*conflict);
    context.record_fault(text.str(), name_of(check::Kind::streams));
  };
  for (std::size_t z = 0; z < box.depth; ++z) {
    for (std::size_t y = 0; y < box.height; ++y) {
      const Address dst = box.dst.row_address(z, y), src = box.src.row_address(z, y);
      use(box.dst, dst, Use::write);
      if (!is_fill) use(box.src, src, Use::read);
      if (box.dst.space == Space::array) continue;
      is_fill || box.src.space == Space::array ? check::note_written(dst, box.width)
                                               : check::note_copied(dst, src, box.width);
    }
  }
  footprint.commit();
}

}  // namespace oro::backends::cpu
