// memcpy with streaming stores, which neither read the destination first nor push others out of the cache.
#pragma once

#include <cstddef>

namespace oro {

void copy_past_cache(void* dst, const void* src, std::size_t size);

}  // namespace oro
