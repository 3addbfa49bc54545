#include "copy/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "program/own_kernels.hpp"
#include "program/program.hpp"

namespace oro {
namespace {

// As in orochi/copy_kernels.h.
constexpr std::uint32_t threads = 256;
constexpr std::size_t most_axes = 9, widest_unit = 16;
struct Walk {
  struct Axis {
    std::uint32_t count, multiplier, shift;
    std::int32_t dst_stride, src_stride;
  };
  Address dst, src;
  std::uint32_t total, rank;
  std::array<std::uint32_t, 2> edge;
  std::array<Axis, most_axes> axes;
};

/// A kernel template and its three arguments.
enum class Method : std::uint8_t { gather, fill, tiles };
using Instance = std::tuple<Method, std::size_t, std::size_t, std::size_t>;

Kernel& kernel_of(const Instance& instance) {
  static auto& known = *new OwnKernels<Instance>;
  return *known.get(instance, [&] {
    constexpr std::array names{"gather", "fill", "tiles"};
    const auto [method, size, second, third] = instance;
    return own_kernels("orochi_copy.cu", "#include <orochi/copy_kernels.h>\n",
                       {text("orochi::copy::", names.at(static_cast<std::size_t>(method)), "<", size, ", ",
                             second, ", ", third, ">")});
  })[0];
}

struct Availability final : Attachment {
  explicit Availability(ContextImpl& /*context*/) {}
  std::atomic<bool> has_failed{false};
};

/// A plan in units, innermost axis first.
struct Job {
  Job(const CopyPlan& plan, bool reads)
      : dst(plan.dst), src(reads ? plan.src : 0), unit(widest_unit | plan.width | dst | src) {
    for (const CopyAxis& axis : plan.axes)
      unit |= static_cast<std::size_t>(axis.dst_stride | (reads ? axis.src_stride : 0));
    unit &= 0 - unit;
    const auto size = static_cast<std::int64_t>(unit);
    if (plan.width != unit || plan.is_flat())
      axes.push_back({static_cast<std::int64_t>(plan.width) / size, 1, reads ? 1 : 0});
    for (auto axis = plan.axes.rbegin(); axis != plan.axes.rend(); ++axis)
      axes.push_back({axis->count, axis->dst_stride / size, reads ? axis->src_stride / size : 0});
  }

  /// Puts the source's fastest axis second, if that is not the first, and gives a tile for the two.
  std::optional<Instance> try_tiles() {
    const auto pace = [](const CopyAxis& axis) {
      return axis.src_stride == 0 ? INT64_MAX : std::abs(axis.src_stride);
    };
    const auto fastest = std::min_element(axes.begin(), axes.end(),
                                          [&](const auto& a, const auto& b) { return pace(a) < pace(b); });
    constexpr std::int64_t fewest = 1024;
    if (fastest == axes.begin() || axes[0].src_stride == 0 || axes[0].count * fastest->count < fewest)
      return std::nullopt;
    std::rotate(axes.begin() + 1, fastest, fastest + 1);
    const std::size_t area = std::min<std::size_t>(4096, (16 << 10) / unit), side = area == 4096 ? 64 : 32;
    const auto fitting = [&](const CopyAxis& axis) {
      std::size_t size = 2;
      while (size < side && static_cast<std::int64_t>(size) < axis.count) size *= 2;
      return size;
    };
    const std::size_t wide = axes[0].count < axes[1].count ? fitting(axes[0]) : area / fitting(axes[1]);
    return Instance{Method::tiles, unit, wide, area / wide};
  }

  Instance by_element(Method method) const {
    return {method, unit, axes.size() <= 3 ? axes.size() : most_axes, unit <= 4 && axes.size() <= 3 ? 8 : 4};
  }

  Address dst, src;
  std::size_t unit;
  std::vector<CopyAxis> axes;
};

Walk::Axis walk_along(std::int64_t count, const CopyAxis& axis) {
  std::uint32_t shift = 0;
  while ((std::int64_t{1} << shift) < count) ++shift;
  const auto multiplier =
      static_cast<std::uint32_t>((((std::int64_t{1} << shift) - count) << 32) / count + 1);
  return {static_cast<std::uint32_t>(count), multiplier, shift, static_cast<std::int32_t>(axis.dst_stride),
          static_cast<std::int32_t>(axis.src_stride)};
}

class Launches {
 public:
  Launches(const Queue& queue, const Instance& instance) : queue_(queue), instance_(instance) {
    ContextImpl& context = *queue.context;
    if (!may_have_copy_kernels(context)) return;
    try {
      bound_ = impl(kernel_of(instance)).in(context);
    } catch (const OutOfMemoryError&) {  // NOLINT(bugprone-empty-catch): there may be room next time.
    } catch (const Error&) {
      context.attached<Availability>().has_failed = true;
    }
  }
  explicit operator bool() const { return bound_.function != nullptr; }

  /// Halves the axis that reaches furthest until all numbers fit.
  void run(const Job& job, const char* value) const {
    const auto reach = [](const CopyAxis& axis) {
      return (axis.count - 1) * std::max(axis.dst_stride, std::abs(axis.src_stride));
    };
    std::int64_t span = 0;
    for (const CopyAxis& axis : job.axes) span += reach(axis);
    if (span < INT32_MAX) return launch(job, value);
    Job part = job;
    CopyAxis& axis = *std::max_element(part.axes.begin(), part.axes.end(),
                                       [&](const auto& a, const auto& b) { return reach(a) < reach(b); });
    const std::int64_t count = axis.count, half = count / 2, unit = static_cast<std::int64_t>(job.unit);
    axis.count = half;
    run(part, value);
    part.dst += half * axis.dst_stride * unit;
    part.src += half * axis.src_stride * unit;
    axis.count = count - half;
    run(part, value);
  }

 private:
  void launch(const Job& job, const char* value) const {
    const auto [method, size, second, third] = instance_;
    struct {
      Walk walk;
      std::array<char, 2 * widest_unit> rest;
    } packed{{job.dst, job.src, 1, static_cast<std::uint32_t>(job.axes.size()), {}, {}}, {}};
    Walk& walk = packed.walk;
    for (std::size_t i = 0; i < job.axes.size(); ++i) {
      std::int64_t count = job.axes[i].count;
      if (method == Method::tiles && i < 2) {
        walk.edge[i] = static_cast<std::uint32_t>(count);
        count = (count - 1) / static_cast<std::int64_t>(i == 0 ? second : third) + 1;
      }
      walk.axes[i] = walk_along(count, job.axes[i]);
      walk.total *= walk.axes[i].count;
    }
    const std::size_t value_at = (sizeof walk + size - 1) / size * size;
    std::array<void*, 2> arguments{&walk, reinterpret_cast<char*>(&packed) + value_at};
    if (value) std::memcpy(arguments[1], value, size);
    const auto blocks = method == Method::tiles
                            ? walk.total
                            : static_cast<std::uint32_t>((walk.total - 1) / (threads * third) + 1);
    ContextImpl& context = *queue_.context;
    context.check(context.driver.launch({bound_.function->handle, blocks, threads, 0, queue_.stream,
                                         arguments.data(), &packed, value ? value_at + size : sizeof walk}),
                  "launching a copy or a fill");
  }

  const Queue& queue_;
  const Instance instance_;
  BoundFunction bound_{};
};

}  // namespace

bool may_have_copy_kernels(ContextImpl& context) {
  return !context.backend.traits.checks_kernels && !context.attached<Availability>().has_failed;
}

bool is_worth_a_kernel(const Queue& queue, const CopyPlan& plan) {
  std::size_t runs = 1;
  for (const CopyAxis& axis : plan.axes) runs *= axis.count;
  const std::size_t bytes = runs * plan.width;
  const auto calls = [&] { return Boxes(plan, queue.context->device.limits.pitch).count(); };
  // The host's compiler takes a second, and its driver's calls are loops like the kernel's.
  if (queue.context->backend.traits.runs_on_host)
    return runs >= (1 << 20) || (queue.is_being_captured() && calls() > 4096);
  return runs > 1024 || bytes > (64 << 10) || calls() > 2;
}

bool suits_kernels(const ContextImpl& context, const Allocation& memory) {
  return memory.kind == MemoryKind::device ||
         (memory.kind == MemoryKind::managed && context.device.supports(Feature::managed_advice));
}

bool try_copy_by_kernel(const Queue& queue, const CopyPlan& plan, const std::function<void()>& announce) {
  Job job(plan, true);
  if (job.axes.size() > most_axes) return false;
  // On the host a barrier costs more than a tile saves.
  const auto tiles = queue.context->backend.traits.runs_on_host ? std::nullopt : job.try_tiles();
  const Launches launches(queue, tiles.value_or(job.by_element(Method::gather)));
  if (!launches) return false;
  announce();
  launches.run(job, nullptr);
  return true;
}

bool try_fill_by_kernel(const Queue& queue, const CopyPlan& plan, const char* element, std::size_t size) {
  const Job job(plan, false);
  if (job.axes.size() > most_axes || job.unit % size != 0) return false;
  const Launches launches(queue, job.by_element(Method::fill));
  if (!launches) return false;
  std::array<char, widest_unit> value{};
  for (std::size_t at = 0; at < value.size(); at += size) std::memcpy(&value[at], element, size);
  launches.run(job, value.data());
  return true;
}

}  // namespace oro
