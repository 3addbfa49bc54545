#include "copy/copy_plan.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace oro {
namespace {

template <class Visit>
void for_each_offset(const CopyAxis* axis, const CopyAxis* end, Address dst, Address src,
                     const Visit& visit) {
  if (axis == end) return visit(dst, src);
  for (std::int64_t i = 0; i < axis->count; ++i, dst += axis->dst_stride, src += axis->src_stride) {
    if (axis + 1 == end) {
      visit(dst, src);
    } else {
      for_each_offset(axis + 1, end, dst, src, visit);
    }
  }
}

template <class Visit>
void for_each_run(const CopyPlan& plan, const Visit& visit) {
  for_each_offset(plan.axes.data(), plan.axes.data() + plan.axes.size(), plan.dst, plan.src, visit);
}

// A constant width turns memcpy into one move.
template <std::size_t Width>
void copy_runs(const CopyPlan& plan) {
  for_each_run(plan, [](Address dst, Address src) { std::memcpy(as_pointer(dst), as_pointer(src), Width); });
}

bool can_be_rows(const CopyAxis& axis, std::size_t width, std::size_t max_pitch) {
  const auto fits = [&](std::int64_t stride) {
    return stride >= static_cast<std::int64_t>(width) && static_cast<std::size_t>(stride) <= max_pitch;
  };
  return fits(axis.dst_stride) && fits(axis.src_stride);
}

bool can_be_slices(const CopyAxis& axis, const CopyAxis& rows) {
  const auto fits = [&](std::int64_t stride, std::int64_t pitch) {
    return stride % pitch == 0 && stride / pitch >= rows.count;
  };
  return fits(axis.dst_stride, rows.dst_stride) && fits(axis.src_stride, rows.src_stride);
}

}  // namespace

CopyPlan::CopyPlan(const Layout& to, const Layout& from)
    : dst(to.address), src(from.address), width(to.dtype.size) {
  std::array<CopyAxis, Dims::max_size> found;  // NOLINT(*-member-init): only `count` entries are read.
  std::size_t count = 0;
  for (std::size_t i = 0; i < to.shape.size(); ++i) {
    CopyAxis axis{to.shape[i], to.strides[i], from.strides[i]};
    if (axis.count == 1) continue;
    if (axis.dst_stride < 0) {
      dst += (axis.count - 1) * axis.dst_stride;
      src += (axis.count - 1) * axis.src_stride;
      axis = {axis.count, -axis.dst_stride, -axis.src_stride};
    }
    found[count++] = axis;
  }
  std::sort(found.begin(), found.begin() + count,
            [](const CopyAxis& a, const CopyAxis& b) { return a.dst_stride < b.dst_stride; });
  for (std::size_t i = 0; i < count; ++i) {
    const CopyAxis& axis = found[i];
    const auto run = static_cast<std::int64_t>(width);
    if (axes.empty() && axis.dst_stride == run && axis.src_stride == run) {
      width *= axis.count;
    } else if (!axes.empty() && axis.dst_stride == axes.back().dst_stride * axes.back().count &&
               axis.src_stride == axes.back().src_stride * axes.back().count) {
      axes.back().count *= axis.count;
    } else {
      axes.push_back(axis);
    }
  }
  std::reverse(axes.begin(), axes.end());
}

void copy_on_host(const CopyPlan& plan) {
  switch (plan.width) {
    case 1:
      return copy_runs<1>(plan);
    case 2:
      return copy_runs<2>(plan);
    case 4:
      return copy_runs<4>(plan);
    case 8:
      return copy_runs<8>(plan);
    default:
      for_each_run(
          plan, [&](Address dst, Address src) { std::memcpy(as_pointer(dst), as_pointer(src), plan.width); });
  }
}

Boxes::Boxes(CopyPlan plan, std::size_t max_pitch) : plan_(std::move(plan)) {
  box_.width = plan_.width;
  const CopyAxis* rows = nullptr;
  const CopyAxis* slices = nullptr;
  std::int64_t covered = 1;
  const auto consider = [&](const CopyAxis& as_rows, const CopyAxis* as_slices) {
    const std::int64_t runs = as_rows.count * (as_slices ? as_slices->count : 1);
    if (runs <= covered) return;
    covered = runs;
    rows = &as_rows;
    slices = as_slices;
  };
  for (const CopyAxis& axis : plan_.axes) {
    if (!can_be_rows(axis, plan_.width, max_pitch)) continue;
    consider(axis, nullptr);
    for (const CopyAxis& outer : plan_.axes) {
      if (&outer != &axis && can_be_slices(outer, axis)) consider(axis, &outer);
    }
  }
  if (rows) {
    box_.height = box_.dst.rows = box_.src.rows = rows->count;
    box_.dst.pitch = rows->dst_stride;
    box_.src.pitch = rows->src_stride;
  }
  if (slices) {
    box_.depth = slices->count;
    box_.dst.rows = slices->dst_stride / rows->dst_stride;
    box_.src.rows = slices->src_stride / rows->src_stride;
  }
  std::vector<CopyAxis> rest;
  for (const CopyAxis& axis : plan_.axes) {
    if (&axis == rows || &axis == slices) continue;
    rest.push_back(axis);
    count_ *= axis.count;
  }
  plan_.axes = std::move(rest);
}

bool Boxes::cost_more_than(std::size_t bytes) const {
  constexpr std::size_t bytes_worth_a_call = 32 << 10;
  return bytes / bytes_worth_a_call < count_;
}

bool Boxes::are_too_many() const {
  constexpr std::size_t always_fine = 64;
  return count_ > always_fine && cost_more_than(count_ * box_.width * box_.height * box_.depth);
}

void Boxes::enqueue(const Queue& queue, backends::Space dst_space, backends::Space src_space) const {
  ContextImpl& context = *queue.context;
  backends::BoxCopy box = box_;
  box.dst.space = dst_space;
  box.src.space = src_space;
  for_each_run(plan_, [&](Address dst, Address src) {
    box.dst.address = dst;
    box.src.address = src;
    context.check(box.height == 1 ? context.driver.copy(dst, src, box.width, queue.stream)
                                  : context.driver.copy_box(box, queue.stream));
  });
}

Layout dense_like(const Layout& like) {
  Dims order = like.shape;
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
    return std::pair(std::abs(like.strides[a]), b) < std::pair(std::abs(like.strides[b]), a);
  });
  Layout dense{0, like.dtype, like.shape, like.strides};
  std::int64_t stride = like.dtype.size;
  for (const std::int64_t axis : order) {
    const bool reversed = like.strides[axis] < 0;
    dense.strides[axis] = reversed ? -stride : stride;
    if (reversed) dense.address += (like.shape[axis] - 1) * stride;
    stride *= like.shape[axis];
  }
  return dense;
}

}  // namespace oro
