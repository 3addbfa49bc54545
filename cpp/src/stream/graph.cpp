#include "orochi_py/graph.hpp"

#include "base/mutex.hpp"
#include "base/undo.hpp"
#include "runtime/held.hpp"
#include "stream/launched.hpp"
#include "stream/stream.hpp"
#include "stream/usage.hpp"

namespace oro {
namespace {

/// What a graph held before an update. Launches from before may still be running.
class Replaced final : public Object {
 public:
  explicit Replaced(Lease context) : context_(std::move(context)) {}

  Ref<Capture> capture;
  Handle handle = nullptr;  ///< Null if the driver changed it in place.
  std::vector<Ref<Timeline>> launched_on;

 private:
  bool dispose() noexcept override {
    try {
      for (; !launched_on.empty(); launched_on.pop_back())
        last_work_.push_back(launched_on.back()->mark(Timeline::unless_idle));
      if (!are_done(last_work_)) return false;
    } catch (const std::exception&) {
      // The streams cannot be asked, as after a kernel's fault. This waits for whatever can still run.
      release_in(*context_, "a graph", [&] { drain_context(*context_); });
    }
    if (handle)
      release_in(*context_, "a graph", [&] { context_->check(context_->driver.destroy_graph(handle)); });
    return true;
  }

  const Lease context_;
  std::vector<Ref<Fence>> last_work_;
};

/// Neither vendor lets two threads use one graph at once. Not a mutex, since on the host a launch is a wait.
class GraphTurn {
 public:
  explicit GraphTurn(std::atomic<bool>& is_taken) : is_taken_(is_taken) {
    for (base::Poller poller; is_taken.exchange(true, std::memory_order_acquire);) poller.pause();
  }
  GraphTurn(const GraphTurn&) = delete;
  GraphTurn& operator=(const GraphTurn&) = delete;
  ~GraphTurn() { is_taken_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& is_taken_;
};

struct GraphImpl final : Graph {
  explicit GraphImpl(StreamImpl& stream) : context(stream.context) {}

  /// Gives the stream, to one caller only.
  Ref<StreamImpl> take_stream() {
    const std::lock_guard lock(mutex);
    return std::move(capturing);
  }

  /// Gives the driver's graph, which may be `over` itself.
  Handle finish(Handle over = nullptr) {
    Ref<StreamImpl> ended;
    Handle made = nullptr;
    capture->end([&] {
      ended = take_stream();
      if (!ended) throw std::invalid_argument("the graph's capture has already ended");
      Driver& driver = context->driver;
      context->check(
          over ? driver.end_capture_over(ended->handle, over, made) : driver.end_capture(ended->handle, made),
          "ending the capture");
    });
    return made;
  }

  void finish_into(GraphImpl& graph) {
    const Ref<Replaced> replaced = new Replaced(context);
    const GraphTurn turn(graph.is_in_use);
    replaced->launched_on = graph.usage.timelines();
    Handle made = finish(graph.handle);
    replaced->capture = std::exchange(graph.capture, capture);
    if (Handle before = graph.handle.exchange(made); before != made) replaced->handle = before;
  }

  void require_launchable(const char* action) const {
    if (closed()) throw ClosedError("the graph is closed");
    if (!handle)
      throw std::invalid_argument(
          text("the graph cannot be ", action, ": its capture has not ended, or failed"));
  }

  /// The thread that drops the graph may itself hold a pass of the stream, so it does not wait long.
  bool abandon_capture() noexcept {
    const base::TimeLimit limit(std::chrono::milliseconds(1));
    if (!try_release_in(*context, "an unfinished capture", [&] { handle = finish(); })) return false;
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
  Ref<Capture> capture = new Capture;  ///< An update changes it, under a turn.
  Ref<GraphImpl> to_update;
  Usage usage;
  std::atomic<Handle> handle{nullptr};
  std::atomic<bool> is_in_use{false};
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

Ref<Graph> Graph::begin_capture(Stream& stream, Graph& update) {
  impl(update).require_launchable("updated");
  impl(update).context->require_same(*impl(stream).context, "graph");
  Ref<Graph> graph = begin_capture(stream);
  impl(*graph).to_update = &impl(update);
  return graph;
}

void Graph::end_capture() {
  GraphImpl& self = impl(*this);
  const Scope scope(*self.context);
  const Undo swept([] { retry_postponed(Sweep::all); });
  if (!self.to_update || closed()) {
    if (self.handle) throw std::invalid_argument("the graph's capture has already ended");
    self.handle = self.finish();
    return;
  }
  self.finish_into(*self.to_update);
}

void host::keep_in_graph(Graph& capturing, Owner owner) {
  const Ref<Object> held = new Held(std::move(owner));
  impl(capturing).capture->keep(*held);
}

Context& Graph::context() const { return *static_cast<const GraphImpl&>(*this).context; }

void Graph::launch(const StreamRef& stream) {
  GraphImpl& self = impl(*this);
  self.require_launchable("launched");
  self.context->require_open();
  const Queue queue = Queue::of(stream, self.context.get());
  self.context->require_same(*queue.context, "graph");
  if (queue.timeline->has_capture()) throw UnsupportedError("a graph cannot be launched into a capture");
  const Entered entered(*queue.context);
  const GraphTurn turn(self.is_in_use);
  for (const auto& [object, hook] : self.capture->hooks()) hook(*object, queue);
  for (const auto& [object, usage] : self.capture->usages()) usage->use(queue, *object);
  self.usage.use(queue, self);
  self.context->check(self.context->driver.launch_graph(self.handle, queue.stream));
  note_launch(*self.context, queue.stream, nullptr, self.capture->title());
}

}  // namespace oro
