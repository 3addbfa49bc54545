// The process's memory, page by page.
#pragma once

#include <cstddef>

#include "orochi_py/vocabulary.hpp"

namespace oro::base {

inline constexpr std::size_t huge_page_size = 2 << 20;

std::size_t page_size();
std::size_t physical_memory();

/// A block for std::free, or null. A large one lies in huge pages, if the system has them.
void* allocate_block(std::size_t size, std::size_t alignment);

/// Inaccessible pages that take no memory; 0 on failure. At `address`, this also drops whatever was there.
Address reserve_pages(std::size_t size, Address address = 0);
void release_pages(Address address, std::size_t size);
/// For every page that the range touches.
bool protect_pages(Address address, std::size_t size, Access access);

/// Frees the memory behind them. They stay mapped, and read as zeros.
void zero_pages(Address address, std::size_t size);

/// These two are only advice. `address` is that of a page.
void prefer_huge_pages(Address address, std::size_t size);
void populate_pages(Address address, std::size_t size);

bool is_mapped(Address address, std::size_t size);
/// Whether its page has memory behind it now. True if that cannot be told.
bool is_resident(Address address);

}  // namespace oro::base
