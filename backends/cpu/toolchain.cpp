// The search for the host compiler, and the processes and files of one compilation.
#include "cpu/toolchain.hpp"

#include <iterator>
#include <sstream>
#include <system_error>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "base/subprocess.hpp"
#include "common/fingerprint.hpp"

namespace oro::backends::cpu {
namespace {

/// Relative paths, in the name or in PATH, would depend on the working directory, so they find nothing.
std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return name[0] == '/' && base::is_program(name) ? name : "";
  std::istringstream folders(base::variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin"));
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty() && path[0] == '/' && base::is_program(path.append("/").append(name))) return path;
  }
  return "";
}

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
  for (const std::string& text : base::all_variables()) {
    const std::string name = text.substr(0, text.find('='));
    if (name != "LC_ALL" && name != "TMPDIR" && name != "LD_PRELOAD") entries.emplace_back(text);
  }
  return entries;
}

}  // namespace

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

Scratch::Scratch() {
  std::error_code error;
  for (const std::string& parent : {environment("TMPDIR"), std::string("/tmp"), std::string("/var/tmp")}) {
    if (parent.empty() || parent[0] != '/') continue;
    try {
      root_ = base::make_unique_folder(parent + "/orochi-");
      return;
    } catch (const std::system_error& failure) {
      error = failure.code();
    }
  }
  throw std::system_error(error, "cannot make a folder in TMPDIR, /tmp or /var/tmp");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Scratch::write(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories((root_ / name).parent_path());
  base::File::create(path(name)).write(text);
}

std::string Scratch::read(const std::string& name) const { return base::File::open(path(name)).read(); }

bool Scratch::run(const Command& command, const std::string& product, std::string& log) const {
  const base::File output = base::File::create(path("log"));
  const auto ending =
      base::Subprocess(command, compiler_environment(root_), {{&output, 1}, {&output, 2}}).wait();
  const std::string said = read("log");
  log += said;
  // Where the status is lost, the product has to tell.
  if (ending.status == 0 && ending.signal == 0 && std::filesystem::exists(root_ / product)) return true;
  if (ending.signal != 0 || said.empty()) log += command[0] + " made nothing, and " + ending.text() + "\n";
  return false;
}

}  // namespace oro::backends::cpu
