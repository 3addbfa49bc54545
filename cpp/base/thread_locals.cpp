#include "base/thread_locals.hpp"

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace oro::base {

void reset_thread_locals_of(const void* address) {
  const auto visit = [](dl_phdr_info* library, std::size_t, void* wanted) {
    const auto *first = library->dlpi_phdr, *last = first + library->dlpi_phnum;
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(wanted) - library->dlpi_addr;
    const auto holds_it = [&](const auto& part) { return offset - part.p_vaddr < part.p_memsz; };
    if (std::none_of(first, last, holds_it)) return 0;
    const auto* image = std::find_if(first, last, [](const auto& part) { return part.p_type == PT_TLS; });
    if (image != last && library->dlpi_tls_data) {
      std::memset(library->dlpi_tls_data, 0, image->p_memsz);
      std::memcpy(library->dlpi_tls_data, static_cast<char*>(wanted) - offset + image->p_vaddr,
                  image->p_filesz);
    }
    return 1;
  };
  dl_iterate_phdr(visit, const_cast<void*>(address));
}

}  // namespace oro::base
