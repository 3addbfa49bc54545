#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <system_error>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/strings.hpp"

namespace oro::base {
namespace {

void* load(const std::string& name, int flags, std::string& problem) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (handle) return handle;
  const char* error = dlerror();
  problem = error ? error : "the loader gave no reason";
  return nullptr;
}

/// The loader knows a library by its path, and descriptor numbers come back once they are closed. So the
/// path also spells a serial number, in components that lead nowhere: "./" for 1 and ".//" for 0.
std::string unique_path(int descriptor) {
  static std::atomic<std::uint64_t> serial{0};
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++serial; bits != 0; bits >>= 1) path += (bits & 1) != 0 ? "./" : ".//";
  return path + std::to_string(descriptor);
}

std::string file_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname ? info.dli_fname : "";
}

}  // namespace

SharedLibrary SharedLibrary::open(const std::string& name, std::string& problem) {
  return SharedLibrary(load(name, 0, problem));
}

SharedLibrary SharedLibrary::open_loaded(const std::string& name, std::string& problem) {
  return SharedLibrary(load(name, RTLD_NOLOAD, problem));
}

SharedLibrary SharedLibrary::open_image(const char* label, std::string_view image, std::string& problem) {
  try {
    return open(unique_path(File::in_memory(label, image).descriptor()), problem);
  } catch (const std::system_error& error) {
    problem = error.what();
    return {};
  }
}

SharedLibrary SharedLibrary::main_program() { return SharedLibrary(dlopen(nullptr, RTLD_NOW)); }

void* SharedLibrary::symbol(const char* name) const { return handle_ ? dlsym(handle_, name) : nullptr; }

std::string SharedLibrary::file() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::vector<std::string> SharedLibrary::search_folders() const {
  Dl_serinfo size{};
  if (!handle_ || dlinfo(handle_, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof(Dl_serinfo) + 1);
  storage[0] = size;
  if (dlinfo(handle_, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* entries = storage.data()->dls_serpath;
  std::vector<std::string> folders;
  folders.reserve(size.dls_cnt);
  for (unsigned i = 0; i < size.dls_cnt; ++i) folders.emplace_back(entries[i].dls_name);
  return folders;
}

void SharedLibrary::close() { dlclose(std::exchange(handle_, nullptr)); }

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* out) {
        if (info->dlpi_name) static_cast<std::vector<std::string>*>(out)->emplace_back(info->dlpi_name);
        return 0;
      },
      &files);
  return files;
}

std::string own_file() { return file_holding(reinterpret_cast<void*>(&file_holding)); }

std::string in_loader_cache(const std::string& name) {
  const MappedFile file("/etc/ld.so.cache");
  const std::string_view cache = file.bytes();  // It keeps paths as C strings.
  const std::size_t found = cache.find("/" + name + '\0');
  return found == std::string::npos ? "" : &cache[cache.rfind('\0', found) + 1];
}

std::vector<std::string> loader_command() {
  const std::string asked_for = environment("LD_LIBRARY_PATH");
  std::vector<std::string> folders;
  for (std::string& folder : SharedLibrary::main_program().search_folders()) {
    // The system's own folders come last by themselves, and would otherwise hide a library's own.
    const bool is_systems =
        backends::starts_with(folder, "/lib") || backends::starts_with(folder, "/usr/lib");
    if (folder[0] == '/' && (!is_systems || asked_for.find(folder) != std::string::npos))
      folders.push_back(std::move(folder));
  }
  return {file_holding(reinterpret_cast<void*>(_r_debug.r_ldbase)), "--library-path",
          backends::joined(folders, ":")};
}

}  // namespace oro::base
