// Other programs: starting, waiting for and ending them, and talking to one of our own.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"

namespace oro::base {

/// A program in a process group of its own, so that a terminal's Ctrl-C reaches only the application, which
/// decides what ends. It is started with no shell, and reads nothing.
class Subprocess {
 public:
  /// Which of this process's files it gets, and as which descriptors. The rest of 1 and 2 are inherited.
  using Files = std::vector<std::pair<const File*, int>>;

  /// `command` begins with an absolute path. Throws std::system_error.
  Subprocess(const std::vector<std::string>& command, const std::vector<std::string>& variables,
             const Files& files);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();  ///< Kills it, and all that it has started.

  /// Both are 0 where the application reaps children itself, and the status is lost.
  struct Ending {
    int status = 0;
    int signal = 0;

    std::string text() const;  ///< "exited with status 3".
  };

  /// May throw host::Interrupted.
  Ending wait();

 private:
  bool reap(int flags) noexcept;

  int id_ = 0;
  std::optional<Ending> ending_;
};

/// One end of a connection between two processes, which carries lists of strings.
class Channel {
 public:
  using Message = std::vector<std::string>;

  explicit Channel(File socket) : socket_(std::move(socket)) {}
  static std::pair<Channel, Channel> make_pair();

  const File& file() const { return socket_; }

  /// These give false, or nothing, once the other end has gone. They may throw host::Interrupted.
  bool send(const Message& message) const;
  std::optional<Message> receive() const;

  /// Whether a message, or the end, comes within `most`.
  bool has_news(std::chrono::milliseconds most) const;
  void wait_until_closed() const;

 private:
  bool send_bytes(std::string_view bytes) const;
  bool receive_bytes(void* start, std::size_t size) const;

  File socket_;
};

/// The whole life of a helper process: runs `serve` on a stack of that size, and ends at once when it returns
/// or when the other end of `channel` goes. It leaves no core file.
[[noreturn]] void live_as_helper(const char* name, const Channel& channel, std::size_t stack_size,
                                 std::function<void()> serve);

}  // namespace oro::base
