// The `streams` check: what each stream has waited for, and which bytes its work has used.
//
// Work is done at once here, so this keeps the books that say what a GPU would have been free to overlap. The
// default streams pass order on but are not judged, since the core orders their work by itself.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/check/bits.hpp"
#include "driver.hpp"

namespace oro::backends::cpu::check::streams {

/// A default stream is named by its context.
struct StreamName {
  Handle stream, context;
};

// Each of these does nothing unless the check is on.
void record_event(Handle event, StreamName stream);
void wait_event(StreamName stream, Handle event);
void host_has_waited_for_stream(StreamName stream);
void host_has_waited_for_event(Handle event);
void host_has_waited_for_context(Handle context);
bool was_waited_for(Handle event);
void forget_handle(Handle stream_or_event);
void forget_memory(Address address, std::size_t size);

struct Line;

/// While it lasts, this thread does the next operation of a stream.
class Turn {
 public:
  explicit Turn(StreamName stream);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  /// Null outside an operation, or if the check is off.
  static Turn* current();

  std::shared_ptr<Line> line;
  std::uint64_t tick = 0;
  std::map<std::shared_ptr<Line>, std::uint64_t> clock;
  /// Within a graph: the stream that the node was captured on, and how many nodes of each it comes after.
  Handle branch = nullptr;
  const std::map<Handle, std::size_t>* progress = nullptr;

 private:
  Turn* const outer_;
};

/// Atomic uses may overlap one another, as reads may.
enum class Use : std::uint8_t { read, write, atomic };

/// The bytes that one kernel, copy or fill uses.
class Footprint {
 public:
  static constexpr std::size_t page_bytes = 4096;
  using PageBits = std::array<Bits, page_bytes / word_bits>;
  struct Work;
  struct Entry {
    std::shared_ptr<const Work> work;
    Use use;
    PageBits bits;
  };

  /// `what` is as in "kernel fill".
  explicit Footprint(std::string what);

  /// Whether there is anything to judge.
  explicit operator bool() const { return work_ != nullptr; }
  /// Gives the unordered use of these bytes that it conflicts with, if any.
  const Entry* add(Address address, std::size_t size, Use use);
  /// Once, at the end: later work is judged against it.
  void commit();

  /// The rest of a sentence that begins with the access.
  std::string describe_conflict(const Entry& entry) const;

 private:
  struct Page {
    std::array<std::unique_ptr<PageBits>, 3> by_use;
    std::vector<Entry> unordered;
  };

  Page& page_at(Address number);

  const Turn* const turn_;
  std::shared_ptr<const Work> work_;
  std::unordered_map<Address, Page> pages_;
  std::array<std::pair<Address, Page*>, 64> recent_{};
};

}  // namespace oro::backends::cpu::check::streams
