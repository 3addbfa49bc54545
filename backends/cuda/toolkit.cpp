#include "cuda/toolkit.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "common/library.hpp"

namespace oro::backends::cuda {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool is_of_release(const fs::path& include, int major) {
  const fs::path header = include / "cuda_runtime_api.h";
  if (!is_there(header)) return false;
  const base::MappedFile file(header);
  constexpr std::string_view definition = "#define CUDART_VERSION";
  const std::size_t at = file.bytes().find(definition);
  const std::size_t number =
      at == std::string_view::npos ? at : file.bytes().find_first_not_of(' ', at + definition.size());
  return number != std::string_view::npos && starts_with(file.bytes().substr(number), std::to_string(major));
}

}  // namespace

int major_release(const std::string& nvrtc) {
  std::error_code error;
  return fs::canonical(nvrtc, error).filename().string().find(".so.12") != std::string::npos ? 12 : 13;
}

std::vector<std::string> header_folders(const std::string& nvrtc) {
  const int major = major_release(nvrtc);
  std::vector<std::string> folders;
  const auto add = [&](const fs::path& folder) {
    std::error_code error;
    const std::string real = fs::canonical(folder, error);
    if (!error && std::find(folders.begin(), folders.end(), real) == folders.end()) folders.push_back(real);
  };
  const auto add_toolkit = [&](const fs::path& root) {
    if (root.is_relative() || !is_of_release(root / "include", major)) return;
    add(root / "include");
    add(root / "include/cccl");
  };
  if (const std::string named = environment("OROCHI_CUDA_HEADERS"); !named.empty()) {
    add(named);
    add(fs::path(named) / "cccl");
    return folders;
  }
  std::error_code error;
  const fs::path root = fs::canonical(nvrtc, error).parent_path().parent_path();
  add_toolkit(root);
  // CUDA 12 has a folder for each wheel, and torch may hold the library itself.
  for (const fs::path& wheels : {root.parent_path(), root.parent_path() / "nvidia"}) {
    add_toolkit(wheels / "cu13");
    if (!is_of_release(wheels / "cuda_runtime/include", major)) continue;
    for (const char* wheel : {"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"})
      add(wheels / wheel / "include");
  }
  for (const std::string& home :
       {environment("CUDA_HOME"), environment("CUDA_PATH"), std::string("/usr/local/cuda")})
    add_toolkit(home);
  return folders;
}

std::string folder_with(const std::vector<std::string>& folders, const std::string& header) {
  const auto found = std::find_if(folders.begin(), folders.end(),
                                  [&](const fs::path& folder) { return is_there(folder / header); });
  return found == folders.end() ? "" : *found;
}

std::string find_linker(const std::string& nvrtc) {
  const int major = major_release(nvrtc);
  const LibrarySpec spec{
      "OROCHI_NVJITLINK_LIBRARY",     "libnvJitLink.so",
      {std::to_string(major)},        {major == 12 ? "nvidia/nvjitlink/lib" : "nvidia/cu13/lib"},
      {"CUDA_HOME", "CUDA_PATH"},     {"/usr/local/cuda"},
      {fs::path(nvrtc).parent_path()}};
  LibrarySearch search;
  return locate_library(
             spec, [](const std::string&) { return true; }, [](const Library&) { return std::string(); },
             search)
      .path();
}

}  // namespace oro::backends::cuda
