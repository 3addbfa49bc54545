// One file for each entry, named by its key.
//
// There are no locks: an entry appears whole, by a rename, and processes that race write equal things.
// Entries are code that will be run, so only what nobody else can write is used, and all work goes through
// the descriptor of the folder that was checked.
#include "compile/cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <ctime>
#include <filesystem>
#include <memory>

#include "base/sha256.hpp"
#include "compile/archive.hpp"
#include "compile/text.hpp"

namespace oro::compile::cache {
namespace {

namespace fs = std::filesystem;
using backends::environment;

constexpr std::uint64_t default_limit = std::uint64_t{1} << 30;
constexpr std::time_t seconds_until_abandoned = 3600;
constexpr const char* extension = ".orochi-cache";

std::atomic<std::uint64_t> hits{0};
std::atomic<std::uint64_t> compilations{0};

std::uint64_t limit() {
  const std::string text = trimmed(environment("OROCHI_CACHE_LIMIT"));
  if (text.empty()) return default_limit;
  std::uint64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  if (error != std::errc() || *end != '\0') {
    throw std::invalid_argument("OROCHI_CACHE_LIMIT must be a number of bytes, not '" + to_utf8(text) + "'");
  }
  return bytes;
}

fs::path home() {
  if (fs::path folder = environment("HOME"); folder.is_absolute()) return folder;
  passwd user{};
  passwd* found = nullptr;
  std::vector<char> strings(1 << 14);
  getpwuid_r(geteuid(), &user, strings.data(), strings.size(), &found);
  return found ? found->pw_dir : "";
}

/// Empty for a user with no home.
fs::path directory() {
  std::error_code error;
  if (const fs::path chosen = environment("OROCHI_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen, error);
  fs::path root = environment("XDG_CACHE_HOME");
  if (!root.is_absolute()) root = home() / ".cache";
  return root.is_absolute() ? root / "orochi_py" : fs::path();
}

void make_private_folders(const fs::path& path) {
  fs::path partial;
  for (const fs::path& part : path) mkdir((partial /= part).c_str(), 0700);
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Null if the folder is missing or not to be trusted.
std::unique_ptr<File> open_folder() {
  try {
    auto folder = std::make_unique<File>(AT_FDCWD, directory(), O_RDONLY | O_DIRECTORY);
    return is_private(folder->status()) ? std::move(folder) : nullptr;
  } catch (const std::system_error&) {
    return nullptr;
  }
}

struct Entry {
  std::string name;
  std::uint64_t size;
  std::pair<std::time_t, long> last_used;
  bool is_whole;
};

/// Our own files, finished or not, and no others.
std::vector<Entry> entries_in(const File& folder) {
  std::vector<Entry> entries;
  const int copy = openat(folder.descriptor(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy < 0 ? nullptr : fdopendir(copy), closedir);
  if (!listing && copy >= 0) close(copy);
  while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
    const std::string name = item->d_name;
    if (name.find_first_not_of("0123456789abcdef") != 2 * digest_size) continue;
    const std::string rest = name.substr(2 * digest_size);
    const bool is_whole = rest == extension;
    if (!is_whole && !starts_with(rest, extension + std::string(unfinished_mark))) continue;
    struct stat status{};
    if (fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    entries.push_back({name,
                       static_cast<std::uint64_t>(status.st_size),
                       {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       is_whole});
  }
  return entries;
}

/// Keeps the most recently used entries that fit, and removes what killed writers left.
void trim(const File& folder, std::uint64_t room) {
  std::vector<Entry> entries = entries_in(folder);
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.last_used > b.last_used; });
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    if (entry.is_whole) total += entry.size;
    const bool goes =
        entry.is_whole ? total > room : entry.last_used.first < std::time(nullptr) - seconds_until_abandoned;
    if (goes) unlinkat(folder.descriptor(), entry.name.c_str(), 0);
  }
}

}  // namespace

std::optional<Binary> load(const std::string& key) {
  const auto folder = limit() == 0 ? nullptr : open_folder();
  if (!folder) return std::nullopt;
  try {
    const File file(folder->descriptor(), key + extension, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const struct stat status = file.status();
    if (!S_ISREG(status.st_mode) || !is_private(status)) return std::nullopt;
    Archive archive = decode(file, key);
    if (archive.cache_key != key) return std::nullopt;
    futimens(file.descriptor(), nullptr);
    ++hits;
    return std::move(archive.binaries.front());
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Missing or damaged: the next store replaces it.
  }
}

void store(const std::string& key, const Binary& binary) {
  const std::uint64_t room = limit();
  if (room == 0) return;
  make_private_folders(directory());
  const auto folder = open_folder();
  if (!folder) return;
  try {
    const std::string bytes = encode_archive({{binary}, std::nullopt, key});
    trim(*folder, bytes.size() <= room ? room - bytes.size() : room);
    if (bytes.size() <= room) replace_file(folder->descriptor(), key + extension, bytes, 0600, false);
  } catch (const std::exception&) {
    return;  // A full or read-only disk.
  }
}

void count_compilation() { ++compilations; }

}  // namespace oro::compile::cache

oro::CacheInfo oro::cache_info() {
  using namespace compile::cache;
  CacheInfo info{directory(), 0, 0, limit(), hits, compilations};
  const auto folder = open_folder();
  if (!folder) return info;
  for (const Entry& entry : entries_in(*folder)) {
    if (!entry.is_whole) continue;
    ++info.entries;
    info.bytes += entry.size;
  }
  return info;
}

void oro::clear_cache() {
  using namespace compile::cache;
  const auto folder = open_folder();
  if (!folder) return;
  for (const Entry& entry : entries_in(*folder)) {
    if (unlinkat(folder->descriptor(), entry.name.c_str(), 0) != 0 && errno != ENOENT) {
      throw std::system_error(errno, std::generic_category(), directory() / entry.name);
    }
  }
}
