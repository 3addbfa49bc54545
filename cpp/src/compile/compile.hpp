// From source to binaries and files: all that a Program needs before a context comes into it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler.hpp"
#include "orochi_py/source.hpp"

namespace oro::compile {

struct KernelEntry {
  std::string name;                  ///< Qualified, with template arguments: "ns::fill<double>".
  std::vector<std::string> aliases;  ///< As the user spelled it in `Source::instantiate`.
  std::string symbol;
  std::vector<Parameter> parameters;
};

struct VariableEntry {
  std::string name;  ///< Qualified.
  std::string symbol;
  std::uint64_t size = 0;
};

/// The positions of the entries that may answer to a name, by its last part.
using NameIndex = std::unordered_map<std::string, std::vector<std::size_t>>;

/// A program compiled for one target.
struct Binary {
  std::string target;
  std::string image;
  std::string log;  ///< The compiler's warnings.
  std::vector<KernelEntry> kernels;
  std::vector<VariableEntry> variables;
  NameIndex kernel_index = {};
  NameIndex variable_index = {};
};

/// What a saved program or a cache entry holds.
struct Archive {
  std::vector<Binary> binaries;
  std::optional<int> warp_size = std::nullopt;
  std::string cache_key = {};  ///< Only in a cache entry, so that one under the wrong name is noticed.
};

/// Checks `source`, and reads the headers that it includes from disk into it, so that it compiles the
/// same later and on another machine. Applying it twice changes nothing.
Source gather(Source source);

/// Compiles a gathered source, or takes the result from the disk cache. Throws CompileError, or
/// UnsupportedError for a target that the compiler refuses. `is_for_device` is as in CompileOptions.
Binary build(const Source& source, backends::Compiler& compiler, const std::string& target,
             bool is_for_device);

/// After this, finding a name takes no longer among many than among few.
void index_names(Binary& binary);

/// These throw std::invalid_argument, listing the choices, unless `name` picks exactly one.
const KernelEntry& find_kernel(const Binary& binary, const std::string& name);
const VariableEntry& find_variable(const Binary& binary, const std::string& name);

/// What to instantiate, if `name` is an instance of a template of the source that the binary lacks.
std::optional<std::string> missing_instance(const Binary& binary, const Source& source,
                                            const std::string& name);

/// The saved-program format. Readers throw ProgramFileError, naming `origin` or the path.
std::string encode_archive(const Archive& archive);
Archive decode_archive(std::string_view bytes, const std::string& origin);
void write_archive(const std::string& path, const Archive& archive);  ///< Atomically.
Archive read_archive(const std::string& path);

/// Whether a binary built for `target` runs on a device of architecture `arch`.
bool runs_on(const std::string& target, const std::string& arch);

}  // namespace oro::compile
