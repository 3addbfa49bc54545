// Memory that crosses to or from another library in this process.
#pragma once

#include <vector>
#include "orochi_py/buffer.hpp"

namespace oro {

struct ForeignMemory {
  Layout layout;
  bool read_only = false;
  Owner owner;                 ///< Let go only after the work that we queued on the memory has run.
  Backend* backend = nullptr;  ///< Null to ask every back end in use.
  int ordinal = no_ordinal;    ///< The device of an empty array, whose address tells nothing.
  /// The stream on which the contents are ready. If it is a foreign one, operations that name no stream
  /// are queued there.
  StreamRef ready_on;
  /// Whether `ready_on` must wait for our work on other streams when the view goes.
  bool rejoin = false;
  /// Whether an address that no driver knows is ordinary host memory, rather than an error.
  bool may_be_pageable = false;
};

/// A view of someone else's memory.
OROCHI_API Buffer adopt(ForeignMemory memory);

/// Where an operation on `buffer` goes if it names no stream: its library's stream, or, if empty, the default
/// one. With it, the several steps of one operation stay together. It is valid while the buffer is.
OROCHI_API StreamRef stream_for(const Buffer& buffer);

/// Makes `stream` wait as it would for an operation on `buffer`, for work that the caller queues itself.
OROCHI_API void prepare(const Buffer& buffer, const StreamRef& stream);

/// Gets `buffer` ready for a library that will use it on `consumer`, which is made to wait for our work.
/// With no handle, nothing waits. The memory is not reused before the consumer's work has run.
OROCHI_API void lend(const Buffer& buffer, std::optional<std::uintptr_t> consumer);

namespace host {

/// The buffer's bytes are about to be adopted by their address: orders work on both. `lend` does this too.
OROCHI_API void note_alias(const Buffer& buffer);

/// For `Argument::Array::keeper`, in any number of launches. `owner` lasts as long as it and their work.
OROCHI_API Ref<Object> make_keeper(Owner owner);

/// Drops `owner` at the next call that lets go of other libraries' arrays, as every wait does.
OROCHI_API void drop_later(Owner owner);

/// Whether any `Stream` is being captured by this library. It asks no driver.
OROCHI_API bool any_capture_is_open();

// For a host with a cycle collector. `memory` is that of an `Argument` made from a buffer.

/// Null if the memory is ours.
OROCHI_API const Owner* owner_of(const Object& memory);
/// Whether that many references to the memory are all that keeps its owner.
OROCHI_API bool is_held_only_by(const Object& memory, std::uint32_t references);
/// Whether the work on each has run. It waits for a millisecond at most.
OROCHI_API std::vector<bool> which_are_idle(const std::vector<Object*>& memories);

}  // namespace host

}  // namespace oro
