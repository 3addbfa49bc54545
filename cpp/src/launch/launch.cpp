// The one path of a launch: where it goes, what it must wait for, and the steps of its plan.
#include "launch/arrays.hpp"
#include "launch/checked.hpp"
#include "launch/plan.hpp"
#include "memory/allocation.hpp"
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
    if (count > Few) use_heap(count);
  }
  T* data() const { return data_; }

 private:
  [[gnu::cold, gnu::noinline]] void use_heap(std::size_t count) {
    many_.resize(count);
    data_ = many_.data();
  }

  std::array<T, Few> few_;
  std::vector<T> many_;
  T* data_ = few_.data();
};

/// As aligned as any kernel parameter can be.
struct alignas(128) Chunk {
  std::array<char, 128> bytes;
};

ContextImpl& context_of_borrowed(const Argument::Array& array) {
  return impl(*array.device).backend.registry.primary(impl(*array.device));
}

Queue home_of_borrowed(const Argument::Array& array) {
  ContextImpl& primary = context_of_borrowed(array);
  if (array.stream == 0) return Queue(Lease::try_take(&primary));
  Queue queue = Queue::of(
      ForeignStream{array.stream, no_ordinal, array.stream_owner ? *array.stream_owner : Owner()}, &primary);
  queue.chosen = false;
  return queue;
}

/// The first arguments of each sort, from which the place of the launch follows.
struct Places {
  void look_at(Arguments arguments) {
    for (const Argument& argument : arguments) {
      if (argument.kind == Kind::array) {
        look_at(argument.array);
      } else if (argument.kind == Kind::sequence) {
        look_at({argument.sequence.items, argument.sequence.size});
      } else if (argument.kind == Kind::texture && !on_device) {
        on_device = impl(*argument.texture).array->context.get();
      }
    }
  }
  void look_at(const Argument::Array& array) {
    const auto* memory = static_cast<const Allocation*>(array.memory);
    if (!memory && array.device && !borrowed) borrowed = &array;
    if (!memory || !memory->context) return;
    if (memory->home && !homed) homed = memory;
    ContextImpl*& first = memory->kind == MemoryKind::device ? on_device : on_host;
    if (!first) first = memory->context.get();
  }

  /// The given stream; else that of a borrowed array; else that of the first array whose library has one;
  /// else the default stream of the first memory on a device, or of the working context.
  Queue queue(const StreamRef& stream) const {
    if (borrowed)
      return stream ? Queue::of(stream, &context_of_borrowed(*borrowed)) : home_of_borrowed(*borrowed);
    if (homed && !stream) return queue_for(stream, *homed);
    return Queue::of(stream, on_device ? on_device : on_host);
  }

  const Argument::Array* borrowed = nullptr;
  const Allocation* homed = nullptr;
  ContextImpl* on_device = nullptr;
  ContextImpl* on_host = nullptr;
};

/// Earlier work on another stream may still be using the memory of a borrowed array.
[[gnu::noinline]] void use_borrowed(const Queue& queue, Extent extent) {
  const Scope scope(*queue.context);
  aliases::use_borrowed(queue, extent);
}

[[gnu::noinline]] void come_after_home(const Queue& queue, const Argument::Array& borrowed) {
  order_after(queue, *home_of_borrowed(borrowed).timeline);
}

void announce(const Queue& queue, const Argument& argument, const Step& step);

[[gnu::noinline]] void announce_items(const Queue& queue, Argument::Sequence items, const Step& whole) {
  if (!whole.details->may_hold_memory) return;
  for (std::size_t i = 0; i < items.size; ++i) announce(queue, items.items[i], step_of_item(whole, i));
}

inline void announce(const Queue& queue, const Argument& argument, const Step& step) {
  if (argument.kind == Kind::texture) impl(*argument.texture).use(queue);
  if (argument.kind == Kind::sequence) announce_items(queue, argument.sequence, step);
  if (argument.kind != Kind::array) return;
  const Argument::Array& array = argument.array;
  if (array.memory) return static_cast<Allocation*>(array.memory)->use(queue, step.access);
  const Extent extent = extent_of(array);
  if (!aliases::is_in_order(extent, queue.timeline, queue.chosen)) use_borrowed(queue, extent);
  if (array.keeper) keep_for(queue, *array.keeper);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_launch(const Function& function, ContextImpl& context,
                                                          Status status) {
  context.fail(status, text("launching kernel '", function.entry->name, "'"));
}

void require_not_empty(const Kernel& kernel, const char* what, Dim3 size) {
  if (size.x != 0 && size.y != 0 && size.z != 0) return;
  throw std::invalid_argument(text("kernel '", kernel.name(), "': the ", what, " (", size.x, ", ", size.y,
                                   ", ", size.z, ") is empty; each size must be at least 1"));
}

}  // namespace

Launcher::Launcher(Ref<Kernel> kernel, LaunchConfig config)
    : kernel_(std::move(kernel)), config_(std::move(config)) {
  if (!kernel_) throw std::invalid_argument("a launcher needs a kernel");
  require_not_empty(*kernel_, "grid", config_.grid);
  require_not_empty(*kernel_, "block", config_.block);
  if (config_.cluster) require_not_empty(*kernel_, "cluster", *config_.cluster);
}

Launcher Launcher::over(Ref<Kernel> kernel, Threads threads, std::optional<Dim3> block, StreamRef stream,
                        std::uint32_t shared_bytes) {
  Launcher made(std::move(kernel), {1, block ? *block : choose_block(threads, usual_block_threads),
                                    std::move(stream), shared_bytes});
  made.config_.grid = grid_over(threads, made.config_.block, made.kernel_->name());
  made.is_empty_ = std::count(threads.begin(), threads.end(), 0) != 0;
  if (!block) made.threads_ = threads;
  return made;
}

Launcher Launcher::with_purpose(Purpose purpose) const {
  Launcher other = *this;
  other.purpose_ = purpose;
  return other;
}

void Launcher::check(const Argument* given, std::size_t count) const {
  with_purpose(Purpose::check).launch(given, count);
}

void Launcher::launch_unordered(const Argument* given, std::size_t count) const {
  with_purpose(Purpose::launch_unordered).launch(given, count);
}

[[gnu::hot]] void Launcher::launch(const Argument* given, std::size_t count) const {
  require_usable_process();
  Places places;
  places.look_at(Arguments{given, count});
  const Queue queue = places.queue(config_.stream);
  ContextImpl& context = *queue.context;
  context.require_open();
  const Entered entered(context);
  const BoundFunction bound = impl(*kernel_).in(context);
  Function& function = *bound.function;
  const LaunchPlan& plan = LaunchPlan::of(function, context);

  if (count != plan.steps.size()) refuse_argument_count(*function.entry, count);
  Scratch<Chunk, 4> packed((plan.packed_size + sizeof(Chunk) - 1) / sizeof(Chunk));
  Scratch<void*, 32> pointers(count);
  char* bytes = reinterpret_cast<char*>(packed.data());
  for (std::size_t i = 0; i < count; ++i) {
    const Step& step = plan.steps[i];
    pointers.data()[i] = bytes + step.offset;
    step.write(step, given[i], context, bytes + step.offset);
  }
  if (is_empty_) return;
  // Written well before the call, so that the back end does not stall on stores still in flight.
  backends::Launch launch{function.handle,
                          config_.grid,
                          config_.block,
                          config_.shared_bytes,
                          queue.stream,
                          pointers.data(),
                          bytes,
                          plan.packed_size,
                          config_.cooperative,
                          config_.cluster ? &*config_.cluster : nullptr};
  if (threads_ && function.max_threads < usual_block_threads) {
    launch.block = choose_block(*threads_, function.max_threads);
    launch.grid = grid_over(*threads_, launch.block, kernel_->name());
  }
  plan.limits.check(launch);
  if (config_.shared_bytes > function.shared_allowed.load(std::memory_order_relaxed))
    function.module->allow_shared(context, function, config_.shared_bytes);
  if (launch.cooperative) plan.limits.check_cooperative(launch, context);
  if (launch.cluster) plan.limits.check_cluster(launch, context);

  if (__builtin_expect(purpose_ == Purpose::launch, 1)) {
    if (places.borrowed && queue.chosen) come_after_home(queue, *places.borrowed);
    for (std::size_t i = 0; i < count; ++i) announce(queue, given[i], plan.steps[i]);
  } else if (purpose_ == Purpose::check) {
    return;
  }
  Module& module = *function.module;
  if (Capture* capture = queue.timeline->capture_under_pass()) capture->keep(module, &module.usage);
  const auto start = [&] {
    const Status status =
        plan.is_checked ? launch_checked(context, launch, plan, given) : context.driver.launch(launch);
    if (!status.ok()) refuse_launch(function, context, status);
  };
  if (module.has_variables) {
    module.launch_with_variables(queue, std::cref(start));
  } else {
    start();
  }
  note_launch(context, queue.stream, queue.timeline, function.entry->name);
}

}  // namespace oro
