// Finds and opens a vendor's shared library. Libraries are never closed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/shared_library.hpp"
#include "orochi_py/vocabulary.hpp"

namespace oro::backends {

struct LibrarySpec {
  const char* variable;                     ///< If this is set, it names the only file to try. May be null.
  std::string stem;                         ///< "libnvrtc.so".
  std::vector<std::string> majors;          ///< Versions to ask the loader for, the preferred one first.
  std::vector<std::string> wheel_folders;   ///< Under a package root, in order: "torch/lib".
  std::vector<const char*> home_variables;  ///< Each names a toolkit's root: "CUDA_HOME".
  std::vector<std::string> default_homes;   ///< Toolkit roots tried last: "/opt/rocm".
  std::vector<std::string> first_folders = {};  ///< Tried before all else: those of a library that needs it.
};

class Library : public base::SharedLibrary {
 public:
  Library() = default;
  Library(base::SharedLibrary loaded, std::string path) : SharedLibrary(loaded), path_(std::move(path)) {}
  const std::string& path() const { return path_; }  ///< Absolute.
  /// The one that its path names, and the one that a link there leads to.
  std::vector<std::string> own_folders() const;

 private:
  std::string path_;
};

/// The outcome of an attempt at a file that does not exist.
inline constexpr const char* not_found_outcome = "not found";

/// Says why a library that loaded will not do (too old, another library); empty to take it.
using Objection = std::function<std::string(const Library&)>;

/// Tries a copy already in the process, pip wheels, the conda prefix, the toolkit roots and the system
/// loader, never the working directory. Every attempt goes into `search`.
Library open_library(const LibrarySpec& spec, const Objection& objection, LibrarySearch& search);

/// Whether a file looks like the library, judged without loading it.
using Preview = std::function<bool(const std::string& path)>;

/// The same search, for a library that is slow to load: it stops at the first file that `preview` takes, and
/// gives a Library with that path and no handle. One that is in the process already is opened as usual.
Library locate_library(const LibrarySpec& spec, const Preview& preview, const Objection& objection,
                       LibrarySearch& search);

}  // namespace oro::backends
