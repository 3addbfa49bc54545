// Taking in another library's memory as a buffer.
#include <algorithm>

#include "memory/foreign/foreign.hpp"
#include "orochi_py/foreign.hpp"
#include "orochi_py/pointer.hpp"

namespace oro {
namespace {

/// An allocator that grows by mapping, as torch's can, lays one array over several pieces, and HIP tells of
/// the first alone.
bool may_span_mappings(const PointerInfo& first, Extent extent) {
  constexpr std::size_t piece_unit = 2 << 20;
  if (first.size % piece_unit != 0 || first.is_stream_ordered.value_or(false) || !first.device) return false;
  const auto is_mapped = [&](Address address) {
    return pointer_info(address, &first.device->backend()).device == first.device;
  };
  return is_mapped(extent.begin) && is_mapped(extent.end - 1);
}

void require_within(const PointerInfo& info, const Layout& layout) {
  const Extent extent = extent_of(layout);
  // Pinned memory may span neighbouring registrations, and the driver tells of the first alone.
  if (info.size == 0 || info.kind == MemoryKind::pinned) return;
  const bool is_within = extent.begin >= info.base && extent.end <= info.base + info.size;
  if (!is_within && !may_span_mappings(info, extent)) {
    throw std::invalid_argument(text("an array of shape ", shape_text(layout.shape), " at ",
                                     as_pointer(layout.address), " reaches outside its allocation of ",
                                     info.size, " bytes at ", as_pointer(info.base)));
  }
}

}  // namespace

Buffer host_view(Layout layout, bool read_only, Owner owner) {
  require_usable_process();
  return foreign_view({}, std::move(layout), read_only, std::move(owner));
}

Buffer adopt(ForeignMemory foreign) {
  Layout& layout = foreign.layout;
  layout = layout_of(BufferAccess::make({}, layout));
  const bool is_empty = extent_of(layout).size() == 0;
  const PointerInfo info = is_empty ? PointerInfo{} : pointer_info(layout.address, foreign.backend);
  if (info.kind == MemoryKind::unregistered && foreign.may_be_pageable) {
    return host_view(std::move(layout), foreign.read_only, std::move(foreign.owner));
  }

  ResolvedPointer resolved{{}, layout.address};
  if (is_empty) {
    Backend& backend = foreign.backend ? *foreign.backend : working_backend();
    resolved.context = context_on(impl(backend.device(std::max(foreign.ordinal, 0)))).get();
  } else {
    resolved = resolve_pointer(layout.address, foreign.backend, true);
    require_within(info, layout);
    // A peer may reach the memory too, but the view belongs to the device that holds it.
    if (info.device && info.device != &resolved.context->device())
      resolved.context = info.device->primary_context();
  }

  Lease context = Lease::open(*resolved.context);
  std::optional<Queue> ready;
  if (foreign.ready_on) ready = Queue::of(foreign.ready_on, context.get());
  if (ready && &ready->context->backend != &context->backend) refuse_stream(*ready, *context);
  ForeignPlace place{std::move(context), is_empty ? MemoryKind::device : info.kind,
                     ready ? ready->timeline : nullptr};
  place.device_offset = static_cast<std::ptrdiff_t>(resolved.address - layout.address);
  if (ready && foreign.ready_on.foreign) place.home = &*ready;
  place.rejoin = foreign.rejoin;
  return foreign_view(std::move(place), std::move(layout), foreign.read_only, std::move(foreign.owner));
}

}  // namespace oro
