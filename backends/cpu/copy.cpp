// Copies and fills.
#include <algorithm>
#include <cstring>

#include "cpu/allocations.hpp"
#include "cpu/checked_work.hpp"
#include "cpu/cpu_driver.hpp"
#include "cpu/stream.hpp"
#include "cpu/texture.hpp"

namespace oro::backends::cpu {
namespace {

Status inaccessible(const char* call) {
  return failure(code::invalid_value, call, "the memory is not mapped, or not for that access");
}

BoxEnd in_memory(const BoxEnd& end) {
  if (end.space != Space::array) return end;
  const auto& array = *static_cast<const Array*>(end.array);
  return {Space::host, reinterpret_cast<Address>(array.texels.get()), nullptr, array.pitch(), array.rows()};
}

bool holds_box(const BoxEnd& end, const BoxCopy& box, Access access) {
  if (end.space == Space::array) {
    const auto& array = *static_cast<const Array*>(end.array);
    return box.width <= array.pitch() && box.height <= array.rows() && box.depth <= array.slices();
  }
  const std::size_t span = end.row_address(box.depth - 1, box.height - 1) + box.width - end.address;
  return Allocations().permits(end.address, span, access);
}

Status copy_bytes(Address dst, Address src, std::size_t size, Handle stream, const char* call) {
  if (size == 0) return {};
  if (Allocations table;
      !table.permits(dst, size, Access::read_write) || !table.permits(src, size, Access::read)) {
    return inaccessible(call);
  }
  return submit(stream, call, [=](Context& context) {
    std::memmove(as_pointer(dst), as_pointer(src), size);
    if (check::is_on()) check_transfer({{Space::device, dst}, {Space::device, src}, size}, context);
  });
}

template <class T>
void fill_with(Address address, std::uint32_t value, std::size_t count) {
  std::fill_n(static_cast<T*>(as_pointer(address)), count, static_cast<T>(value));
}

}  // namespace

Status CpuDriver::copy(Address dst, Address src, std::size_t size, Handle stream) {
  return copy_bytes(dst, src, size, stream, __func__);
}

Status CpuDriver::copy_peer(Address dst, Handle /*dst_context*/, int /*dst_ordinal*/, Address src,
                            Handle /*src_context*/, int /*src_ordinal*/, std::size_t size, Handle stream) {
  return copy_bytes(dst, src, size, stream, __func__);
}

Status CpuDriver::upload(Address device, Address host, std::size_t size) {
  return copy_bytes(device, host, size, nullptr, __func__);
}

Status CpuDriver::download(Address host, Address device, std::size_t size) {
  const char* call = __func__;
  const Status waited = in_context(call, [&](Context& context) { return context.report_fault(call); });
  if (!waited.ok()) return waited;
  if (check::is_on()) check::streams::host_has_waited_for_stream({nullptr, current()});
  return copy_bytes(host, device, size, nullptr, call);
}

Status CpuDriver::copy_box(const BoxCopy& box, Handle stream) {
  if (box.width == 0 || box.height == 0 || box.depth == 0) return {};
  if (!holds_box(box.dst, box, Access::read_write) || !holds_box(box.src, box, Access::read)) {
    return inaccessible(__func__);
  }
  return submit(
      stream, __func__, [box, dst = in_memory(box.dst), src = in_memory(box.src)](Context& context) {
        for (std::size_t z = 0; z < box.depth; ++z) {
          for (std::size_t y = 0; y < box.height; ++y) {
            std::memmove(as_pointer(dst.row_address(z, y)), as_pointer(src.row_address(z, y)), box.width);
          }
        }
        if (check::is_on()) check_transfer(box, context);
      });
}

Status CpuDriver::fill(Address address, std::uint32_t value, unsigned element_size, std::size_t count,
                       Handle stream) {
  if (count == 0) return {};
  if (!Allocations().permits(address, count * element_size, Access::read_write))
    return inaccessible(__func__);
  return submit(stream, __func__, [=](Context& context) {
    if (element_size == 1 || value == 0) {
      std::memset(as_pointer(address), static_cast<int>(value), count * element_size);
    } else if (element_size == 2) {
      fill_with<std::uint16_t>(address, value, count);
    } else {
      fill_with<std::uint32_t>(address, value, count);
    }
    if (check::is_on()) check_transfer({{Space::device, address}, {}, count * element_size}, context);
  });
}

}  // namespace oro::backends::cpu
