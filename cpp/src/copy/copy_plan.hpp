// A strided copy reduced to its essentials, and cut into the boxes that drivers can copy.
#pragma once

#include <vector>

#include "memory/allocation.hpp"

namespace oro {

struct CopyAxis {
  std::int64_t count;
  std::int64_t dst_stride;  ///< Never negative.
  std::int64_t src_stride;
};

/// Runs of `width` contiguous bytes, repeated along `axes`, outermost first.
struct CopyPlan {
  /// The two layouts have one shape, with no size of 0, and one element size.
  CopyPlan(const Layout& dst, const Layout& src);

  bool is_flat() const { return axes.empty(); }

  Address dst, src;
  std::size_t width;
  std::vector<CopyAxis> axes;
};

/// Both ends are host memory, and do not overlap.
void copy_on_host(const CopyPlan& plan);

class Boxes {
 public:
  /// Picks as height and depth the two axes that leave the fewest driver calls.
  Boxes(CopyPlan plan, std::size_t max_pitch);

  std::size_t count() const { return count_; }
  /// Whether that many calls take longer than moving so many bytes to the host and back.
  bool cost_more_than(std::size_t bytes) const;
  /// Whether going round by the host is quicker than that many calls.
  bool are_too_many() const;
  /// With the queue's context current.
  void enqueue(const Queue& queue, backends::Space dst, backends::Space src) const;

 private:
  CopyPlan plan_;  ///< With the box's axes taken out.
  backends::BoxCopy box_;
  std::size_t count_ = 1;
};

/// A layout at address 0 with no gaps, whose axes run in the same order and directions as those of
/// `like`. Add the address of `count_bytes` free bytes to it.
Layout dense_like(const Layout& like);

}  // namespace oro
