// The process's environment variables, and its user's home.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace oro::base {

std::optional<std::string> variable(const char* name);

/// Empty if the variable is not set.
inline std::string environment(const char* name) { return variable(name).value_or(""); }

/// Each as "NAME=value".
std::vector<std::string> all_variables();

/// Only for a process in which no other thread reads them.
void replace_all_variables(const std::vector<std::string>& entries);

/// Empty for a user who has none.
std::string home_folder();

}  // namespace oro::base
