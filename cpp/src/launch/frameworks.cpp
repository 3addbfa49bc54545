// What a framework must know to launch our kernels on its own streams.
#include "orochi_py/launch.hpp"
#include "program/program.hpp"

namespace oro::host {

bool may_be_replayed(Kernel& kernel, Device& device) {
  const Lease context = Lease::open(*device.primary_context());
  const Entered entered(*context);
  return !context->backend.launches_wait && !impl(kernel).in(*context).function->module->has_variables;
}

Device& device_of_stream(Backend& backend, std::uintptr_t stream) {
  if (stream == 0) return backend.device(0);
  BackendImpl& own = impl(backend);
  Handle context = nullptr;
  own.check(own.driver->stream_context(as_pointer(stream), context));
  return own.registry.adopt(context)->device;
}

void raise_fault_if_synchronous(Device& device) {
  if (!impl(device).backend.traits.streams_are_synchronous) return;
  Queue(Lease::open(*device.primary_context())).wait_on_host();
}

}  // namespace oro::host
