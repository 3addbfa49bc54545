#include "cpu/check/settings.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace oro::backends::cpu::check {
namespace {

constexpr std::array kind_names{"memory", "races", "init", "streams"};

}  // namespace

const char* name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

bool read_settings() {
  static std::atomic<bool> is_settled{false};
  if (is_settled) return true;
  std::string value = base::environment("OROCHI_CPU_CHECK");
  std::replace(value.begin(), value.end(), ',', ' ');
  std::istringstream words(value == "0" ? "" : value);
  unsigned kinds = 0;
  for (std::string word; words >> word;) {
    const auto* found = std::find(kind_names.begin(), kind_names.end(), word);
    if (found != kind_names.end()) {
      kinds |= 1U << (found - kind_names.begin());
    } else if (word == "1" || word == "all") {
      kinds = (1U << kind_names.size()) - 1;
    } else {
      return false;
    }
  }
  chosen_kinds = kinds;
  is_settled = true;
  return true;
}

}  // namespace oro::backends::cpu::check
