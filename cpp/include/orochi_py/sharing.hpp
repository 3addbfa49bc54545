// Buffers and events that another process on this machine can open.
#pragma once

#include <array>
#include <string>

#include "orochi_py/buffer.hpp"

namespace oro {

/// Plain data, to be sent by any means.
struct SharedHandle {
  std::string backend;
  /// The device's place on the bus, since the other process may number its devices differently.
  std::array<int, 3> pci{};
  std::int64_t process = 0;
  std::array<char, 64> bytes{};
  /// Bytes that tell apart the partitions at one place on the bus. If it is empty, the first is taken.
  std::string partition{};
};

struct SharedBuffer {
  SharedHandle handle;
  Layout layout;  ///< Its address is an offset into the allocation.
  bool read_only = false;
};

/// Waits for the work queued on the buffer, which must be plain device memory (`pooled = false`), and
/// must be kept until the other process has closed its view.
OROCHI_API SharedBuffer share(const Buffer& buffer);
OROCHI_API Buffer open_buffer(const SharedBuffer& shared, Context* context = nullptr);

/// The event must have been made with `interprocess`.
OROCHI_API SharedHandle share(Event& event);
OROCHI_API Ref<Event> open_event(const SharedHandle& shared, Context* context = nullptr);

}  // namespace oro
