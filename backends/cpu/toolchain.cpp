// The search for the host compiler, and the processes and files of one compilation.
#include "cpu/toolchain.hpp"

#include <iterator>
#include <sstream>
#include <system_error>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "base/subprocess.hpp"
#include "common/fingerprint.hpp"
#include "cpu/check/instrumentation.hpp"
#include "cpu/check/settings.hpp"

namespace oro::backends::cpu {
namespace {

Command try_compiler(const std::string& text, const std::string& origin, LibrarySearch& search) {
  Command command{text};
  if (locate(text).empty()) {
    std::istringstream words(text);
    command.assign(std::istream_iterator<std::string>(words), {});
  }
  const std::string path = command.empty() ? "" : locate(command[0]);
  if (path.empty()) {
    const bool is_path = text.find('/') != std::string::npos;
    search.attempts.push_back(
        {text, (is_path ? "not the absolute path of a program" : "not on PATH") + origin});
    return {};
  }
  search.attempts.push_back({path, "loaded"});
  search.loaded = command[0] = path;
  return command;
}

/// Plain messages, temporary files in our folder, and nothing that was preloaded for this process's sake.
std::vector<std::string> compiler_environment(const std::string& folder) {
  std::vector<std::string> entries{"LC_ALL=C", "TMPDIR=" + folder};
  if (check::is_on()) entries.push_back(std::string("PWD=") + check::working_folder);
  for (const std::string& text : base::all_variables()) {
    const std::string name = text.substr(0, text.find('='));
    if (name == "PWD" && check::is_on()) continue;
    if (name != "LC_ALL" && name != "TMPDIR" && name != "LD_PRELOAD") entries.emplace_back(text);
  }
  return entries;
}

}  // namespace

std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return name[0] == '/' && base::is_program(name) ? name : "";
  std::istringstream folders(base::variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin"));
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty() && path[0] == '/' && base::is_program(path.append("/").append(name))) return path;
  }
  return "";
}

Command find_host_compiler(LibrarySearch& search) {
  if (const std::string named = environment("OROCHI_CXX"); !named.empty()) {
    return try_compiler(named, " (from OROCHI_CXX)", search);
  }
  Command command;
  if (const std::string named = environment("CXX"); !named.empty()) {
    command = try_compiler(named, " (from CXX)", search);
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (command.empty()) command = try_compiler(name, "", search);
  }
  return command;
}

std::string identify(const Command& compiler) {
  std::string identity;
  for (const std::string& word : compiler) identity += word + "\n" + file_identity(locate(word));
  for (const char* folders : {"CPATH", "CPLUS_INCLUDE_PATH"}) identity += environment(folders) + "\n";
  return identity;
}

bool run_in(const Scratch& scratch, const Command& command, const std::string& product, std::string& log) {
  const base::File output = base::File::create(scratch.path("log"));
  const auto ending =
      base::Subprocess(command, compiler_environment(scratch.path("")), {{&output, 1}, {&output, 2}}).wait();
  const std::string said = scratch.read("log");
  log += said;
  // Where the status is lost, the product has to tell.
  if (ending.status == 0 && ending.signal == 0 && std::filesystem::exists(scratch.path(product))) return true;
  if (ending.signal != 0 || said.empty()) log += command[0] + " made nothing, and " + ending.text() + "\n";
  return false;
}

}  // namespace oro::backends::cpu
