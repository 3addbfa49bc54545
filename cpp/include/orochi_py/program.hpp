// Programs and their kernels: compiled when first needed, loaded once in each context.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orochi_py/buffer.hpp"
#include "orochi_py/source.hpp"

namespace oro {

class Kernel;

/// Wherever a `target` ("sm_90", "gfx942", "cpu") is left empty, it is that of the current context's
/// device, else of the default device.
class OROCHI_API Program : public Object {
 public:
  /// Reads the headers that the source includes now, so the program no longer depends on the disk.
  static Ref<Program> create(Source source);
  static Ref<Program> create(std::string text);
  /// `settings` gives all but the text and the name. The file's folder is searched for includes first.
  static Ref<Program> from_file(const std::string& path, Source settings = {});
  static Ref<Program> load(const std::string& path);
  static Ref<Program> from_bytes(std::string_view saved);
  /// A cubin, fatbin, PTX or AMD code object that another tool made. Launches are checked by the mangled
  /// name, or by a signature such as {"axpy", "float*, const float*, float, int"}; failing both, by the sizes
  /// in the binary.
  using Signatures = std::map<std::string, std::string>;
  static Ref<Program> from_binary(std::string_view file, const Signatures& signatures = {},
                                  std::string name = "the binary");
  static Ref<Program> from_binary_file(const std::string& path, const Signatures& signatures = {});

  const std::string& name() const;
  const Source* source() const;  ///< Null if the program was loaded.
  /// The `Source::warp_size` that it was made with, which a saved program keeps.
  std::optional<int> warp_size() const;
  /// Those it was saved for, or has been compiled for so far.
  std::vector<std::string> targets();

  /// Gives the compiler's warnings.
  std::string compile(const std::string& target = {});
  std::vector<std::string> kernel_names(const std::string& target = {});
  /// Compiles for `target` to check the name. The kernel runs on every other target too. A template instance,
  /// "fill<double>", is compiled now if `Source::instantiate` did not name it.
  Ref<Kernel> kernel(const std::string& name, const std::string& target = {});
  /// How its source spells an element type, for the arguments of a template. Throws TypeError if it cannot.
  std::string type_name(DType dtype) const;
  /// Compiles nothing: the name is checked at first use.
  Ref<Kernel> unchecked_kernel(const std::string& name);
  /// A __device__ or __constant__ variable, as a flat buffer.
  Buffer symbol(const std::string& name, DType dtype, Context* context = nullptr);

  /// Called before each target is built.
  using Progress = std::function<void(const std::string& target, std::size_t done, std::size_t total)>;
  /// With no targets: all those of a loaded program, else the working one.
  void save(const std::string& path, const std::vector<std::string>& targets = {}, const Progress& = {});
  std::string to_bytes(const std::vector<std::string>& targets = {});
};

struct LaunchShape {
  int grid = 0;  ///< The fewest blocks that fill the device.
  int block = 0;
};

class OROCHI_API Kernel : public Object {
 public:
  Program& program() const;
  const std::string& name() const;
  const std::vector<Parameter>& parameters();

  int attribute(KernelAttribute attribute, Context* context = nullptr);
  void set_attribute(KernelAttribute attribute, int value, Context* context = nullptr);
  /// How many blocks of that size one multiprocessor runs at once.
  int occupancy(int block_threads, std::size_t shared_bytes = 0, Context* context = nullptr);
  /// The block size that gives the highest occupancy.
  LaunchShape suggest_block(std::size_t shared_bytes = 0, Context* context = nullptr);
};

}  // namespace oro
