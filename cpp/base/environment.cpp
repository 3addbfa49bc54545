#include "base/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

namespace oro::base {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::string> all_variables() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

void replace_all_variables(const std::vector<std::string>& entries) {
  clearenv();
  for (const std::string& entry : entries) {
    if (const std::size_t equals = entry.find('='); equals != std::string::npos)
      setenv(entry.substr(0, equals).c_str(), &entry[equals + 1], 0);
  }
}

std::string home_folder() {
  if (std::string folder = environment("HOME"); !folder.empty() && folder[0] == '/') return folder;
  passwd user{};
  passwd* found = nullptr;
  std::vector<char> strings(1 << 14);
  getpwuid_r(geteuid(), &user, strings.data(), strings.size(), &found);
  return found ? found->pw_dir : "";
}

}  // namespace oro::base
