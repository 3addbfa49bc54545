#include "cuda/targets.hpp"

#include <algorithm>
#include <charconv>

#include "base/strings.hpp"
#include "catalog.hpp"

namespace oro::backends::cuda {
namespace {

/// The number that `text` begins with; 0 if there is none.
int leading_number(std::string_view text) {
  int value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

int number_of(std::string_view target) { return leading_number(target.substr(target.find('_') + 1)); }

/// NVIDIA promises no binary compatibility between these and any other.
bool is_tegra(int number) {
  return number == 32 || number == 53 || number == 62 || number == 72 || number == 87 || number == 101;
}

}  // namespace

bool has_suffix(std::string_view target) { return ends_with(target, "a") || ends_with(target, "f"); }

bool is_same_gpu(std::string_view one, std::string_view other) {
  return number_of(one) != 0 && number_of(one) == number_of(other);
}

bool needs_nvrtc_12(const std::string& target) { return number_of(target) >= 50 && number_of(target) < 75; }

bool needs_nvrtc_13(const std::string& target) {
  const int number = number_of(target);
  return number == 88 || (number > 103 && number != 120 && number != 121);
}

std::optional<Plan> plan_for(const std::string& target, const std::vector<std::string>& known,
                             bool is_for_device) {
  const bool is_ptx = starts_with(target, "compute_");
  const std::string real = "sm_" + target.substr(target.find('_') + 1);
  if (std::count(known.begin(), known.end(), real.substr(0, real.size() - (has_suffix(real) ? 1 : 0))) > 0)
    return Plan{real, is_ptx};
  if (!is_for_device) return std::nullopt;
  std::optional<Plan> best;
  const auto rank = [](const Plan& plan) { return std::pair(!plan.is_ptx, number_of(plan.target)); };
  for (const std::string& earlier : known) {
    const Plan plan{earlier, !runs_on(earlier, target)};
    if (number_of(earlier) < number_of(target) && (!best || rank(plan) > rank(*best))) best = plan;
  }
  return best;
}

// A cubin runs on later minor versions too, unless its target ends in "a". Plain PTX runs on all later GPUs.
bool runs_on(std::string_view target, std::string_view arch) {
  const int built = number_of(target);
  const int device = number_of(arch);
  if (starts_with(target, "compute_") && !has_suffix(target)) return built > 0 && built <= device;
  const bool is_exact = ends_with(target, "a") || is_tegra(built) || is_tegra(device);
  return built > 0 && built / 10 == device / 10 && (is_exact ? built == device : built <= device);
}

std::string load_advice(std::string_view image, const std::string& driver_version) {
  constexpr std::string_view note = "Cuda compilation tools, release ";  // In a cubin and in PTX.
  const std::size_t at = image.find(note);
  if (at == std::string_view::npos) return "";
  const std::string_view rest = image.substr(at + note.size(), 8);
  const std::string release(rest.substr(0, rest.find_first_not_of("0123456789.")));
  const int driver = leading_number(driver_version);
  if (leading_number(release) <= driver) return "";
  return "NVRTC " + release + " made it, and the driver is for CUDA " + driver_version +
         ": update the driver, or " + "compile with NVRTC " + std::to_string(driver) +
         (driver == 12 ? ", from `pip install 'orochi_py[cuda12]'`" : "");
}

}  // namespace oro::backends::cuda
