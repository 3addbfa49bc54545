#include "common/scratch.hpp"

#include <system_error>

#include "base/files.hpp"
#include "base/strings.hpp"

namespace oro::backends {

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

}  // namespace oro::backends
