#include "launch/quick_launch.hpp"

#include <cmath>

#include "memory/foreign/foreign.hpp"
#include "program/program.hpp"
#include "stream/launched.hpp"
#include "stream/stream.hpp"
#include "types/numbers.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

/// Being cold, it makes the compiler lay the plain case out as one straight run.
[[gnu::cold, gnu::noinline]] bool decline() {
  asm("");
  return false;
}

inline bool is_rare(bool condition) { return __builtin_expect(condition, false); }

Kind kind_taken_by(const Parameter& parameter) {
  const DType element = parameter.element;
  if (parameter.lanes != 1 || element.kind == DType::opaque || element.size > 8) return Kind::unknown;
  if (parameter.kind == Parameter::Kind::pointer) {
    return parameter.pointee_alignment <= element.size ? Kind::array : Kind::unknown;
  }
  if (parameter.kind != Parameter::Kind::scalar || element.size < 4) return Kind::unknown;
  if (element.kind == DType::integer || element.kind == DType::unsigned_integer) return Kind::integer;
  return element.kind == DType::real ? Kind::real : Kind::unknown;
}

bool is_ready(const Allocation& memory, const ContextImpl& context, const Timeline* timeline, bool chosen) {
  return memory.context.get() == &context && memory.kind == MemoryKind::device &&
         memory.own_access.load(std::memory_order_relaxed) == Access::read_write &&
         memory.was_used.load(std::memory_order_relaxed) && memory.usage.is_in_order(timeline, chosen) &&
         (!memory.home || chosen || memory.home == timeline);
}

/// Another library's stream is taken as it is, unless it may be ours, handed back during a capture.
bool is_ready(const Argument::Array& lent, const ContextImpl& context) {
  return lent.device == &context.device && held_foreign_count.load(std::memory_order_relaxed) == 0 &&
         (lent.stream == 0 || !Capture::any_is_open());
}

}  // namespace

void QuickLaunch::prepare(const Function& function, ContextImpl& context) {
  const auto& parameters = function.entry->parameters;
  if (context.ownership != Ownership::primary || parameters.size() > most) return;
  if (function.packed_size > most * sizeof(std::uint64_t)) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    slots_[i] = {kind_taken_by(parameter), parameter.is_const, parameter.element.kind,
                 static_cast<std::uint8_t>(parameter.element.size), function.offsets[i]};
    if (slots_[i].takes == Kind::unknown) return;
  }
  const DeviceLimits& limits = context.device.limits;
  const auto grid = [&](std::size_t i) {
    const std::uint64_t with_any_block = context.backend.traits.max_threads_per_dimension / limits.block[i];
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(limits.grid[i], with_any_block));
  };
  grid_ = {grid(0), grid(1), grid(2)};
  block_ = {limits.block[0], limits.block[1], limits.block[2]};
  threads_ = std::min(function.max_threads, limits.block_threads);
  context_ = &context;
  count_ = parameters.size();
}

inline bool QuickLaunch::write_number(Slot slot, const Argument& argument, char* out) {
  if (slot.takes == Kind::real) {
    const auto narrow = static_cast<float>(argument.real[0]);
    slot.size == 4 ? store(out, narrow) : store(out, argument.real[0]);
    return !std::isinf(narrow);
  }
  const Argument::Integer& integer = argument.integer;
  const std::uint64_t bits = integer.negative ? 0 - integer.magnitude : integer.magnitude;
  slot.size == 4 ? store(out, static_cast<std::uint32_t>(bits)) : store(out, bits);
  // Within the signed range, which suits both signs of the parameter.
  return integer.magnitude >> (slot.size * 8U - 1) == 0 && !integer.beyond_64_bits &&
         (!integer.negative || slot.kind == DType::integer);
}

inline bool QuickLaunch::is_within_limits(const LaunchConfig& config) const {
  const Dim3 grid = config.grid, block = config.block;
  return grid.x <= grid_.x && grid.y <= grid_.y && grid.z <= grid_.z && block.x <= block_.x &&
         block.y <= block_.y && block.z <= block_.z && std::uint64_t{block.x} * block.y * block.z <= threads_;
}

[[gnu::hot]] bool QuickLaunch::try_launch(const Function& function, const LaunchConfig& config,
                                          const Argument* arguments, std::size_t count) const {
  if (count != count_ || config.stream.foreign || config.cooperative || !is_within_limits(config))
    return decline();
  if (config.shared_bytes > function.shared_allowed.load(std::memory_order_relaxed)) return decline();
  if (function.module->has_visible_variables.load(std::memory_order_relaxed)) return decline();
  ContextImpl& context = *context_;
  const auto* own = static_cast<const StreamImpl*>(config.stream.own.get());
  const auto pass = own ? own->timeline->pass() : CaptureGate::Pass();
  if (own && (own->context.get() != &context || own->closed() || own->timeline->has_capture()))
    return decline();
  const Timeline* timeline = own ? own->timeline.get() : &Timeline::of_default_stream(context);

  alignas(std::uint64_t) std::array<char, most * sizeof(std::uint64_t)> packed;
  std::array<void*, most> pointers;
  const Argument::Array* lent = nullptr;
  bool is_placed = own != nullptr;  // Whether the stream or a buffer puts the launch on `timeline`.
  for (std::size_t i = 0; i < count; ++i) {
    const Slot& slot = slots_[i];
    const Argument& argument = arguments[i];
    char* out = packed.data() + slot.offset;
    pointers[i] = out;
    if (argument.kind != slot.takes) return decline();
    if (slot.takes != Kind::array) {
      if (!write_number(slot, argument, out)) return decline();
      continue;
    }
    const Argument::Array& array = argument.array;
    if (array.dtype.kind != slot.kind || array.dtype.size != slot.size || !array.contiguous) return decline();
    if (array.read_only > slot.is_const || (array.address & (slot.size - 1U)) != 0) return decline();
    store(out, array.address);
    if (array.memory) {
      if (!is_ready(*static_cast<const Allocation*>(array.memory), context, timeline, own)) return decline();
      is_placed = true;
    } else {
      if (!is_ready(array, context)) return decline();
      lent = &array;
    }
  }
  if (lent ? is_placed && (own || lent->stream != 0) : !is_placed) return decline();
  Handle stream = own ? own->handle : as_pointer(lent ? lent->stream : 0);
  // Written before the context is asked for, so that the back end does not stall on stores still in flight.
  const backends::Launch launch{
      function.handle, config.grid,          config.block, config.shared_bytes, stream, pointers.data(),
      packed.data(),   function.packed_size, false};

  ContextSwitch entered(context.backend);
  if (is_rare(!context.is(entered.previous()))) {
    // After a reset, arrays of other libraries belong to the new primary context.
    if (context.ask_if_lost()) return decline();
    entered.switch_to(context.identity.handle);
  }
  const Status status = context.driver.launch(launch);
  if (!status.ok()) refuse_launch(function, context, status);
  note_launch(context, stream, nullptr, function.entry->name);
  return true;
}

}  // namespace oro
