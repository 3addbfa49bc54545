// The search for a vendor's shared library: which files are tried, in which order, and why each failed.
#include "common/library.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>

#include "base/files.hpp"
#include "base/mutex.hpp"
#include "base/strings.hpp"
#include "catalog.hpp"

namespace oro::backends {
namespace {

namespace fs = std::filesystem;

struct PackageRoots {
  base::Mutex<base::Rank::package_roots> mutex;
  std::vector<fs::path> folders;
};

PackageRoots& added_roots() {
  static auto& roots = *new PackageRoots;
  return roots;
}

/// The folder of packages that holds this library, if it is installed as `orochi_py/lib/<file>`.
std::optional<fs::path> own_package_root() {
  const fs::path package = fs::path(base::own_file()).lexically_normal().parent_path().parent_path();
  if (!package.is_absolute() || package.filename() != "orochi_py") return {};
  return package.parent_path();
}

std::vector<fs::path> package_roots() {
  PackageRoots& added = added_roots();
  std::unique_lock lock(added.mutex);
  std::vector<fs::path> roots = added.folders;
  lock.unlock();
  if (auto own = own_package_root()) roots.push_back(*own);
  return roots;
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real;
}

bool is_made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

/// For a file of this library, what follows ".so.": "12.4.127", or "" if it has no version. Wheels
/// that bundle a library put a hash in its name, as in "libnvrtc-1a2b3c.so.12".
std::optional<std::string> version_in_name(std::string name, const std::string& stem) {
  const std::string base = stem.substr(0, stem.rfind(".so"));
  if (!starts_with(name, base)) return {};
  name.erase(0, base.size());
  const std::size_t suffix = name.find(".so");
  if (suffix == std::string::npos) return {};
  if (suffix > 0 && (name[0] != '-' || !is_made_of(name.substr(1, suffix - 1), "0123456789abcdef")))
    return {};
  name.erase(0, suffix + 3);
  if (name.empty()) return name;
  if (name[0] != '.' || !is_made_of(name.substr(1), "0123456789.")) return {};
  return name.substr(1);
}

/// The library's files in `folder`: the preferred major version first, then any other, short names first.
std::vector<fs::path> files_in(const fs::path& folder, const LibrarySpec& spec) {
  std::set<std::tuple<std::ptrdiff_t, std::size_t, std::string>> ranked;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const std::string name = it->path().filename();
    const auto version = version_in_name(name, spec.stem);
    if (!version) continue;
    const auto major =
        std::find(spec.majors.begin(), spec.majors.end(), version->substr(0, version->find('.')));
    ranked.emplace(major - spec.majors.begin(), name.size(), name);
  }
  std::vector<fs::path> files;
  files.reserve(ranked.size());
  for (const auto& entry : ranked) files.push_back(folder / std::get<std::string>(entry));
  return files;
}

/// The stubs that toolkits ship for the linker load, and then fail every call.
bool is_link_stub(const fs::path& file) { return resolved(file).parent_path().filename() == "stubs"; }

/// The loader maps a file whose download broke off without complaint, and then dies of SIGBUS.
bool is_cut_short(const fs::path& path) {
  const base::MappedFile file(path);
  const std::string_view bytes = file.bytes();
  const auto read = [&](auto& out, std::uint64_t at) {
    return at <= bytes.size() && bytes.copy(reinterpret_cast<char*>(&out), sizeof out, at) == sizeof out;
  };
  Elf64_Ehdr header{};
  if (!read(header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return false;
  Elf64_Phdr segment{};
  for (std::size_t i = 0; i < header.e_phnum && read(segment, header.e_phoff + i * sizeof segment); ++i) {
    if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > bytes.size()) return true;
  }
  return false;
}

/// Why a file must not be given to the loader; null if it may.
const char* flaw_of(const fs::path& file) {
  if (is_link_stub(file)) return "it is a stub for the linker, not the library";
  return is_cut_short(file) ? "the file is cut short" : nullptr;
}

class Search {
 public:
  Search(const LibrarySpec& spec, const Objection& objection, LibrarySearch& record, Preview preview = {})
      : spec_(spec), objection_(objection), record_(record), preview_(std::move(preview)) {}

  Library run() {
    if (const std::string chosen = spec_.variable ? environment(spec_.variable) : ""; !chosen.empty()) {
      std::error_code error;
      const fs::path file = fs::absolute(chosen, error);
      if (error) {
        note(chosen, error.message());
      } else if (!try_file(file)) {
        record_.attempts.back().outcome += std::string(" (named by ") + spec_.variable + ")";
      }
      return found_;
    }
    return try_first() || try_process() || try_wheels() || try_toolkits() || try_loader() ? found_
                                                                                          : Library();
  }

 private:
  bool try_first() {
    return std::any_of(spec_.first_folders.begin(), spec_.first_folders.end(),
                       [&](const fs::path& folder) { return folder.is_absolute() && try_folder(folder); });
  }

  bool try_process() {
    const auto files = base::loaded_files();
    return std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
      return version_in_name(file.filename(), spec_.stem) && try_file(file, true);
    });
  }

  bool try_wheels() {
    const auto roots = package_roots();
    for (const std::string& folder : spec_.wheel_folders) {
      for (const fs::path& root : roots) {
        std::error_code error;
        if (fs::is_directory(root / folder, error) && try_folder(root / folder)) return true;
      }
    }
    return false;
  }

  bool try_toolkits() {
    std::vector<const char*> variables{"CONDA_PREFIX"};
    variables.insert(variables.end(), spec_.home_variables.begin(), spec_.home_variables.end());
    for (const char* variable : variables) {
      const fs::path home = environment(variable);
      if (home.empty()) continue;
      if (!home.is_absolute()) {
        note(home, std::string(variable) + " is not an absolute path");
      } else if (try_home(home)) {
        return true;
      }
    }
    return false;
  }

  bool try_home(const fs::path& home) {
    std::error_code error;
    const bool has_lib64 = fs::is_directory(home / "lib64", error);
    return (has_lib64 && try_folder(home / "lib64")) || try_folder(home / "lib");
  }

  bool try_loader() {
    const auto folders = base::SharedLibrary::main_program().search_folders();
    for (const std::string& major : spec_.majors) {
      if (try_loader_name(spec_.stem + "." + major, folders)) return true;
    }
    return std::any_of(spec_.default_homes.begin(), spec_.default_homes.end(),
                       [&](const std::string& home) { return try_home(home); });
  }

  /// An empty or relative entry of LD_LIBRARY_PATH sends the loader to the working directory, and a flawed
  /// file hides the real library. If either would answer to `name`, we walk the loader's folders ourselves.
  bool try_loader_name(const std::string& name, const std::vector<std::string>& folders) {
    std::vector<fs::path> trusted;
    bool loader_is_misled = false;
    for (const fs::path folder : folders) {
      const fs::path file = folder / name;
      std::error_code error;
      if (!fs::exists(file, error)) continue;
      if (!folder.is_absolute()) note(file, "it is found only through the working directory");
      if (folder.is_absolute()) trusted.push_back(file);
      loader_is_misled = loader_is_misled || !folder.is_absolute() || flaw_of(file);
    }
    if (preview_ && try_preview(trusted.empty() ? base::in_loader_cache(name) : trusted.front().string()))
      return true;
    if (!loader_is_misled && load(name, false)) return true;
    return std::any_of(trusted.begin(), trusted.end(), [&](const fs::path& file) { return try_file(file); });
  }

  bool try_folder(const fs::path& folder) {
    if (!seen_.insert(resolved(folder)).second) return false;
    const auto files = files_in(folder, spec_);
    if (files.empty()) note(folder / spec_.stem, not_found_outcome);
    return std::any_of(files.begin(), files.end(), [&](const fs::path& file) { return try_file(file); });
  }

  bool try_file(const fs::path& file, bool is_loaded = false) {
    if (!seen_.insert(resolved(file)).second) return false;
    const char* flaw = flaw_of(file);
    if (flaw) note(file, flaw);
    return !flaw && ((!is_loaded && try_preview(file)) || load(file, is_loaded));
  }

  bool try_preview(const std::string& file) {
    if (!preview_ || !fs::path(file).is_absolute() || flaw_of(file) || !preview_(file)) return false;
    note(file, "loaded");
    found_ = Library({}, file);
    record_.loaded = file;
    return true;
  }

  bool load(const std::string& name, bool is_loaded) {
    std::string problem;
    const auto loaded = (is_loaded ? Library::open_loaded : Library::open)(name, problem);
    if (!loaded) {
      note(name, outcome_of(name, problem));
      return false;
    }
    std::error_code error;
    const Library library(loaded, fs::absolute(name[0] == '/' ? name : loaded.file(), error));
    seen_.insert(resolved(library.path()));
    const std::string reason = objection_ ? objection_(library) : "";
    note(library.path(), reason.empty() ? "loaded" : reason);
    if (!reason.empty()) return false;
    found_ = library;
    record_.loaded = library.path();
    return true;
  }

  static std::string outcome_of(const std::string& name, std::string text) {
    if (!starts_with(text, name + ": ")) return text;  // It is about a library that this one needs.
    text.erase(0, name.size() + 2);
    return text.find("No such file") == std::string::npos ? text : not_found_outcome;
  }

  void note(const std::string& path, const std::string& outcome) {
    record_.attempts.push_back({path, outcome});
  }

  const LibrarySpec& spec_;
  const Objection& objection_;
  LibrarySearch& record_;
  Preview preview_;
  std::set<fs::path> seen_;
  Library found_;
};

}  // namespace

std::vector<std::string> Library::own_folders() const {
  return {fs::path(path_).parent_path(), resolved(path_).parent_path()};
}

Library open_library(const LibrarySpec& spec, const Objection& objection, LibrarySearch& search) {
  return Search(spec, objection, search).run();
}

Library locate_library(const LibrarySpec& spec, const Preview& preview, const Objection& objection,
                       LibrarySearch& search) {
  return Search(spec, objection, search, preview).run();
}

void add_package_root(const std::string& folder) {
  const fs::path root(folder);
  if (!root.is_absolute()) return;  // Python's "" and "." stand for the working directory.
  PackageRoots& roots = added_roots();
  const std::lock_guard lock(roots.mutex);
  if (std::find(roots.folders.begin(), roots.folders.end(), root) == roots.folders.end()) {
    roots.folders.push_back(root);
  }
}

}  // namespace oro::backends
