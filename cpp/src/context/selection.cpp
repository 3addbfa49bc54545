// Opens back ends and compilers when they are first asked for, and chooses the default back end.
#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/mutex.hpp"
#include "base/strings.hpp"
#include "context/backend.hpp"
#include "context/faults.hpp"
#include "orochi_py/errors.hpp"
#include "runtime/process.hpp"

namespace oro {
namespace {

using backends::catalog;

/// One driver or compiler. A failed open is tried again, as the cause may have been mended since.
template <class T>
struct Slot {
  std::atomic<T*> value{nullptr};
  base::Mutex<base::Rank::backend_slot> opening;
  Diagnosis diagnosis;
};

struct Choice {
  BackendImpl* backend;
  bool automatic;
  std::string reason;
};

struct State {
  std::array<Slot<BackendImpl>, catalog.size()> drivers;
  std::array<Slot<backends::Compiler>, catalog.size()> compilers;
  std::atomic<const Choice*> choice{nullptr};
};

State& state() {
  static auto& instance = *new State;
  return instance;
}

template <class T, class Raw, class Finish>
T* open_slot(Slot<T>& slot, backends::Opened<Raw> (*open)(), Finish finish, Diagnosis& diagnosis) {
  require_usable_process();
  watch_for_fork();
  const Blocking blocking;
  const std::lock_guard lock(slot.opening);
  if (!slot.value) {
    auto opened = open();
    slot.diagnosis = {"", opened.problem, opened.remedy, opened.search};
    if (opened.value) slot.value = finish(std::move(opened.value));
  }
  diagnosis = slot.diagnosis;
  return slot.value;
}

BackendImpl* try_driver(std::size_t index, Diagnosis& diagnosis) {
  const auto finish = [&](std::unique_ptr<Driver> driver) {
    auto* backend = new BackendImpl(index, std::move(driver));
    watch_for_exit(finish_launches_at_exit);
    return backend;
  };
  try {
    return open_slot(state().drivers[index], catalog[index].open_driver, finish, diagnosis);
  } catch (const DriverError& error) {
    diagnosis = {"", text("its devices cannot be queried: ", error.what()), "Check the driver's health.", {}};
    return nullptr;
  }
}

backends::Compiler* try_compiler(std::size_t index, Diagnosis& diagnosis) {
  const auto finish = [](std::unique_ptr<backends::Compiler> compiler) { return compiler.release(); };
  return open_slot(state().compilers[index], catalog[index].open_compiler, finish, diagnosis);
}

[[noreturn]] void refuse(const std::string& what, const Diagnosis& diagnosis) {
  std::string message = text(what, " is unavailable: ", diagnosis.problem, ". ", diagnosis.remedy);
  if (!diagnosis.search.attempts.empty()) message += "\nTried:";
  for (const auto& attempt : diagnosis.search.attempts) {
    message += text("\n  ", attempt.path, ": ", attempt.outcome);
  }
  throw BackendUnavailableError(message);
}

BackendImpl& require_driver(std::size_t index) {
  if (BackendImpl* open = state().drivers[index].value) return *open;
  Diagnosis diagnosis;
  if (BackendImpl* opened = try_driver(index, diagnosis)) return *opened;
  refuse(text("the ", catalog[index].name, " back end"), diagnosis);
}

std::string normalized(std::string_view word) {
  constexpr std::string_view spaces = " \t\r\n";
  word.remove_prefix(std::min(word.find_first_not_of(spaces), word.size()));
  std::string result(word.substr(0, word.find_last_not_of(spaces) + 1));
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

bool means_auto(std::string_view word) { return normalized(word).empty() || normalized(word) == "auto"; }

std::size_t index_of(std::string_view word, const char* source = "") {
  const std::string name = normalized(word);
  std::string choices = "auto";
  for (std::size_t i = 0; i < catalog.size(); ++i) {
    if (catalog[i].name == name) return i;
    choices += text(", ", catalog[i].name);
    for (const auto alias : catalog[i].aliases) {
      if (alias.empty()) continue;
      if (alias == name) return i;
      choices += text(" or ", alias);
    }
  }
  throw BackendUnavailableError(text("unknown back end '", word, "'", source, "; the choices are ", choices));
}

Choice choose() {
  const std::string variable = backends::environment("OROCHI_BACKEND");
  if (!means_auto(variable)) {
    BackendImpl& named = require_driver(index_of(variable, " in OROCHI_BACKEND"));
    return {&named, false, "OROCHI_BACKEND names it"};
  }
  std::string passed_over;
  for (std::size_t i = 0;; ++i) {
    if (!catalog[i].is_gpu) return {&require_driver(i), true, "no GPU can be used" + passed_over};
    Diagnosis diagnosis;
    if (BackendImpl* found = try_driver(i, diagnosis)) {
      return {found, true, "it is the first back end that has a device" + passed_over};
    }
    passed_over += text("; ", catalog[i].name, " was passed over: ", diagnosis.problem);
  }
}

[[gnu::noinline]] const Choice& make_choice() {
  auto made = std::make_unique<Choice>(choose());
  const Choice* earlier = nullptr;
  if (!state().choice.compare_exchange_strong(earlier, made.get())) return *earlier;
  const Choice& choice = *made.release();
  if (choice.automatic && !catalog[choice.backend->index].is_gpu) {
    warn(host::Warning::fallback, text("running on the ", choice.backend->name, " back end, because ",
                                       choice.reason, ". `orochi-py info` has the details."));
  }
  return choice;
}

const Choice& choice() {
  const Choice* made = state().choice.load(std::memory_order_acquire);
  return made ? *made : make_choice();
}

}  // namespace

Backend& backend() { return *choice().backend; }

Backend& backend(std::string_view name) {
  return means_auto(name) ? backend() : require_driver(index_of(name));
}

const std::string& default_backend_reason() { return choice().reason; }

BackendList backends_in_use() {
  BackendList list{};
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = state().drivers[i].value;
  return list;
}

std::vector<Device*> devices() {
  const Choice& chosen = choice();
  std::vector<Device*> all = chosen.backend->devices;
  for (std::size_t i = chosen.backend->index + 1; chosen.automatic && i < catalog.size(); ++i) {
    Diagnosis ignored;
    if (const BackendImpl* other = catalog[i].is_gpu ? try_driver(i, ignored) : nullptr) {
      all.insert(all.end(), other->devices.begin(), other->devices.end());
    }
  }
  return all;
}

Device& device(std::int64_t ordinal) { return backend().device(ordinal); }

Device& device(std::string_view label) {
  const std::size_t colon = label.find(':');
  std::int64_t ordinal = 0;
  if (colon != std::string_view::npos) {
    const std::string number = normalized(label.substr(colon + 1));
    const char* end = number.data() + number.size();
    const auto parsed = std::from_chars(number.data(), end, ordinal);
    if (parsed.ec != std::errc{} || parsed.ptr != end) {
      throw std::invalid_argument(text("'", label, "' does not name a device: write it as in 'cuda:0'"));
    }
  }
  return backend(label.substr(0, colon)).device(ordinal);
}

backends::Compiler& compiler_for(const std::string& target) {
  for (std::size_t i = 0; i < catalog.size(); ++i) {
    if (!catalog[i].has_target(target)) continue;
    Diagnosis diagnosis;
    if (auto* compiler = try_compiler(i, diagnosis)) return *compiler;
    refuse(text("the compiler for ", target), diagnosis);
  }
  throw std::invalid_argument(text("unknown target '", target, "': targets look like sm_90, gfx942 or cpu"));
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  names.reserve(catalog.size());
  for (const auto& entry : catalog) names.emplace_back(entry.name);
  return names;
}

Diagnosis diagnose_driver(std::string_view backend) {
  Diagnosis diagnosis;
  if (const auto* found = try_driver(index_of(backend), diagnosis))
    diagnosis.version = found->driver_version();
  return diagnosis;
}

Diagnosis diagnose_compiler(std::string_view backend) {
  const std::size_t index = index_of(backend);
  Diagnosis diagnosis;
  // Only here, because asking for the version loads the compiler, which a cache hit must not pay for.
  try {
    if (const auto* found = try_compiler(index, diagnosis)) diagnosis.version = found->version();
  } catch (const BackendUnavailableError& error) {
    diagnosis.problem = error.what();
    diagnosis.remedy = "Mend that file, or name another.";
  }
  return diagnosis;
}

}  // namespace oro
