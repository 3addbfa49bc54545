// One device's access to the memory of another.
#include "memory/alloc/pool.hpp"

namespace oro {

void Context::set_peer_access(Context& peer, bool enabled) {
  if (&peer.device() == &device()) {
    throw std::invalid_argument(
        text("both contexts are on ", device().label(), ", which is not its own peer"));
  }
  if (!device().can_access_peer(peer.device())) {
    throw UnsupportedError(text(device().label(), " has no peer access to ", peer.device().label()));
  }
  const Lease other = Lease::open(peer);
  if (peer.device().supports(Feature::memory_pools)) {
    // Peer access does not cover pools, from which most of our memory comes. Where access to a pool cannot
    // be taken back, it stays.
    call_in(peer, [&](Driver& driver) {
      const Access access = enabled ? Access::read_write : Access::none;
      const Status status = driver.set_pool_access(own_pool(*other), device().ordinal(), access);
      return !enabled && status.code == code::not_supported ? Status{} : status;
    });
  } else if (peer.is_lost()) {
    other->refuse_lost();
  }
  call_in(*this, [&](Driver& driver) {
    const Status status = driver.set_peer_access(other->identity.handle, other->device.ordinal, enabled);
    const bool was_so =
        status.code == code::peer_access_already_enabled || status.code == code::peer_access_not_enabled;
    return was_so ? Status{} : status;
  });
}

}  // namespace oro
