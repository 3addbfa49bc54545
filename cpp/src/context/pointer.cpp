#include "orochi_py/pointer.hpp"

#include <algorithm>

#include "context/block_ledger.hpp"
#include "context/scope.hpp"

namespace oro {
namespace {

using backends::PointerDescription;

struct Found : PointerDescription {
  BackendImpl* backend = nullptr;  ///< Null if no back end knows the address.
  DeviceImpl& device() const { return impl(backend->device(std::max(ordinal, 0))); }
};

inline Found find(Address address, Backend* only) {
  require_usable_process();
  Found found;
  const auto knows = [&](BackendImpl& backend) {
    backend.check(backend.driver->describe_pointer(address, found));
    if (found.kind != MemoryKind::unregistered) ledger::correct(address, found);
    if (found.kind != MemoryKind::unregistered) found.backend = &backend;
    return found.backend != nullptr;
  };
  bool asked = false;
  for (BackendImpl* candidate : only ? BackendList{&impl(*only)} : backends_in_use()) {
    if (candidate && knows(*candidate)) return found;
    asked |= candidate != nullptr;
  }
  if (!asked) knows(impl(backend()));
  return found;
}

[[noreturn]] void refuse(Address address, const std::string& why) {
  throw InvalidPointerError(text("address 0x", std::hex, address, " ", why));
}

Found require_known(Address address, Backend* backend) {
  Found found = find(address, backend);
  if (!found.backend)
    refuse(address, "is not memory that the driver knows: it is ordinary host memory, or freed");
  return found;
}

/// A closed context still answers for the memory that it has.
Lease standing(ContextImpl& context) {
  Lease lease = Lease::try_take(&context);
  if (!lease) context.refuse_closed();
  return lease;
}

/// The memory's own context, else its device's primary one.
Ref<ContextImpl> home_of(const Found& found) {
  Registry& registry = found.backend->registry;
  return found.context ? registry.adopt(found.context) : Ref(&registry.primary(found.device()));
}

/// The address by which a context's kernels reach the memory; 0 if they cannot.
Address address_in(ContextImpl& context, Address address) {
  const Lease lease = standing(context);
  const Entered entered(context);
  return context.describe(address).device_address;
}

ResolvedPointer resolve(Address address, const Found& found) {
  const auto current = found.backend->registry.current();
  if (current && found.device_address && (!found.context || found.context == current->identity.handle)) {
    return {current, found.device_address};
  }
  const auto context = home_of(found);
  const Address reached = address_in(*context, address);
  if (!reached) refuse(address, text("cannot be reached from ", *context));
  return {context, reached};
}

}  // namespace

PointerInfo pointer_info(Address address, Backend* backend) {
  const Found found = find(address, backend);
  PointerInfo info;
  if (!found.backend) {
    info.is_stream_ordered = false;
    return info;
  }
  info.kind = found.kind;
  if (found.ordinal >= 0) info.device = &found.device();
  if (found.context) info.context = found.backend->registry.adopt(found.context);
  info.base = found.base;
  info.size = found.size;
  info.device_address = found.device_address;
  info.host_address = found.host_address;
  info.is_stream_ordered = found.from_pool;
  return info;
}

ResolvedPointer resolve_pointer(Address address, Backend* backend, bool strict) {
  const Found found = strict ? require_known(address, backend) : find(address, backend);
  if (found.backend) return resolve(address, found);
  if (auto current = current_context(backend)) return {std::move(current), address};
  refuse(address, "is not memory that the driver knows, and no context is current");
}

Address require_stream_ordered(Address address, Context* context, Backend* backend) {
  const Found found = require_known(address, backend);
  if (found.kind != MemoryKind::device) {
    refuse(address,
           text("is not device memory: it is ", found.kind == MemoryKind::pinned ? "pinned" : "managed"));
  }
  if (!found.from_pool) {
    throw UnsupportedError(text(found.backend->name,
                                " cannot tell whether memory that another library allocated ",
                                "comes from a pool"));
  }
  if (!*found.from_pool) refuse(address, "is not from a stream-ordered pool");

  Ref<Context> chosen = context ? Ref<Context>(context) : current_context(found.backend);
  const Lease lease = Lease::open(chosen ? *chosen : *found.backend->device(0).primary_context());
  if (&lease->device != &found.device()) {
    refuse(address, text("is on ", found.device().label(), ", not on the device of ", *lease));
  }
  const Address reached = address_in(*lease, address);
  if (!reached) refuse(address, text("is not reachable from ", *lease));
  return reached;
}

std::optional<PointerAttributeValue> pointer_attribute(Address address, PointerAttribute attribute,
                                                       Backend* backend) {
  const Found found = require_known(address, backend);
  PointerAttributeValue value;
  // These two are answered for the current context, so a thread that has none is given one.
  const bool needs_context =
      attribute == PointerAttribute::device_pointer || attribute == PointerAttribute::access_flags;
  Lease lease;
  std::optional<Entered> entered;
  if (needs_context && !found.backend->registry.current()) {
    lease = standing(*home_of(found));
    entered.emplace(*lease);
  }
  const Status status = found.backend->driver->pointer_attribute(address, attribute, value.words);
  if (status.code == code::invalid_value) return std::nullopt;
  if (!status.ok()) found.backend->fail(status, text("pointer attribute ", static_cast<int>(attribute)));
  if (attribute == PointerAttribute::range_size && found.size != 0) value.words[0] = found.size;
  if (attribute == PointerAttribute::context && value.words[0] != 0) {
    value.context = found.backend->registry.adopt(as_pointer(value.words[0]));
  }
  return value;
}

void set_pointer_attribute(Address address, PointerAttribute attribute, std::uint64_t value,
                           Backend* backend) {
  if (attribute != PointerAttribute::sync_memops) {
    throw std::invalid_argument("SYNC_MEMOPS is the only pointer attribute that can be set");
  }
  if (value > 1) throw std::invalid_argument(text("SYNC_MEMOPS is true or false, not ", value));
  const auto context = resolve(address, require_known(address, backend)).context;
  call_in(*context, [&](Driver& driver) { return driver.set_pointer_attribute(address, attribute, value); });
}

std::vector<std::int32_t> range_attribute(Address address, std::size_t size, RangeAttribute attribute,
                                          Backend* backend) {
  const Found found = require_known(address, backend);
  if (found.kind != MemoryKind::managed) refuse(address, "is not managed memory");
  const std::size_t left = found.base + found.size - address;
  if (size == 0 || size > left) {
    throw std::invalid_argument(text("a range of ", size, " bytes is not within the ", left,
                                     " that the allocation has from that address"));
  }
  found.device().require(Feature::managed_advice);
  const bool is_list = attribute == RangeAttribute::accessed_by;
  std::vector<std::int32_t> values(is_list ? found.backend->devices.size() + 1 : 1, no_ordinal);
  call_in(*resolve(address, found).context,
          [&](Driver& driver) { return driver.range_attribute(address, size, attribute, values); });
  if (is_list) values.erase(std::remove(values.begin(), values.end(), no_ordinal), values.end());
  return values;
}

}  // namespace oro
