// Files and folders. Failures are std::system_error, naming the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace oro::base {

struct FileStatus {
  std::uint64_t size = 0;
  std::int64_t changed_ns = 0;  ///< Since 1970.
  unsigned permissions = 0;
  bool is_regular = false;
  bool is_private = false;  ///< This user's, and nobody else can write it.
};

/// Nothing if there is no such file.
std::optional<FileStatus> status_of(const std::string& path);

/// Whether this user may run the file.
bool is_program(const std::string& path);

/// An open file, which no started program inherits.
class File {
 public:
  File(int descriptor, std::string name) : name_(std::move(name)), descriptor_(descriptor) {}
  File(File&& other) noexcept
      : name_(std::move(other.name_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  /// For reading. Waiting for a pipe's writer may throw host::Interrupted.
  static File open(const std::string& path);
  /// For writing, by this user alone. It is emptied if it exists.
  static File create(const std::string& path);
  /// One that is in no folder. `name` shows in the process's maps.
  static File in_memory(const char* name, std::string_view bytes);

  int descriptor() const { return descriptor_; }
  FileStatus status() const;
  std::string read(std::size_t most = SIZE_MAX) const;  ///< Up to the end, or `most` bytes.
  void write(std::string_view bytes) const;
  void touch() const noexcept;

 private:
  std::string name_;
  int descriptor_;
};

/// A file's bytes, read as they are used. Empty if it is not a regular file that can be read.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// What follows the file's name in that of a file that is still being written.
inline constexpr std::string_view unfinished_mark = ".part-";

/// An open folder, which stays the same one whatever happens to its path. It follows no link.
class Folder {
 public:
  explicit Folder(const std::string& path);

  FileStatus status() const { return self_.status(); }
  std::vector<std::pair<std::string, FileStatus>> regular_files() const;
  File open(const std::string& name) const;  ///< For reading. It never waits.
  /// Readers see the old file or the whole new one, which is this user's alone.
  void replace(const std::string& name, std::string_view bytes) const;
  /// Gives the error's number, or 0 if the file is gone.
  int remove(const std::string& name) const noexcept;

 private:
  File self_;
};

/// Makes those that are missing, for this user alone, as far as it can.
void make_private_folders(const std::string& path);

/// Makes a new folder for this user alone, whose path begins with `prefix`.
std::string make_unique_folder(const std::string& prefix);

/// Where `save_file` would write: `path`, or what its links lead to. Throws if something other than a
/// regular file is there: std::invalid_argument for a device, a pipe or a socket.
std::string place_to_save(const std::string& path);

/// Readers see the old file or the whole new one, after a power cut too. It keeps its permissions.
void save_file(const std::string& path, std::string_view bytes);

}  // namespace oro::base
