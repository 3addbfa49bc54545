// The search for the host compiler, and the processes and files of one compilation.
#include "cpu/toolchain.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <system_error>

#include "base/strings.hpp"
#include "common/fingerprint.hpp"

namespace oro::backends::cpu {
namespace {

bool is_program(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// Relative paths, in the name or in PATH, would depend on the working directory, so they find nothing.
std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return name[0] == '/' && is_program(name) ? name : "";
  std::istringstream folders(std::getenv("PATH") != nullptr ? environment("PATH")
                                                            : "/usr/local/bin:/usr/bin:/bin");
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty() && path[0] == '/' && is_program(path.append("/").append(name))) return path;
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
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != "LC_ALL" && name != "TMPDIR" && name != "LD_PRELOAD") entries.emplace_back(text);
  }
  return entries;
}

pid_t spawn(const Command& command, const std::vector<std::string>& variables, const std::string& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // The compiler waits for children of its own, which it cannot if it inherits an ignored SIGCHLD.
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &child_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawn(&child, command[0].c_str(), &files, &attributes, c_strings(command).data(),
                                c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  return child;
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
  int error = 0;
  for (const std::string& parent : {environment("TMPDIR"), std::string("/tmp"), std::string("/var/tmp")}) {
    if (parent.empty() || parent[0] != '/') continue;
    std::string folder = parent + "/orochi-XXXXXX";
    if (mkdtemp(folder.data()) != nullptr) {
      root_ = folder;
      return;
    }
    error = errno;
  }
  throw std::system_error(error, std::generic_category(), "cannot make a folder in TMPDIR, /tmp or /var/tmp");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Scratch::write(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories((root_ / name).parent_path());
  std::ofstream file(root_ / name, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path(name));
}

std::string Scratch::read(const std::string& name) const {
  const std::ifstream file(root_ / name, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path(name));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

bool Scratch::run(const Command& command, const std::string& product, std::string& log) const {
  const pid_t child = spawn(command, compiler_environment(root_), path("log"));
  // Where the host program reaps children itself, the status is lost and the product has to tell.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const std::string said = read("log");
  log += said;
  if (status == 0 && std::filesystem::exists(root_ / product)) return true;
  if (WIFSIGNALED(status)) {
    log += command[0] + " was ended by signal " + std::to_string(WTERMSIG(status)) + "\n";
  } else if (said.empty()) {
    log += command[0] + " made nothing, and exited with status " + std::to_string(WEXITSTATUS(status)) + "\n";
  }
  return false;
}

}  // namespace oro::backends::cpu
