// Which way a copy goes: a pure function of what is known about its two ends and its stream.
#pragma once

#include <cstdint>

#include "orochi_py/vocabulary.hpp"

namespace oro::route {

/// Back ends and devices are only compared, so any numbers serve.
inline constexpr int none = -1;

struct End {
  MemoryKind kind = MemoryKind::unregistered;
  int backend = none;  ///< None for ordinary host memory.
  int device = none;
  bool backend_runs_on_host = false;
  bool has_home = false;  ///< Its library has a stream for it.
  bool is_closed_to_peers = false;

  bool is_on_host() const { return kind != MemoryKind::device || backend_runs_on_host; }
  /// Device or managed memory, which its own driver should move.
  bool is_resident() const { return kind == MemoryKind::device || kind == MemoryKind::managed; }
};

struct Stream {
  bool is_given = false;
  int backend = none;  ///< None for another library's stream, which is taken to be of the leader's.

  bool is_of(const End& end) const { return backend != none && backend == end.backend; }
};

/// Who does the work.
enum class Leader : std::uint8_t { processor, dst, src, both_vendors };

Leader choose_leader(const End& dst, const End& src, const Stream& stream);

enum class Route : std::uint8_t {
  upload,
  download,
  on_device,
  between_peers,
  between_devices_by_host,
  by_processor,
  dst_is_out_of_reach,
  src_is_out_of_reach,
};

/// For a copy that one end leads, on a stream of that back end and device.
Route choose_route(const End& dst, const End& src, int backend, int device);

}  // namespace oro::route
