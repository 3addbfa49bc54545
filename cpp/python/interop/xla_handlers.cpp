#include "interop/xla_handlers.hpp"

#include "interop/xla_call.hpp"

namespace oro::python::xla {
namespace {

constexpr std::array<std::string_view, 3> backends_served{"cpu", "cuda", "hip"};

std::atomic<int> spoken_minor{oldest_minor};

Error* new_error(const Frame& frame, int code, const char* message) {
  NewError error{{offsetof(NewError, code) + sizeof error.code, nullptr}, message, code};
  return frame.api->new_error(&error);
}

Error* launch_for_xla(const Frame& frame, Backend& backend, bool has_streams) {
  const Attributes& attributes = frame.attributes;
  const auto* words = attributes.count == 1 && attributes.types[0] == array_attribute
                          ? static_cast<const ArrayAttribute*>(attributes.values[0])
                          : nullptr;
  if (!words || words->element_type != int64_elements)
    throw std::invalid_argument("this target is for orochi_py.jax.launch alone");
  StreamQuery query{{sizeof query, nullptr}, frame.context, nullptr};
  if (Error* error = has_streams ? frame.api->get_stream(&query) : nullptr) return error;
  const auto stream = reinterpret_cast<std::uintptr_t>(query.stream);
  Device& device = host::device_of_stream(backend, stream);

  CallReader reader(static_cast<const std::int64_t*>(words->data), words->count, frame.operands,
                    frame.results, device, stream);
  const Launcher launcher = reader.read_launcher();
  const Argument::Sequence arguments = reader.read_arguments();
  launcher.launch_unordered(arguments.items, arguments.size);
  host::raise_fault_if_synchronous(device);
  return nullptr;
}

template <std::size_t Index, bool IsRecordable>
Error* serve_xla(Frame* frame) {
  if (Extension* extension = frame->head.extensions; extension && extension->type == metadata_extension) {
    Metadata& metadata = *reinterpret_cast<MetadataExtension*>(extension)->metadata;
    metadata.version = {{sizeof(Version), nullptr}, 0, spoken_minor};
    metadata.traits = IsRecordable ? may_be_recorded : 0;
    return nullptr;
  }
  if (frame->stage != execute_stage) return nullptr;
  try {
    static std::atomic<Backend*> opened{nullptr};
    if (!opened) opened = &backend(backends_served[Index]);
    return launch_for_xla(*frame, *opened, backends_served[Index] != "cpu");
  } catch (const std::invalid_argument& error) {
    return new_error(*frame, invalid_argument, error.what());
  } catch (const std::exception& error) {
    return new_error(*frame, internal_error, error.what());
  }
}

}  // namespace

Handler* handler_for(std::string_view backend, bool is_recordable, int minor) {
  // XLA takes a range of versions that ends with its own.
  spoken_minor = std::clamp(minor, oldest_minor, newest_minor);
  if (backend == backends_served[0]) return serve_xla<0, false>;
  if (backend == backends_served[1]) return is_recordable ? serve_xla<1, true> : serve_xla<1, false>;
  if (backend == backends_served[2]) return is_recordable ? serve_xla<2, true> : serve_xla<2, false>;
  throw std::invalid_argument("JAX has no platform for the back end '" + std::string(backend) + "'");
}

}  // namespace oro::python::xla
