// Reading a cubin: an ELF file whose .nv.info sections hold tagged records.
#include "cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "calls.hpp"

namespace cuda_standin {
namespace {

constexpr unsigned char entry_point_flag = 0x10;  // In st_other.
constexpr unsigned char cuda_object_type = 13;    // Stands for STT_OBJECT in some cubins.
constexpr int reserved_shared_bytes = 1024;       // Part of every shared section from sm_90 on.

enum Tag : std::uint8_t {
  max_threads_tag = 0x05,
  frame_size_tag = 0x11,
  parameter_tag = 0x17,
  register_count_tag = 0x2f,
  large_parameter_tag = 0x45,
};

struct RecordHeader {
  static constexpr std::uint8_t with_payload = 4;
  std::uint8_t format, tag;
  std::uint16_t payload_size;
};

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t position, offset;
  std::uint32_t size_and_flags;
};

struct SymbolRecord {
  std::uint32_t symbol;
  std::int32_t value;
};

template <class T>
T read(const char* bytes, std::size_t index = 0) {
  T value;
  std::memcpy(&value, bytes + index * sizeof value, sizeof value);
  return value;
}

class Elf {
 public:
  explicit Elf(const char* image) : image_(image), header_(read<Elf64_Ehdr>(image)) {}

  const Elf64_Ehdr& header() const { return header_; }
  Elf64_Shdr section(std::size_t index) const { return read<Elf64_Shdr>(image_ + header_.e_shoff, index); }
  const char* contents(const Elf64_Shdr& section) const { return image_ + section.sh_offset; }
  std::string_view name(const Elf64_Shdr& of) const {
    return contents(section(header_.e_shstrndx)) + of.sh_name;
  }

  /// An empty section if there is none of that name.
  Elf64_Shdr section(const std::string& wanted) const {
    for (std::size_t index = 0; index < header_.e_shnum; ++index) {
      if (name(section(index)) == wanted) return section(index);
    }
    return {};
  }

  template <class Visit>
  void for_each_record(const std::string& section_name, Visit visit) const {
    const Elf64_Shdr info = section(section_name);
    for (const char* at = contents(info); at < contents(info) + info.sh_size;) {
      const auto record = read<RecordHeader>(at);
      at += sizeof record;
      if (record.format != RecordHeader::with_payload) continue;
      visit(record.tag, at);
      at += record.payload_size;
    }
  }

 private:
  const char* image_;
  Elf64_Ehdr header_;
};

KernelInfo read_kernel(const Elf& elf, const std::string& name, std::size_t symbol) {
  KernelInfo kernel;
  elf.for_each_record(".nv.info." + name, [&](std::uint8_t tag, const char* payload) {
    if (tag == max_threads_tag)
      kernel.max_threads = read<int>(payload, 0) * read<int>(payload, 1) * read<int>(payload, 2);
    if (tag != parameter_tag && tag != large_parameter_tag) return;
    const auto record = read<ParameterRecord>(payload);
    if (record.position >= kernel.parameters.size()) kernel.parameters.resize(record.position + 1);
    const std::size_t size =
        tag == parameter_tag ? record.size_and_flags >> 18 : record.size_and_flags & 0xffff;
    kernel.parameters[record.position] = {record.offset, size};
  });
  elf.for_each_record(".nv.info", [&](std::uint8_t tag, const char* payload) {
    if (tag != register_count_tag && tag != frame_size_tag) return;
    const auto record = read<SymbolRecord>(payload);
    if (record.symbol == symbol)
      (tag == frame_size_tag ? kernel.local_bytes : kernel.registers) = record.value;
  });
  const auto shared_bytes = static_cast<int>(elf.section(".nv.shared." + name).sh_size);
  kernel.static_shared_bytes = std::max(0, shared_bytes - reserved_shared_bytes);
  return kernel;
}

}  // namespace

Cubin read_cubin(const char* image) {
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) {
    require(std::strstr(image, ".target") != nullptr, CUDA_ERROR_INVALID_IMAGE);
    return read_ptx(image);
  }
  const Elf elf(image);
  require(elf.header().e_machine == EM_CUDA, CUDA_ERROR_INVALID_IMAGE);

  Cubin cubin;
  const int architecture_shift = elf.header().e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  cubin.architecture = static_cast<int>((elf.header().e_flags >> architecture_shift) & 0xff);
  cubin.constant_bytes = static_cast<int>(elf.section(".nv.constant3").sh_size);
  const Elf64_Shdr symbols = elf.section(".symtab");
  for (std::size_t index = 0; index < symbols.sh_size / sizeof(Elf64_Sym); ++index) {
    const auto symbol = read<Elf64_Sym>(elf.contents(symbols), index);
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= elf.header().e_shnum) continue;
    const std::string name = elf.contents(elf.section(symbols.sh_link)) + symbol.st_name;
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & entry_point_flag))
      cubin.kernels[name] = read_kernel(elf, name, index);
    if ((type != STT_OBJECT && type != cuda_object_type) || symbol.st_size == 0) continue;

    const Elf64_Shdr home = elf.section(symbol.st_shndx);
    if (elf.name(home) == ".nv.global") cubin.variables[name] = {symbol.st_size, ""};
    if (elf.name(home) == ".nv.global.init" || elf.name(home) == ".nv.constant3") {
      cubin.variables[name] = {symbol.st_size,
                               std::string(elf.contents(home) + symbol.st_value, symbol.st_size)};
    }
  }
  return cubin;
}

}  // namespace cuda_standin
