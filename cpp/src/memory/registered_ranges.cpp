#include "memory/registered_ranges.hpp"

#include <map>

#include "base/mutex.hpp"

namespace oro::registered_ranges {
namespace {

struct Table {
  using ByEnd = std::map<Address, Allocation*>;
  ByEnd& siblings_of(const Allocation& registration) {
    return by_backend[registration.context->backend.index];
  }

  base::Mutex<base::Rank::registrations> mutex;
  std::array<ByEnd, backends::catalog.size()> by_backend;
};

Table& table() {
  static auto& all = *new Table;
  return all;
}

}  // namespace

bool insert(Allocation& registration) {
  const std::lock_guard lock(table().mutex);
  auto& siblings = table().siblings_of(registration);
  auto next = siblings.upper_bound(registration.extent.begin);
  while (next != siblings.end() && next->second->extent.overlaps(registration.extent)) {
    if (!next->second->context->lost) return false;
    next = siblings.erase(next);
  }
  siblings.emplace_hint(next, registration.extent.end, &registration);
  return true;
}

void erase(const Allocation& registration) noexcept {
  const std::lock_guard lock(table().mutex);
  auto& siblings = table().siblings_of(registration);
  const auto entry = siblings.find(registration.extent.end);
  if (entry != siblings.end() && entry->second == &registration) siblings.erase(entry);
}

std::vector<Ref<Object>> over(Extent extent) {
  std::vector<Ref<Object>> found;
  const std::lock_guard lock(table().mutex);
  for (const auto& by_end : table().by_backend) {
    auto next = by_end.upper_bound(extent.begin);
    for (; next != by_end.end() && next->second->extent.overlaps(extent); ++next) {
      if (auto kept = ObjectAccess::try_retain(next->second)) found.emplace_back(std::move(kept));
    }
  }
  return found;
}

}  // namespace oro::registered_ranges
