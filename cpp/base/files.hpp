// Reading and writing whole files. Failures are std::system_error, naming the file.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace oro::compile {

class File {
 public:
  /// Opens `path`, relative to the folder whose descriptor is `folder`, or AT_FDCWD.
  File(int folder, std::string path, int flags, mode_t mode = 0);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  std::string read(std::size_t most) const;  ///< Up to the end, or `most` bytes.
  void write(std::string_view bytes) const;

 private:
  std::string path_;
  int descriptor_;
};

/// What follows the file's name in that of a file that is still being written.
inline constexpr std::string_view unfinished_mark = ".part-";

/// Readers see the old file or the whole new one. If `durable`, that holds after a power cut too.
void replace_file(int folder, const std::string& path, std::string_view bytes, mode_t mode, bool durable);

}  // namespace oro::compile
