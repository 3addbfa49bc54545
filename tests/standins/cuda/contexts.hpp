// Contexts, and which one is current on a thread.
#pragma once

#include <array>
#include <deque>

#include "devices.hpp"

namespace cuda_standin {

struct Stream;

struct Context {
  void require_healthy() const { require(sticky_error == CUDA_SUCCESS, sticky_error); }

  CUcontext handle = nullptr;
  std::uint64_t id = 0;
  int ordinal = 0;
  unsigned flags = 0;
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  std::array<std::size_t, 7> limits = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};  ///< By CUlimit.
  std::set<std::uint64_t> peers;  ///< The ids of the contexts whose memory it may reach.
  std::shared_ptr<Stream> default_stream;
  CUresult sticky_error = CUDA_SUCCESS;
};

/// What a CUcontext points to. Contexts come and go in it, as they do at one address in the real driver.
struct ContextSlot {
  std::shared_ptr<Context> context;  ///< Null once destroyed or reset.
  bool primary = false;
  int retains = 0;
  int bindings = 0;  ///< Places on threads' stacks. The slot is not reused while there is one.
};

struct Contexts {
  Contexts();
  std::deque<ContextSlot> slots;  ///< The primary ones first, by ordinal.
  std::uint64_t last_id = 0;
};

/// Throws 201 if there is none, 709 if it is dead, and its sticky error if it has one.
std::shared_ptr<Context> current_context();
std::shared_ptr<Context> current_context_or_null();
/// A null handle stands for the current context. A sticky error is ignored.
std::shared_ptr<Context> find_context(CUcontext handle);
/// Before a free or an unload: it is a violation if the object's own context is not the current one.
void check_freeing_context(const Object& object);

}  // namespace cuda_standin
