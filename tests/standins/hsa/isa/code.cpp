#include "code.hpp"

#include <amd_comgr/amd_comgr.h>
#include <dlfcn.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "decode.hpp"

namespace isa {
namespace {

struct Reading {
  u64 end;
  std::string text;
};

/// From the comgr that HIP has loaded, since two copies of LLVM cannot share a process.
template <class Function>
Function* comgr_function(const char* name) {
  for (const char* library : {"libamd_comgr.so.3", "libamd_comgr.so.2"}) {
    if (void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD))
      return reinterpret_cast<Function*>(dlsym(handle, name));
  }
  refuse("running a kernel while comgr is not loaded");
}
#define COMGR(name) comgr_function<decltype(name)>(#name)

amd_comgr_disassembly_info_t make_disassembler(const std::string& architecture) {
  const auto read_memory = [](u64 from, char* to, u64 size, void* reading) {
    size = std::min(size, static_cast<Reading*>(reading)->end - from);
    std::memcpy(to, reinterpret_cast<const char*>(from), size);
    return size;
  };
  const auto print = [](const char* text, void* reading) { static_cast<Reading*>(reading)->text = text; };
  amd_comgr_disassembly_info_t made{};
  const std::string target = "amdgcn-amd-amdhsa--" + architecture;
  if (COMGR(amd_comgr_create_disassembly_info)(target.c_str(), read_memory, print, [](u64, void*) {}, &made))
    refuse("disassembling " + target);
  return made;
}

}  // namespace

Architecture Code::architecture() const {
  if (architecture_ != "gfx942" && architecture_ != "gfx1100") refuse("running code for " + architecture_);
  return architecture_ == "gfx942" ? Architecture::gfx942 : Architecture::gfx1100;
}

const Instruction& Code::read(u64 address) {
  if (offset_of(address) >= size_ || address % 4)
    throw Fault{Fault::memory, "memory fault: a jump out of the code"};
  // A process has agents of one architecture.
  static const amd_comgr_disassembly_info_t disassembler = make_disassembler(architecture_);
  static const auto disassemble = COMGR(amd_comgr_disassemble_instruction);
  Reading reading{start_ + size_, ""};
  u64 size = 0;
  if (disassemble(disassembler, address, &reading, &size))
    throw Fault{Fault::unsupported, "these bytes are no instruction"};

  const std::string text = reading.text.substr(reading.text.find_first_not_of(" \t"));
  static const bool traces = std::getenv("HSA_STANDIN_TRACE");
  if (traces) std::fprintf(stderr, "%6" PRIx64 "  %s\n", offset_of(address), text.c_str());
  decoded_.resize(size_ / 4 + 1);
  auto& slot = decoded_[offset_of(address) / 4];
  try {
    slot = std::make_unique<Instruction>(decode(text, architecture()));
  } catch (Fault& fault) {
    fault.what += ", in `" + text + "`";
    throw;
  }
  slot->size = size;
  return *slot;
}

}  // namespace isa
