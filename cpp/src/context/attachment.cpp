#include "context/attachment.hpp"

#include <algorithm>
#include <cstdlib>

namespace oro {

// Runs while the library is loaded, so one type too many fails every test.
std::size_t Attachments::next_slot() noexcept {
  static std::size_t taken = 0;
  if (taken == most_types) std::abort();
  return taken++;
}

Attachment& Attachments::insert(std::size_t slot, std::unique_ptr<Attachment> made) {
  Attachment* winner = nullptr;
  if (slots_[slot].compare_exchange_strong(winner, made.get())) return *made.release();
  made->discard();
  return *winner;
}

bool Attachments::is_empty() const {
  return std::none_of(slots_.begin(), slots_.end(), [](const auto& slot) { return slot.load() != nullptr; });
}

}  // namespace oro
