#include "orochi_py/graph.hpp"

#include "base/mutex.hpp"
#include "base/strings.hpp"
#include "base/undo.hpp"
#include "stream/launched.hpp"
#include "stream/stream.hpp"
#include "stream/usage.hpp"

namespace oro {
namespace {

struct GraphImpl final : Graph {
  explicit GraphImpl(StreamImpl& stream) : context(stream.context) {}

  /// Gives the stream, to one caller only.
  Ref<StreamImpl> take_stream() {
    const std::lock_guard lock(mutex);
    return std::move(capturing);
  }

  void finish() {
    Ref<StreamImpl> ended;
    Handle made = nullptr;
    capture->end([&] {
      ended = take_stream();
      if (!ended) throw std::invalid_argument("the graph's capture has already ended");
      context->check(context->driver.end_capture(ended->handle, made), "ending the capture");
    });
    if (!capture->kernels().empty()) name = "a graph of [" + backends::joined(capture->kernels()) + "]";
    handle = made;
  }

  /// The thread that drops the graph may itself hold a pass of the stream, so it does not wait long.
  bool abandon_capture() noexcept {
    const base::TimeLimit limit(std::chrono::milliseconds(1));
    if (!try_release_in(*context, "an unfinished capture", [&] { finish(); })) return false;
    if (take_stream()) capture->end([] {});  // The context could not be entered.
    return true;
  }

  bool dispose() noexcept override {
    if (capturing && !abandon_capture()) return false;
    if (!handle) return true;
    return release_when_idle(*context, usage, "a graph",
                             [&] { context->check(context->driver.destroy_graph(handle)); });
  }

  const Lease context;
  const Ref<Capture> capture = new Capture;
  Usage usage;
  std::atomic<Handle> handle{nullptr};
  std::atomic<bool> is_launching{false};
  std::string name = "a graph";
  base::Mutex<base::Rank::graph> mutex;
  Ref<StreamImpl> capturing;
  Counted<HandleKind::graph> counted;
};

GraphImpl& impl(Graph& graph) { return static_cast<GraphImpl&>(graph); }

}  // namespace

Ref<Graph> Graph::begin_capture(Stream& given) {
  StreamImpl& stream = impl(given);
  stream.require_open();
  ContextImpl& context = *stream.context;
  context.require_open();
  context.device.require(Feature::graphs);
  const Scope scope(context);
  Ref<GraphImpl> graph = new GraphImpl(stream);
  const CaptureGate::Closed closed({&stream.timeline->gate});
  stream.timeline->join_capture(context, graph->capture,
                                [&] { return context.driver.begin_capture(stream.handle); });
  graph->capturing = &stream;
  return graph;
}

void Graph::end_capture() {
  GraphImpl& self = impl(*this);
  const Scope scope(*self.context);
  const Undo swept([] { retry_postponed(Sweep::all); });
  self.finish();
}

Context& Graph::context() const { return *static_cast<const GraphImpl&>(*this).context; }

void Graph::launch(const StreamRef& stream) {
  GraphImpl& self = impl(*this);
  if (closed()) throw ClosedError("the graph is closed");
  Handle handle = self.handle;
  if (!handle)
    throw std::invalid_argument("the graph cannot be launched: its capture has not ended, or failed");
  self.context->require_open();
  const Queue queue = Queue::of(stream, self.context.get());
  self.context->require_same(*queue.context, "graph");
  if (queue.timeline->has_capture()) throw UnsupportedError("a graph cannot be launched into a capture");
  const Entered entered(*queue.context);
  for (const auto& [object, hook] : self.capture->hooks()) hook(*object, queue);
  for (const auto& [object, usage] : self.capture->usages()) usage->use(queue, *object);
  self.usage.use(queue, self);
  {
    // Neither vendor lets two threads use one graph at once. Not a mutex, since on the host a launch is a
    // wait.
    for (base::Poller poller; self.is_launching.exchange(true, std::memory_order_acquire);) poller.pause();
    const Undo launched([&] { self.is_launching.store(false, std::memory_order_release); });
    self.context->check(self.context->driver.launch_graph(handle, queue.stream));
  }
  note_launch(*self.context, queue.stream, nullptr, self.name);
}

}  // namespace oro
