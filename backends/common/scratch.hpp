// Files for one compilation.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace oro::backends {

/// A private temporary folder, removed with this object. Its methods throw std::runtime_error.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return root_ / name; }
  void write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path root_;
};

}  // namespace oro::backends
