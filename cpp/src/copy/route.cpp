#include "copy/route.hpp"

namespace oro::route {

Leader choose_leader(const End& dst, const End& src, const Stream& stream) {
  if (!dst.is_on_host() && !src.is_on_host() && dst.backend != src.backend) return Leader::both_vendors;
  const auto claim = [&](const End& end) {
    if (!end.is_on_host()) return end.has_home ? 5 : 4;
    if (stream.backend != none && !stream.is_of(end)) return 0;
    if (end.is_resident()) return end.backend_runs_on_host ? 2 : 3;
    return stream.is_given && dst.backend != none && src.backend != none ? 1 : 0;
  };
  if (claim(dst) == 0 && claim(src) == 0) return Leader::processor;
  return claim(src) > claim(dst) ? Leader::src : Leader::dst;
}

Route choose_route(const End& dst, const End& src, int backend, int device) {
  const auto is_resident = [&](const End& end) { return end.backend == backend && end.is_resident(); };
  const auto is_elsewhere = [&](const End& end) {
    return end.backend == backend && end.kind == MemoryKind::device && end.device != device;
  };
  if (is_elsewhere(dst) || is_elsewhere(src)) {
    if (!is_resident(dst) || !is_resident(src) || is_elsewhere(dst) == is_elsewhere(src))
      return is_elsewhere(dst) ? Route::dst_is_out_of_reach : Route::src_is_out_of_reach;
    return dst.is_closed_to_peers || src.is_closed_to_peers ? Route::between_devices_by_host
                                                            : Route::between_peers;
  }
  if (is_resident(dst) != is_resident(src)) return is_resident(dst) ? Route::upload : Route::download;
  return dst.backend == backend && src.backend == backend ? Route::on_device : Route::by_processor;
}

}  // namespace oro::route
