// The one path of a launch: where it goes, what it must wait for, and the steps of its plan.
#include "launch/plan.hpp"
#include "memory/allocation.hpp"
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

Queue queue_of_borrowed(const Argument::Array& array) {
  ContextImpl& primary = impl(*array.device).backend.registry.primary(impl(*array.device));
  if (array.stream == 0) return Queue(Lease::try_take(&primary));
  Queue queue = Queue::of(ForeignStream{array.stream, no_ordinal, {}}, &primary);
  queue.chosen = false;
  return queue;
}

/// The given stream; else that of a borrowed array, which is ordered in no other way; else that of the first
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
    if (!memory && argument.array.device) return queue_of_borrowed(argument.array);
    if (!memory || !memory->context) continue;
    if (memory->home && !homed) homed = memory;
    ContextImpl*& first = memory->kind == MemoryKind::device ? on_device : on_host;
    if (!first) first = memory->context.get();
  }
  if (homed && !stream) return queue_for(stream, *homed);
  return Queue::of(stream, on_device ? on_device : on_host);
}

/// Earlier work on another stream may still be using the memory of a borrowed array.
[[gnu::noinline]] void use_borrowed(const Queue& queue, Extent extent) {
  const Scope scope(*queue.context);
  aliases::use_borrowed(queue, extent);
}

void announce(const Queue& queue, Module& module, Arguments arguments, const Step* steps) {
  for (const Argument& argument : arguments) {
    const Step& step = *steps++;
    if (argument.kind == Kind::texture) impl(*argument.texture).use(queue);
    if (argument.kind != Kind::array) continue;
    if (argument.array.memory) {
      static_cast<Allocation*>(argument.array.memory)->use(queue, step.access);
      continue;
    }
    const Extent extent{argument.array.address, argument.array.address + argument.array.nbytes};
    if (!aliases::is_in_order(extent, queue.timeline, queue.chosen)) use_borrowed(queue, extent);
  }
  if (module.has_visible_variables.load(std::memory_order_relaxed)) module.usage.use(queue, module);
  if (const auto capture = queue.timeline->capture()) capture->keep(module, &module.usage);
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_launch(const Function& function, ContextImpl& context,
                                                          Status status) {
  context.fail(status, text("launching kernel '", function.entry->name, "'"));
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

[[gnu::hot]] void Launcher::launch(const Argument* given, std::size_t count) const {
  require_usable_process();
  const Arguments arguments{given, count};
  const Queue queue = choose_queue(config_.stream, arguments);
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
  // Written well before the call, so that the back end does not stall on stores still in flight.
  const backends::Launch launch{function.handle,    config_.grid,    config_.block, config_.shared_bytes,
                                queue.stream,       pointers.data(), bytes,         plan.packed_size,
                                config_.cooperative};

  plan.limits.check(config_);
  if (config_.shared_bytes > function.shared_allowed.load(std::memory_order_relaxed))
    function.module->allow_shared(context, function, config_.shared_bytes);
  if (config_.cooperative) plan.limits.check_cooperative(config_, context);

  announce(queue, *function.module, arguments, plan.steps.data());
  const Status status = context.driver.launch(launch);
  if (!status.ok()) refuse_launch(function, context, status);
  note_launch(context, queue.stream, queue.timeline, function.entry->name);
}

}  // namespace oro
