// A file is known by its size and time, and a prelude by the hashes of its texts.
#include "common/fingerprint.hpp"

#include <sys/stat.h>

#include <functional>

namespace oro::backends {

std::string file_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return path + " " + std::to_string(status.st_size) + " " + std::to_string(status.st_mtim.tv_sec) + "." +
         std::to_string(status.st_mtim.tv_nsec) + "\n";
}

std::string prelude_identity(const Files& own) {
  std::string text;
  for (const Files* files : {&portable_prelude(), &own}) {
    for (const auto& [name, contents] : *files) {
      text += name + " " + std::to_string(std::hash<std::string>()(contents)) + "\n";
    }
  }
  return text;
}

}  // namespace oro::backends
