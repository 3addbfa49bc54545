// A launch: where it goes, whether its shape is allowed, and what it must wait for.
#include "launch/arguments.hpp"
#include "memory/foreign/foreign.hpp"
#include "stream/launched.hpp"
#include "texture/texture.hpp"

namespace oro {
namespace {

using Kind = Argument::Kind;

struct Arguments {
  const Argument* first;
  std::size_t count;
  const Argument* begin() const { return first; }
  const Argument* end() const { return first + count; }
};

/// Storage on the stack for the usual few, and on the heap for more.
template <class T, std::size_t Few>
class Scratch {
 public:
  explicit Scratch(std::size_t count) {
    if (count > Few) many_.resize(count);
  }
  T* data() { return many_.empty() ? few_.data() : many_.data(); }

 private:
  std::array<T, Few> few_;
  std::vector<T> many_;
};

/// As aligned as any kernel parameter can be.
struct alignas(128) Chunk {
  std::array<char, 128> bytes;
};

Queue queue_of_lent(const Argument::Array& array) {
  ContextImpl& primary = impl(*array.device).backend.registry.primary(impl(*array.device));
  if (array.stream == 0) return Queue(Lease::try_take(&primary));
  Queue queue = Queue::of(ForeignStream{array.stream, no_ordinal, {}}, &primary);
  queue.chosen = false;
  return queue;
}

/// The given stream; else that of a lent array, which is ordered in no other way; else that of the first
/// array whose library has one; else the default stream of the first memory on a device, or of the working
/// context.
Queue choose_queue(const StreamRef& stream, Arguments arguments) {
  if (stream.own) return Queue::of(stream, nullptr);
  const Allocation* homed = nullptr;
  ContextImpl* on_device = nullptr;
  ContextImpl* on_host = nullptr;
  for (const Argument& argument : arguments) {
    if (argument.kind == Kind::texture && !on_device)
      on_device = impl(*argument.texture).array->context.get();
    if (argument.kind != Kind::array) continue;
    const auto* memory = static_cast<const Allocation*>(argument.array.memory);
    if (!memory && argument.array.device) return queue_of_lent(argument.array);
    if (!memory || !memory->context) continue;
    if (memory->home && !homed) homed = memory;
    ContextImpl*& first = memory->kind == MemoryKind::device ? on_device : on_host;
    if (!first) first = memory->context.get();
  }
  if (homed && !stream) return queue_for(stream, *homed);
  return Queue::of(stream, on_device ? on_device : on_host);
}

[[noreturn, gnu::cold]] void refuse_shape(const Function& function, const ContextImpl& context,
                                          const std::string& what, std::uint64_t limit,
                                          const std::string& limit_name) {
  throw std::invalid_argument(text("kernel '", function.entry->name, "': ", what, " is above the limit of ",
                                   limit, " on ", context.device.label(), " (", limit_name, ")"));
}

void check_shape(const LaunchConfig& config, const Function& function, const ContextImpl& context) {
  const DeviceLimits& limits = context.device.limits;
  const std::array grid{config.grid.x, config.grid.y, config.grid.z};
  const std::array block{config.block.x, config.block.y, config.block.z};
  for (std::size_t i = 0; i < 3; ++i) {
    if (block[i] > limits.block[i]) {
      refuse_shape(function, context, text("a block of ", block[i], " in ", "xyz"[i]), limits.block[i],
                   text("MAX_BLOCK_DIM_", "XYZ"[i]));
    }
    if (grid[i] > limits.grid[i]) {
      refuse_shape(function, context, text("a grid of ", grid[i], " in ", "xyz"[i]), limits.grid[i],
                   text("MAX_GRID_DIM_", "XYZ"[i]));
    }
    const std::uint64_t threads = std::uint64_t{grid[i]} * block[i];
    if (threads > context.backend.traits.max_threads_per_dimension) {
      refuse_shape(function, context, text("a grid of ", threads, " threads in ", "xyz"[i]),
                   context.backend.traits.max_threads_per_dimension, "grid times block");
    }
  }
  const std::uint64_t threads = std::uint64_t{block[0]} * block[1] * block[2];
  if (threads > limits.block_threads) {
    refuse_shape(function, context, text("a block of ", threads, " threads"), limits.block_threads,
                 "MAX_THREADS_PER_BLOCK");
  }
  if (threads > function.max_threads) {
    refuse_shape(function, context, text("a block of ", threads, " threads"), function.max_threads,
                 "this kernel's own, from its registers or __launch_bounds__");
  }
}

void check_cooperative(const LaunchConfig& config, const Function& function, ContextImpl& context) {
  context.device.require(Feature::cooperative_launch);
  int blocks = 0;
  const auto threads = static_cast<int>(config.block.x * config.block.y * config.block.z);
  context.check(context.driver.occupancy(function.handle, threads, config.shared_bytes, blocks));
  const auto limit =
      static_cast<std::uint64_t>(blocks) * context.device.attribute(DeviceAttribute::multiprocessor_count);
  const std::uint64_t wanted = std::uint64_t{config.grid.x} * config.grid.y * config.grid.z;
  if (wanted > limit) {
    refuse_shape(function, context, text("a cooperative grid of ", wanted, " blocks"), limit,
                 "the blocks that can run at once");
  }
}

/// An earlier launch on another stream may still be using the memory of a lent array.
[[gnu::noinline]] void order_after_held(const Queue& queue, const Argument::Array& array) {
  retry_postponed(Sweep::until_one_is_busy);
  const Scope scope(*queue.context);
  for (const auto& timeline : timelines_holding({array.address, array.address + array.nbytes})) {
    order_after(queue, *timeline);
  }
}

void announce(const Queue& queue, Module& module, Arguments arguments) {
  for (const Argument& argument : arguments) {
    if (argument.kind == Kind::texture) impl(*argument.texture).use(queue);
    if (argument.kind != Kind::array) continue;
    if (argument.array.memory) {
      static_cast<Allocation*>(argument.array.memory)->use(queue);
    } else if (held_foreign_count.load(std::memory_order_relaxed) != 0) {
      order_after_held(queue, argument.array);
    }
  }
  if (module.has_visible_variables.load(std::memory_order_relaxed)) module.usage.use(queue, module);
  if (const auto capture = queue.timeline->capture()) capture->keep(module, &module.usage);
}

[[gnu::noinline]] void launch_any(KernelImpl& kernel, const LaunchConfig& config, const Argument* given,
                                  std::size_t count) {
  require_usable_process();
  const Arguments arguments{given, count};
  const Queue queue = choose_queue(config.stream, arguments);
  ContextImpl& context = *queue.context;
  context.require_open();
  const Entered entered(context);
  const BoundFunction bound = kernel.in(context);
  Function& function = *bound.function;

  if (count != function.offsets.size()) refuse_argument_count(*function.entry, count);
  Scratch<Chunk, 4> packed((function.packed_size + sizeof(Chunk) - 1) / sizeof(Chunk));
  Scratch<void*, 32> pointers(count);
  char* bytes = reinterpret_cast<char*>(packed.data());
  for (std::size_t i = 0; i < count; ++i) {
    pointers.data()[i] = bytes + function.offsets[i];
    encode_argument(*function.entry, i, given[i], context, bytes + function.offsets[i]);
  }
  check_shape(config, function, context);
  if (config.shared_bytes > function.shared_allowed.load(std::memory_order_relaxed)) {
    function.module->allow_shared(context, function, config.shared_bytes);
  }
  if (config.cooperative) check_cooperative(config, function, context);

  announce(queue, *function.module, arguments);
  const Status status =
      context.driver.launch({function.handle, config.grid, config.block, config.shared_bytes, queue.stream,
                             pointers.data(), bytes, function.packed_size, config.cooperative});
  if (!status.ok()) refuse_launch(function, context, status);
  note_launch(context, queue.stream, queue.timeline, function.entry->name);
}

}  // namespace

Launcher::Launcher(Ref<Kernel> kernel, LaunchConfig config)
    : kernel_(std::move(kernel)), config_(std::move(config)) {
  if (!kernel_) throw std::invalid_argument("a launcher needs a kernel");
  for (const Dim3* size : {&config_.grid, &config_.block}) {
    if (size->x != 0 && size->y != 0 && size->z != 0) continue;
    throw std::invalid_argument(text("kernel '", kernel_->name(), "': the ",
                                     size == &config_.grid ? "grid" : "block", " (", size->x, ", ", size->y,
                                     ", ", size->z, ") is empty; each size must be at least 1"));
  }
}

void refuse_launch(const Function& function, ContextImpl& context, Status status) {
  context.fail(status, text("launching kernel '", function.entry->name, "'"));
}

[[gnu::hot]] void Launcher::launch(const Argument* arguments, std::size_t count) const {
  KernelImpl& kernel = impl(*kernel_);
  const Function* recent = kernel.recent.load(std::memory_order_acquire);
  if (!recent || !recent->quick.try_launch(*recent, config_, arguments, count))
    launch_any(kernel, config_, arguments, count);
}

}  // namespace oro
