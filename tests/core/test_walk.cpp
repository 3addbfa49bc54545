// The twin of tests/walk.py, for the thread sanitizer: seeded threads do random things beside each other, and
// hold each buffer to a model on the host. OROCHI_WALK_SEEDS makes it longer.
#include <cstdlib>
#include <mutex>
#include <random>

#include "check.hpp"

using namespace oro;
using namespace check;

namespace {

constexpr std::size_t length = 16;

struct Item {
  DeviceSpan<int> values;
  std::vector<int> model;
};

/// What threads hand to each other, and the streams that any of them may use, capture or replace.
struct World {
  std::mutex mutex;
  std::vector<Item> items;
  std::array<Ref<Stream>, 3> streams{Stream::create(), Stream::create(), Stream::create()};
  const Ref<Kernel> add = add_kernel();
};

class Walker {
 public:
  Walker(World& world, unsigned seed) : world_(world), random_(seed) {}

  void step() {
    Item item = take();
    using Step = void (Walker::*)(Item&);
    constexpr std::array<Step, 8> steps{&Walker::launch,         &Walker::fill,          &Walker::move,
                                        &Walker::replay,         &Walker::work_on_alias, &Walker::call_back,
                                        &Walker::replace_stream, &Walker::compare};
    (this->*steps[below(steps.size())])(item);
    if (below(8) == 0) return;  // Dropped with its work still queued.
    const std::lock_guard lock(world_.mutex);
    world_.items.push_back(std::move(item));
  }

  void compare(Item& item) { CHECK(item.values.to_vector() == item.model); }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  Item take() {
    if (const std::lock_guard lock(world_.mutex); !world_.items.empty() && below(4) != 0) {
      std::swap(world_.items[below(world_.items.size())], world_.items.back());
      Item item = std::move(world_.items.back());
      world_.items.pop_back();
      return item;
    }
    const std::vector<int> model(length, static_cast<int>(below(100)));
    return {DeviceSpan<int>(model), model};
  }

  /// Ready for work on `item`: the order between two named streams is the caller's business.
  StreamRef stream_for(const Item& item) {
    if (below(3) == 0) return {};
    item.values.synchronize();
    const std::lock_guard lock(world_.mutex);
    return world_.streams[below(world_.streams.size())];
  }

  static void add_to_model(Item& item, int amount) {
    for (int& value : item.model) value += kernels_run() ? amount : 0;
  }

  void launch(Item& item) {
    Launcher(world_.add, {1, length, stream_for(item)})(item.values, 3);
    add_to_model(item, 3);
  }

  void fill(Item& item) {
    const int value = static_cast<int>(below(100));
    item.values.slice(0, 1, length / 2, 2).fill(&value, stream_for(item));
    for (std::size_t i = 1; i < length; i += 2) item.model[i] = value;
  }

  void move(Item& item) {
    const DeviceSpan<int> moved(length);
    copy(moved, item.values, stream_for(item));
    item.values = moved;
  }

  void replay(Item& item) {
    const Ref<Stream> stream = Stream::create();
    const Launcher add(world_.add, {1, length, stream});
    const Ref<Graph> graph = Graph::begin_capture(*stream);
    add(item.values, 5);
    graph->end_capture();
    graph->launch(stream_for(item));
    add_to_model(item, 5);
  }

  void work_on_alias(Item& item) {
    const Buffer& buffer = item.values;
    host::note_alias(buffer);
    ForeignMemory memory;
    memory.layout = {buffer.address(), buffer.dtype(), buffer.shape(), {}};
    memory.owner = std::make_shared<Buffer>(buffer);
    const int value = 7;
    adopt(std::move(memory)).fill(&value, stream_for(item));
    item.model.assign(length, value);
  }

  void call_back(Item& item) {
    if (const StreamRef stream = stream_for(item)) stream.own->add_callback([kept = item.values] {});
  }

  void replace_stream(Item& /*item*/) {
    Ref<Stream> stream = Stream::create();
    const std::lock_guard lock(world_.mutex);
    std::swap(stream, world_.streams[below(world_.streams.size())]);
  }

  World& world_;
  std::mt19937 random_;
};

}  // namespace

TEST(a_random_walk_on_many_threads_keeps_every_value) {
  const char* asked = std::getenv("OROCHI_WALK_SEEDS");
  constexpr int threads = 8, steps = 150;
  for (int seed = 0; seed < (asked ? std::stoi(asked) : 2); ++seed) {
    World world;
    on_threads(threads, [&](int index) {
      Walker walker(world, seed * threads + index);
      for (int step = 0; step < steps; ++step) walker.step();
    });
    for (Item& item : world.items) Walker(world, 0).compare(item);
  }
  device(0).primary_context()->synchronize();
  CHECK(live("buffer") == 0 && live("stream") == 0 && live("graph") == 0);
}
