#include "base/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/strings.hpp"
#include "base/system_call.hpp"
#include "base/threads.hpp"

namespace oro::base {
namespace {

using std::chrono::milliseconds;

constexpr int first_spare_descriptor = 10;

/// A copy above the descriptors that a child is given, so that placing one cannot overwrite another.
File spare_copy(const File& file) {
  const std::string subject = "copying a file descriptor";
  return {checked(subject, [&] { return fcntl(file.descriptor(), F_DUPFD_CLOEXEC, first_spare_descriptor); }),
          subject};
}

bool is_ready(const File& file, short events, milliseconds most) {
  pollfd asked{file.descriptor(), events, 0};
  return poll(&asked, 1, static_cast<int>(most.count())) > 0;
}

/// After a call on a socket failed: false if the other end has gone, else waits until it is worth another.
bool may_go_on(const File& socket, short events) {
  if (errno != EAGAIN && errno != EINTR) return false;
  while (!is_ready(socket, events, interrupt_interval)) throw_if_interrupted();
  return true;
}

}  // namespace

Subprocess::Subprocess(const std::vector<std::string>& command, const std::vector<std::string>& variables,
                       const Files& files) {
  std::vector<File> copies;
  for (const auto& given : files) copies.push_back(spare_copy(*given.first));
  const auto arguments = backends::c_strings(command), entries = backends::c_strings(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (std::size_t i = 0; i < files.size(); ++i)
    posix_spawn_file_actions_adddup2(&actions, copies[i].descriptor(), files[i].second);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // A compiler waits for children of its own, which it cannot if it inherits an ignored SIGCHLD.
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawn(&id_, arguments[0], &actions, &attributes, arguments.data(), entries.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
}

Subprocess::~Subprocess() {
  // Only a child that nobody has reaped still has its number.
  if (reap(WNOHANG)) return;
  kill(-id_, SIGKILL);
  while (!reap(0)) {
  }
}

bool Subprocess::reap(int flags) noexcept {
  if (ending_) return true;
  int status = 0;
  const pid_t ended = waitpid(id_, &status, flags);
  if (ended == 0 || (ended < 0 && errno == EINTR)) return false;
  ending_ = WIFSIGNALED(status) ? Ending{0, WTERMSIG(status)} : Ending{WEXITSTATUS(status), 0};
  return true;
}

Subprocess::Ending Subprocess::wait() {
  Poller poller;  // No call waits for a child with a time limit.
  poller.spare_the_core();
  const int flags = is_interruptible() ? WNOHANG : 0;
  while (!reap(flags)) poller.pause();
  return ending_.value_or(Ending());
}

std::string Subprocess::Ending::text() const {
  if (signal == 0) return "exited with status " + std::to_string(status);
  return "was ended by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

std::pair<Channel, Channel> Channel::make_pair() {
  const std::string subject = "a pair of sockets";
  std::array<int, 2> ends{};
  checked(subject, [&] { return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()); });
  return {Channel(File(ends[0], subject)), Channel(File(ends[1], subject))};
}

bool Channel::send_bytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto put = ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (put < 0 && !may_go_on(socket_, POLLOUT)) return false;
    bytes.remove_prefix(std::max<ssize_t>(put, 0));
  }
  return true;
}

bool Channel::receive_bytes(void* start, std::size_t size) const {
  for (std::size_t have = 0; have < size;) {
    const auto got = recv(socket_.descriptor(), static_cast<char*>(start) + have, size - have, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && !may_go_on(socket_, POLLIN))) return false;
    have += std::max<ssize_t>(got, 0);
  }
  return true;
}

// A message is the number of its strings, the size of each, and their bytes.
bool Channel::send(const Message& message) const {
  std::vector<std::size_t> sizes{message.size()};
  for (const std::string& part : message) sizes.push_back(part.size());
  return send_bytes({reinterpret_cast<const char*>(sizes.data()), sizes.size() * sizeof(std::size_t)}) &&
         send_bytes(backends::joined(message, ""));
}

std::optional<Channel::Message> Channel::receive() const {
  std::size_t count = 0;
  if (!receive_bytes(&count, sizeof count)) return std::nullopt;
  std::vector<std::size_t> sizes(count);
  if (!receive_bytes(sizes.data(), count * sizeof(std::size_t))) return std::nullopt;
  Message message;
  for (const std::size_t size : sizes) {
    if (!receive_bytes(message.emplace_back(size, '\0').data(), size)) return std::nullopt;
  }
  return message;
}

bool Channel::has_news(milliseconds most) const { return is_ready(socket_, POLLIN, most); }

void Channel::wait_until_closed() const {
  while (!is_ready(socket_, POLLRDHUP, milliseconds(-1))) {
  }
}

void live_as_helper(const char* name, const Channel& channel, std::size_t stack_size,
                    std::function<void()> serve) {
  name_this_thread(name);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  fcntl(channel.file().descriptor(), F_SETFD, FD_CLOEXEC);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t thread{};
  const auto start = [](void* body) -> void* {
    (*static_cast<std::function<void()>*>(body))();
    _exit(0);
  };
  if (pthread_create(&thread, &attributes, start, &serve) != 0) _exit(1);
  channel.wait_until_closed();
  _exit(0);
}

}  // namespace oro::base
