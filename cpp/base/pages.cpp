#include "base/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace oro::base {
namespace {

void* page_of(Address address) { return reinterpret_cast<void*>(address / page_size() * page_size()); }
std::size_t size_from_page(Address address, std::size_t size) { return address % page_size() + size; }

}  // namespace

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::size_t physical_memory() {
  static const std::size_t size = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
  return size;
}

void* allocate_block(std::size_t size, std::size_t alignment) {
  const bool is_large = size >= 2 * huge_page_size;
  void* block = nullptr;
  if (posix_memalign(&block, is_large ? huge_page_size : alignment, size) != 0) return nullptr;
  if (is_large) prefer_huge_pages(reinterpret_cast<Address>(block), size);
  return block;
}

Address reserve_pages(std::size_t size, Address address) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED : 0);
  void* pages = mmap(page_of(address), size, PROT_NONE, flags, -1, 0);
  return pages == MAP_FAILED ? 0 : reinterpret_cast<Address>(pages);
}

void release_pages(Address address, std::size_t size) { munmap(page_of(address), size); }

bool protect_pages(Address address, std::size_t size, Access access) {
  const int protection = access == Access::none   ? PROT_NONE
                         : access == Access::read ? PROT_READ
                                                  : PROT_READ | PROT_WRITE;
  return mprotect(page_of(address), size_from_page(address, size), protection) == 0;
}

void zero_pages(Address address, std::size_t size) {
  madvise(reinterpret_cast<void*>(address), size, MADV_DONTNEED);
}

void prefer_huge_pages(Address address, std::size_t size) { madvise(page_of(address), size, MADV_HUGEPAGE); }

void populate_pages(Address address, std::size_t size) {
  constexpr int populate_write = 23;  // MADV_POPULATE_WRITE. Before Linux 5.14 the call just fails.
  madvise(page_of(address), size, populate_write);
}

bool is_mapped(Address address, std::size_t size) {
  return address + size > address && msync(page_of(address), size_from_page(address, size), MS_ASYNC) == 0;
}

bool is_resident(Address address) {
  unsigned char resident = 1;
  mincore(page_of(address), page_size(), &resident);
  return (resident & 1U) != 0;
}

}  // namespace oro::base
