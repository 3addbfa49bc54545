#include "base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <stdexcept>

#include "base/system_call.hpp"
#include "base/undo.hpp"

namespace oro::base {
namespace {

namespace fs = std::filesystem;

void require_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw std::invalid_argument("a path cannot hold a NUL byte");
}

File open_at(int folder, const std::string& path, int flags, mode_t mode = 0) {
  require_path(path);
  return {checked(path, [&] { return openat(folder, path.c_str(), flags | O_CLOEXEC, mode); }), path};
}

FileStatus summary(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          std::int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec, status.st_mode & 0777,
          S_ISREG(status.st_mode), status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0};
}

/// `fill` writes a new file, which then takes the place of `path`.
template <class Fill>
void replace_at(int folder, const std::string& path, mode_t mode, const Fill& fill) {
  const std::string unfinished = path + std::string(unfinished_mark) + std::to_string(std::random_device()());
  const File file = open_at(folder, unfinished, O_WRONLY | O_CREAT | O_EXCL, mode);
  Undo remove([&] { unlinkat(folder, unfinished.c_str(), 0); });
  fill(file);
  checked(path, [&] { return renameat(folder, unfinished.c_str(), folder, path.c_str()); });
  remove.cancel();
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(summary(status)) : std::nullopt;
}

bool is_program(const std::string& path) {
  return status_of(path).value_or(FileStatus()).is_regular && access(path.c_str(), X_OK) == 0;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const std::string& path) { return open_at(AT_FDCWD, path, O_RDONLY); }

File File::create(const std::string& path) {
  return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

File File::in_memory(const char* name, std::string_view bytes) {
  const std::string subject = "a file in memory";
  File file(checked(subject, [&] { return memfd_create(name, MFD_CLOEXEC); }), subject);
  file.write(bytes);
  return file;
}

FileStatus File::status() const {
  struct stat result{};
  checked(name_, [&] { return fstat(descriptor_, &result); });
  return summary(result);
}

std::string File::read(std::size_t most) const {
  constexpr std::size_t step = 1 << 16;
  std::string bytes;
  while (bytes.size() < most) {
    const std::size_t have = bytes.size();
    bytes.resize(have + std::min(step, most - have));
    const auto got = checked(name_, [&] { return ::read(descriptor_, &bytes[have], bytes.size() - have); });
    bytes.resize(have + static_cast<std::size_t>(got));
    if (got == 0) break;
  }
  return bytes;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto put = checked(name_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
    bytes.remove_prefix(static_cast<std::size_t>(put));
  }
}

void File::touch() const noexcept { futimens(descriptor_, nullptr); }

MappedFile::MappedFile(const std::string& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
  if (file.descriptor() < 0) return;
  const std::size_t size = file.status().size;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start != MAP_FAILED) bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

Folder::Folder(const std::string& path) : self_(open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY)) {}

std::vector<std::pair<std::string, FileStatus>> Folder::regular_files() const {
  std::vector<std::pair<std::string, FileStatus>> files;
  const int copy = openat(self_.descriptor(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy < 0 ? nullptr : fdopendir(copy), closedir);
  if (!listing && copy >= 0) close(copy);
  while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
    struct stat status{};
    if (fstatat(copy, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
      files.emplace_back(item->d_name, summary(status));
  }
  return files;
}

File Folder::open(const std::string& name) const {
  return open_at(self_.descriptor(), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

void Folder::replace(const std::string& name, std::string_view bytes) const {
  replace_at(self_.descriptor(), name, 0600, [&](const File& file) { file.write(bytes); });
}

int Folder::remove(const std::string& name) const noexcept {
  return unlinkat(self_.descriptor(), name.c_str(), 0) == 0 || errno == ENOENT ? 0 : errno;
}

void make_private_folders(const std::string& path) {
  fs::path partial;
  for (const fs::path& part : fs::path(path)) mkdir((partial /= part).c_str(), 0700);
}

std::string make_unique_folder(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  checked(prefix, [&] { return mkdtemp(path.data()) ? 0 : -1; });
  return path;
}

std::string place_to_save(const std::string& path) {
  require_path(path);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) error = std::make_error_code(std::errc::is_a_directory);
  if (error && status.type() != fs::file_type::not_found) throw std::system_error(error, path);
  if (fs::is_other(status)) {
    const char* kind = fs::is_fifo(status) ? "pipe" : fs::is_socket(status) ? "socket" : "device";
    throw std::invalid_argument("cannot save to " + path + ": it is a " + kind + ", not a regular file");
  }
  // Link by link, since the last may lead to a file that is not there yet.
  fs::path place = path;
  while (fs::is_symlink(place, error)) place = place.parent_path() / fs::read_symlink(place);
  return place;
}

void save_file(const std::string& path, std::string_view bytes) {
  const std::string place = place_to_save(path);
  const auto old = status_of(place);
  try {
    replace_at(AT_FDCWD, place, 0666, [&](const File& file) {
      if (old) fchmod(file.descriptor(), old->permissions);
      file.write(bytes);
      checked(path, [&] { return fsync(file.descriptor()); });
    });
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path);
  }
}

}  // namespace oro::base
