#include "common/decompress.hpp"

#include "base/bytes.hpp"
#include "base/shared_library.hpp"
#include "orochi_py/errors.hpp"

namespace oro::backends {

std::string decompress(Compression kind, std::string_view packed, std::uint64_t size) {
  constexpr std::uint64_t most = 1 << 30;
  if (size > most || packed.size() > most) throw Malformed{};
  const bool is_lz4 = kind == Compression::lz4;
  const std::string name = is_lz4 ? "liblz4.so.1" : "libzstd.so.1";
  std::string problem, bytes(size, '\0');
  void* const function =
      base::SharedLibrary::open(name, problem).symbol(is_lz4 ? "LZ4_decompress_safe" : "ZSTD_decompress");
  if (!function)
    throw ProgramFileError("the binary is compressed: install " + name + ", or build it without compression");
  using Lz4 = int (*)(const char*, char*, int, int);
  using Zstd = std::size_t (*)(void*, std::size_t, const void*, std::size_t);
  const std::size_t made =
      is_lz4 ? reinterpret_cast<Lz4>(function)(packed.data(), bytes.data(), static_cast<int>(packed.size()),
                                               static_cast<int>(size))
             : reinterpret_cast<Zstd>(function)(bytes.data(), size, packed.data(), packed.size());
  if (made != size) throw Malformed{};
  return bytes;
}

}  // namespace oro::backends
