// Shared libraries, and what the system's loader knows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace oro::base {

/// A handle that may be copied. The library stays loaded unless `close` is called.
class SharedLibrary {
 public:
  SharedLibrary() = default;

  /// `name` is a path, or a name for the loader to look for. On failure the result is false, and `problem`
  /// has the loader's words.
  static SharedLibrary open(const std::string& name, std::string& problem);
  /// The same, but only if the process has it already.
  static SharedLibrary open_loaded(const std::string& name, std::string& problem);
  /// A new copy each time. `label` shows in the process's maps.
  static SharedLibrary open_image(const char* label, std::string_view image, std::string& problem);
  static SharedLibrary main_program();

  explicit operator bool() const { return handle_ != nullptr; }
  void* symbol(const char* name) const;  ///< Null if it has none.
  std::string file() const;              ///< As the loader found it.
  /// Where the loader looks, in order, for a name that this library asks for, less the loader's cache.
  std::vector<std::string> search_folders() const;
  void close();

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_ = nullptr;
};

std::vector<std::string> loaded_files();

/// The file that holds this code.
std::string own_file();

/// Where the loader's cache has `name`; empty if nowhere.
std::string in_loader_cache(const std::string& name);

/// The start of a command that runs a program with this process's loader, and so with its C and C++
/// libraries, even where those came through a path that is built into the main program.
std::vector<std::string> loader_command();

}  // namespace oro::base
