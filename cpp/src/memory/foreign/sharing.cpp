#include "orochi_py/sharing.hpp"

#include "base/threads.hpp"
#include "base/undo.hpp"
#include "memory/allocation.hpp"
#include "stream/stream.hpp"

namespace oro {
namespace {

std::array<int, 3> place_of(const Device& device) {
  using A = DeviceAttribute;
  return {device.attribute(A::pci_domain_id), device.attribute(A::pci_bus_id),
          device.attribute(A::pci_device_id)};
}

std::string identity_of(const DeviceImpl& device) {
  device.require(Feature::ipc);
  std::string identity;
  device.backend.check(device.backend.driver->device_identity(device.ordinal, identity));
  return identity;
}

SharedHandle handle_for(const ContextImpl& context) {
  context.device.require(Feature::ipc);
  return {
      context.backend.name, place_of(context.device), base::process_id(), {}, identity_of(context.device)};
}

Lease context_for(const SharedHandle& shared, Context* context) {
  if (shared.process == base::process_id()) {
    throw std::invalid_argument("a shared handle is for other processes; this one has the object itself");
  }
  for (Device* device : backend(shared.backend).devices()) {
    if (place_of(*device) != shared.pci) continue;
    if (identity_of(impl(*device)) != shared.partition && !shared.partition.empty()) continue;
    if (context && &context->device() != device) {
      throw std::invalid_argument(
          text("the shared object is on ", device->label(), ", not in ", impl(*context)));
    }
    return context ? working_context(context) : context_on(impl(*device));
  }
  throw BackendUnavailableError("the device that holds the shared object is not visible to this process");
}

}  // namespace

SharedBuffer share(const Buffer& buffer) {
  Allocation& memory = memory_of(buffer);
  if (memory.context) memory.context->device.require(Feature::ipc);
  if (!memory.shareable || buffer.nbytes() == 0) {
    throw std::invalid_argument("only plain device memory can be shared: allocate it with pooled=False");
  }
  ContextImpl& context = *memory.context;
  const Scope scope(context);
  memory.wait_on_host();
  SharedBuffer shared{handle_for(context), layout_of(buffer), buffer.is_read_only()};
  const Address base = context.describe(buffer.address()).base;
  context.check(context.driver.export_memory(base, shared.handle.bytes));
  shared.layout.address -= base;
  return shared;
}

Buffer open_buffer(const SharedBuffer& shared, Context* context) {
  const Lease lease = context_for(shared.handle, context);
  const Scope scope(*lease);
  Address base = 0;
  lease->check(lease->driver.import_memory(shared.handle.bytes, base), "opening shared memory");
  Undo opened([&] { static_cast<void>(lease->driver.close_imported_memory(base)); });
  const Extent whole{base, base + lease->describe(base).size};
  auto memory = make_allocation(lease, MemoryKind::device, whole, "shared memory",
                                [base](Driver& driver) { return driver.close_imported_memory(base); });
  opened.cancel();
  memory->note_alias();  // Opening it twice gives the same address.
  Layout layout = shared.layout;
  layout.address += base;
  Buffer buffer = BufferAccess::make(std::move(memory), std::move(layout), shared.read_only);
  const Extent extent = extent_of(layout_of(buffer));
  if (extent.begin < base || extent.end > whole.end) {
    throw std::invalid_argument("the shared buffer's layout reaches outside its allocation");
  }
  return buffer;
}

SharedHandle share(Event& given) {
  EventImpl& event = impl(given);
  event.require_open();
  SharedHandle shared = handle_for(*event.context);
  if (!event.options.interprocess)
    throw std::invalid_argument("the event was not made with interprocess=True");
  call_in(*event.context, [&](Driver& driver) { return driver.export_event(event.handle, shared.bytes); });
  return shared;
}

Ref<Event> open_event(const SharedHandle& shared, Context* context) {
  const Lease lease = context_for(shared, context);
  Handle handle = nullptr;
  call_in(
      *lease, [&](Driver& driver) { return driver.import_event(shared.bytes, handle); },
      "opening a shared event");
  return new EventImpl(lease, handle, {false, true});
}

}  // namespace oro
