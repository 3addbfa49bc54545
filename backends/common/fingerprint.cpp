// A file is known by its size and time, and a prelude by the hashes of its texts.
#include "common/fingerprint.hpp"

#include <functional>

#include "base/files.hpp"

namespace oro::backends {

std::string file_identity(const std::string& path) {
  const auto status = base::status_of(path);
  return status ? path + " " + std::to_string(status->size) + " " + std::to_string(status->changed_ns) + "\n"
                : "";
}

std::string prelude_identity(const Files& own) {
  std::string text;
  for (const Files* files : {&portable_prelude(), &toolkit_prelude(), &own}) {
    for (const auto& [name, contents] : *files) {
      text += name + " " + std::to_string(std::hash<std::string>()(contents)) + "\n";
    }
  }
  return text;
}

}  // namespace oro::backends
