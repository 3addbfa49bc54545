// The parts of NVIDIA's toolkit that go with one NVRTC: its headers and its linker.
#pragma once

#include <string>
#include <vector>

namespace oro::backends::cuda {

/// The include folders of the same major release as the library `nvrtc`: beside it, in the wheels beside its
/// own, and in an installed toolkit. It loads nothing.
std::vector<std::string> header_folders(const std::string& nvrtc);

/// The first of them that has the header; empty if none does.
std::string folder_with(const std::vector<std::string>& folders, const std::string& header);

/// The path of nvJitLink; empty if there is none.
std::string find_linker(const std::string& nvrtc);

/// 12 or 13, from the file's name.
int major_release(const std::string& nvrtc);

}  // namespace oro::backends::cuda
