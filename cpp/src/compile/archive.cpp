// Writes and reads saved programs: a header, nested records, and a checksum.
#include "compile/archive.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/sha256.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "orochi_py/errors.hpp"

namespace oro::compile {
namespace {

constexpr std::string_view magic = "\x89OROCHI\n";
constexpr std::uint32_t format_version = 1;
constexpr std::size_t header_size = magic.size() + sizeof(std::uint32_t) + sizeof(std::uint64_t);
constexpr std::uint64_t largest_file = std::uint64_t{1} << 30;

/// Kept for good. A reader skips a record that it does not know, unless the tag has `essential` set.
namespace tag {
constexpr std::uint32_t binary = 1, cache_key = 2, kernel = 3, variable = 4, parameter = 5, alias = 6;
constexpr std::uint32_t essential = 1U << 31;
// A program's settings have a record each, written only when set, so that other files suit older readers.
constexpr std::uint32_t warp_size = essential | 7;
// These end a parameter or a field. Without its fields a struct still takes bytes.
constexpr std::uint32_t count = essential | 8, field = 9;
}  // namespace tag

class Writer {
 public:
  template <class Number>
  Writer& number(Number value) {
    for (std::size_t i = 0; i < sizeof(Number); ++i)
      bytes_ += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
    return *this;
  }

  Writer& string(std::string_view bytes) {
    number<std::uint64_t>(bytes.size());
    bytes_.append(bytes);
    return *this;
  }

  Writer& record(std::uint32_t tag, const Writer& body) { return number(tag).string(body.bytes_); }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

Writer write(const Parameter& p) {
  Writer out;
  out.string(p.type)
      .number(p.kind)
      .number(p.size)
      .number(p.alignment)
      .number(p.element.kind)
      .number(p.element.size);
  out.number(p.lanes).number(p.pointee_alignment).number<std::uint8_t>(p.is_const ? 1 : 0);
  if (p.kind == Parameter::Kind::view || p.kind == Parameter::Kind::array)
    out.record(tag::count, Writer().number(p.count));
  for (const Parameter& field : p.fields)
    out.record(tag::field,
               Writer().string(field.name).number(field.offset).record(tag::parameter, write(field)));
  return out;
}

Writer write(const KernelEntry& kernel) {
  Writer out;
  out.string(kernel.name).string(kernel.symbol);
  for (const std::string& alias : kernel.aliases) out.record(tag::alias, Writer().string(alias));
  for (const Parameter& parameter : kernel.parameters) out.record(tag::parameter, write(parameter));
  return out;
}

Writer write(const Binary& binary) {
  Writer out;
  out.string(binary.target).string(binary.log).string(binary.image);
  for (const KernelEntry& kernel : binary.kernels) out.record(tag::kernel, write(kernel));
  for (const VariableEntry& variable : binary.variables) {
    out.record(tag::variable, Writer().string(variable.name).string(variable.symbol).number(variable.size));
  }
  return out;
}

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& origin) : rest_(bytes), origin_(origin) {}

  [[noreturn]] void refuse(const std::string& reason) const {
    throw ProgramFileError(to_utf8(origin_) + " " + reason);
  }

  void require(bool condition, const char* otherwise) const {
    if (!condition) refuse(std::string("is malformed: ") + otherwise);
  }

  std::string_view take(std::uint64_t size) {
    require(size <= rest_.size(), "a field runs past the end of its record");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  template <class Number>
  void number(Number& value) {
    const std::string_view bytes = take(sizeof(Number));
    std::uint64_t wide = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
      wide = wide << 8 | static_cast<std::uint8_t>(*byte);
    value = static_cast<Number>(wide);
  }

  std::string_view string() {
    std::uint64_t size = 0;
    number(size);
    return take(size);
  }

  std::string text() {
    std::string result(string());
    require(result.find('\0') == std::string::npos && to_utf8(result) == result, "a name is not UTF-8 text");
    return result;
  }

  std::string name() {
    std::string result = text();
    require(!result.empty(), "a name is empty");
    return result;
  }

  /// Reads the rest as records. `visit(tag, body)` gives false for one that it does not know.
  template <class Visit>
  void records(const Visit& visit) {
    while (!rest_.empty()) {
      std::uint32_t tag = 0;
      number(tag);
      Reader body(string(), origin_);
      if (visit(tag, body)) {
        body.skip_records();
      } else {
        skip(tag);
      }
    }
  }

 private:
  void skip(std::uint32_t tag) const {
    if ((tag & tag::essential) != 0)
      refuse("needs a newer orochi_py: it has a kind of record that this release lacks");
  }

  /// Any record may end with records of a later release.
  void skip_records() {
    while (!rest_.empty()) {
      std::uint32_t tag = 0;
      number(tag);
      string();
      skip(tag);
    }
  }

  std::string_view rest_;
  const std::string& origin_;
};

Parameter read_parameter(Reader& in, int depth = 0);

Parameter read_field(Reader& in, int depth) {
  constexpr int deepest = 256;
  in.require(depth < deepest, "its structs nest too deeply");
  std::string name = in.text();
  std::uint32_t offset = 0;
  in.number(offset);
  Parameter field;
  in.records([&](std::uint32_t tag, Reader& body) {
    if (tag == tag::parameter) field = read_parameter(body, depth + 1);
    return tag == tag::parameter;
  });
  field.name = std::move(name);
  field.offset = offset;
  return field;
}

Parameter read_parameter(Reader& in, int depth) {
  Parameter p;
  p.type = in.name();
  in.number(p.kind);
  in.number(p.size);
  in.number(p.alignment);
  in.number(p.element.kind);
  in.number(p.element.size);
  in.number(p.lanes);
  in.number(p.pointee_alignment);
  in.number(p.is_const);
  in.records([&](std::uint32_t tag, Reader& body) {
    if (tag == tag::count) body.number(p.count);
    if (tag == tag::field) p.fields.push_back(read_field(body, depth));
    return tag == tag::count || tag == tag::field;
  });
  return p;
}

KernelEntry read_kernel(Reader& in) {
  KernelEntry kernel;
  kernel.name = in.name();
  kernel.symbol = in.name();
  in.records([&](std::uint32_t tag, Reader& body) {
    if (tag == tag::alias) kernel.aliases.push_back(body.name());
    if (tag == tag::parameter) kernel.parameters.push_back(read_parameter(body));
    return tag == tag::alias || tag == tag::parameter;
  });
  in.require(is_sound(kernel.parameters),
             "a kernel has a parameter of an impossible kind, size or alignment");
  return kernel;
}

VariableEntry read_variable(Reader& in) {
  VariableEntry variable{in.name(), in.name()};
  in.number(variable.size);
  return variable;
}

Binary read_binary(Reader& in) {
  Binary binary;
  binary.target = in.name();
  binary.log = in.text();
  binary.image = in.string();
  in.require(!binary.image.empty(), "an image is empty");
  in.records([&](std::uint32_t tag, Reader& body) {
    if (tag == tag::kernel) binary.kernels.push_back(read_kernel(body));
    if (tag == tag::variable) binary.variables.push_back(read_variable(body));
    return tag == tag::kernel || tag == tag::variable;
  });
  return binary;
}

/// Checks the header that `bytes` begins with, and gives the size that it claims for the file.
std::uint64_t declared_size(std::string_view bytes, const std::string& origin) {
  Reader in(bytes, origin);
  if (bytes.empty()) in.refuse("is not a saved program: it is empty");
  if (!starts_with(magic, bytes.substr(0, magic.size()))) in.refuse("is not a saved program");
  if (bytes.size() < header_size) in.refuse("is truncated: it ends within its header");
  std::uint32_t version = 0;
  std::uint64_t size = 0;
  in.take(magic.size());
  in.number(version);
  in.number(size);
  if (version > format_version) {
    in.refuse("needs a newer orochi_py: it has format version " + std::to_string(version) +
              ", and this release reads version " + std::to_string(format_version));
  }
  if (size > largest_file)
    in.refuse("is too large: it claims " + std::to_string(size) + " bytes, and 1 GiB is the limit");
  in.require(version != 0 && size >= header_size + digest_size, "its header is impossible");
  return size;
}

int read_warp_size(Reader& in) {
  std::uint32_t lanes = 0;
  in.number(lanes);
  in.require(lanes == 32 || lanes == 64, "its warp size is neither 32 nor 64");
  return static_cast<int>(lanes);
}

}  // namespace

Archive decode_archive(std::string_view bytes, const std::string& origin) {
  const std::uint64_t size = declared_size(bytes, origin);
  const std::string_view checked = bytes.substr(0, size - digest_size);
  Reader in(checked.substr(header_size), origin);
  if (bytes.size() < size) {
    in.refuse("is truncated: it has " + std::to_string(bytes.size()) + " of its " + std::to_string(size) +
              " bytes");
  }
  if (bytes.size() > size)
    in.refuse("has trailing bytes after the " + std::to_string(size) + " that it should have");
  if (sha256(checked) != bytes.substr(checked.size()))
    in.refuse("is damaged or was altered: its checksum is wrong");

  Archive archive;
  in.records([&](std::uint32_t tag, Reader& body) {
    if (tag == tag::binary) archive.binaries.push_back(read_binary(body));
    if (tag == tag::cache_key) archive.cache_key = body.name();
    if (tag == tag::warp_size) archive.warp_size = read_warp_size(body);
    return tag == tag::binary || tag == tag::cache_key || tag == tag::warp_size;
  });
  in.require(!archive.binaries.empty(), "it holds no binary");
  return archive;
}

std::string encode_archive(const Archive& archive) {
  if (archive.binaries.empty()) throw std::invalid_argument("a saved program needs at least one target");
  Writer body;
  if (!archive.cache_key.empty()) body.record(tag::cache_key, Writer().string(archive.cache_key));
  if (archive.warp_size) body.record(tag::warp_size, Writer().number<std::uint32_t>(*archive.warp_size));
  for (const Binary& binary : archive.binaries) body.record(tag::binary, write(binary));
  const std::uint64_t size = header_size + body.bytes().size() + digest_size;
  if (size > largest_file) throw std::invalid_argument("a saved program cannot be larger than 1 GiB");
  const std::string bytes =
      std::string(magic) + Writer().number(format_version).number(size).bytes() + body.bytes();
  return bytes + sha256(bytes);
}

Archive decode(const base::File& file, const std::string& origin) {
  std::string bytes = file.read(header_size);
  bytes += file.read(declared_size(bytes, origin) - header_size + 1);  // One more, to notice trailing bytes.
  return decode_archive(bytes, origin);
}

void write_archive(const std::string& path, const Archive& archive) {
  base::save_file(path, encode_archive(archive));
}

Archive read_archive(const std::string& path) { return decode(base::File::open(path), path); }

}  // namespace oro::compile
