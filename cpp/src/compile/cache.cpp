// One file for each entry, named by its key.
//
// There are no locks: an entry appears whole, by a rename, and processes that race write equal things.
// Entries are code that will be run, so only what nobody else can write is used, and all work goes through
// the descriptor of the folder that was checked.
#include "compile/cache.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <filesystem>

#include "base/sha256.hpp"
#include "compile/archive.hpp"
#include "compile/text.hpp"

namespace oro::compile::cache {
namespace {

namespace fs = std::filesystem;
using backends::environment;

constexpr std::uint64_t default_limit = std::uint64_t{1} << 30;
constexpr std::chrono::hours time_until_abandoned{1};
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

/// Empty for a user with no home.
fs::path directory() {
  std::error_code error;
  if (const fs::path chosen = environment("OROCHI_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen, error);
  fs::path root = environment("XDG_CACHE_HOME");
  if (!root.is_absolute()) root = fs::path(base::home_folder()) / ".cache";
  return root.is_absolute() ? root / "orochi_py" : fs::path();
}

/// Nothing if the folder is missing or not to be trusted.
std::optional<base::Folder> open_folder() {
  try {
    base::Folder folder(directory());
    if (folder.status().is_private) return folder;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

struct Entry {
  std::string name;
  std::uint64_t size;
  std::chrono::nanoseconds last_used;
  bool is_whole;
};

/// Our own files, finished or not, and no others.
std::vector<Entry> entries_in(const base::Folder& folder) {
  std::vector<Entry> entries;
  for (const auto& [name, status] : folder.regular_files()) {
    if (name.find_first_not_of("0123456789abcdef") != 2 * digest_size) continue;
    const std::string rest = name.substr(2 * digest_size);
    const bool is_whole = rest == extension;
    if (is_whole || starts_with(rest, extension + std::string(base::unfinished_mark)))
      entries.push_back({name, status.size, std::chrono::nanoseconds(status.changed_ns), is_whole});
  }
  return entries;
}

/// Keeps the most recently used entries that fit, and removes what killed writers left.
void trim(const base::Folder& folder, std::uint64_t room) {
  std::vector<Entry> entries = entries_in(folder);
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.last_used > b.last_used; });
  const auto abandoned = std::chrono::system_clock::now().time_since_epoch() - time_until_abandoned;
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    const bool could_fit = entry.size <= room;  // One that cannot takes no other with it.
    if (entry.is_whole && could_fit) total += entry.size;
    if (entry.is_whole ? !could_fit || total > room : entry.last_used < abandoned) folder.remove(entry.name);
  }
}

}  // namespace

std::optional<Binary> load(const std::string& key) {
  const std::uint64_t room = limit();
  const auto folder = room == 0 ? std::nullopt : open_folder();
  if (!folder) return std::nullopt;
  try {
    const base::File file = folder->open(key + extension);
    const base::FileStatus status = file.status();
    if (!status.is_regular || !status.is_private || status.size > room) return std::nullopt;
    Archive archive = decode(file, key);
    if (archive.cache_key != key) return std::nullopt;
    file.touch();
    ++hits;
    return std::move(archive.binaries.front());
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Missing or damaged: the next store replaces it.
  }
}

void store(const std::string& key, const Binary& binary) {
  const std::uint64_t room = limit();
  if (room == 0) return;
  base::make_private_folders(directory());
  const auto folder = open_folder();
  if (!folder) return;
  try {
    const std::string bytes = encode_archive({{binary}, std::nullopt, key});
    folder->remove(key + extension);  // A damaged one must not push sound ones out.
    trim(*folder, bytes.size() <= room ? room - bytes.size() : room);
    if (bytes.size() <= room) folder->replace(key + extension, bytes);
  } catch (const std::system_error&) {
    return;  // A full or read-only disk.
  } catch (const std::invalid_argument&) {
    return;  // Too large for the format.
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
    if (const int error = folder->remove(entry.name))
      throw std::system_error(error, std::generic_category(), directory() / entry.name);
  }
}
