// Whole files over POSIX descriptors.
#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <system_error>

namespace oro::compile {
namespace {

/// Makes a system call, again if a signal cuts it short.
template <class Call>
auto checked(const std::string& path, const Call& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), path);
  }
}

}  // namespace

File::File(int folder, std::string path, int flags, mode_t mode) : path_(std::move(path)) {
  if (path_.find('\0') != std::string::npos) throw std::invalid_argument("a path cannot hold a NUL byte");
  descriptor_ = checked(path_, [&] { return openat(folder, path_.c_str(), flags | O_CLOEXEC, mode); });
}

File::~File() { close(descriptor_); }

struct stat File::status() const {
  struct stat result{};
  checked(path_, [&] { return fstat(descriptor_, &result); });
  return result;
}

std::string File::read(std::size_t most) const {
  constexpr std::size_t step = 1 << 16;
  std::string bytes;
  while (bytes.size() < most) {
    const std::size_t have = bytes.size();
    bytes.resize(have + std::min(step, most - have));
    const auto got = checked(path_, [&] { return ::read(descriptor_, &bytes[have], bytes.size() - have); });
    bytes.resize(have + static_cast<std::size_t>(got));
    if (got == 0) break;
  }
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto put = checked(path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
    bytes.remove_prefix(static_cast<std::size_t>(put));
  }
}

void replace_file(int folder, const std::string& path, std::string_view bytes, mode_t mode, bool durable) {
  std::random_device random;
  const std::string unfinished = path + std::string(unfinished_mark) + std::to_string(random());
  bool is_created = false;
  try {
    const File file(folder, unfinished, O_WRONLY | O_CREAT | O_EXCL, mode);
    is_created = true;
    file.write(bytes);
    if (durable) checked(path, [&] { return fsync(file.descriptor()); });
    checked(path, [&] { return renameat(folder, unfinished.c_str(), folder, path.c_str()); });
  } catch (const std::system_error& error) {
    if (is_created) unlinkat(folder, unfinished.c_str(), 0);
    throw std::system_error(error.code(), path);
  }
}

}  // namespace oro::compile
