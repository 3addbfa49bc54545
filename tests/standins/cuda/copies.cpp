// Copies and fills. Every copy is a box. Pageable memory is read and written when the copy runs, not staged
// when it is queued: the driver's documentation promises no more.
#include <algorithm>
#include <cstring>

#include "capture.hpp"
#include "textures.hpp"

using namespace cuda_standin;

namespace {

struct Extent {
  std::size_t width, height, depth;
};

/// One end of a copy, as the caller describes it.
struct End {
  CUmemorytype type;
  std::uint64_t address;
  CUarray array = nullptr;
  Extent origin = {0, 0, 0};
  std::size_t pitch = 0;
  std::size_t rows = 0;
};

/// One end of a copy, in host memory.
struct Box {
  char* row(std::size_t y, std::size_t z) const { return start + y * pitch + z * slice; }
  std::size_t span(const Extent& extent) const {
    return (extent.depth - 1) * slice + (extent.height - 1) * pitch + extent.width;
  }

  char* start;
  std::size_t pitch, slice;
};

End on_host(const void* address) { return {CU_MEMORYTYPE_HOST, as<std::uint64_t>(address)}; }
End on_device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
End anywhere(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }

Box locate_in_array(const End& end, const Extent& extent, Uses& uses) {
  const auto array = find<Array>(end.array);
  const auto [x, y, z] = end.origin;
  require(x % array->element_bytes == 0 && extent.width % array->element_bytes == 0);
  require(x + extent.width <= array->row_bytes && y + extent.height <= array->rows &&
          z + extent.depth <= array->slices);
  uses.push_back(array);
  const Box whole{array->pages->data(), array->row_bytes, array->row_bytes * array->rows};
  return {whole.row(y, z) + x, whole.pitch, whole.slice};
}

Box locate(const End& end, const Extent& extent, Uses& uses) {
  if (end.type == CU_MEMORYTYPE_ARRAY) return locate_in_array(end, extent, uses);
  require(end.type >= CU_MEMORYTYPE_HOST && end.type <= CU_MEMORYTYPE_UNIFIED);
  const auto [x, y, z] = end.origin;
  require((extent.height == 1 && extent.depth == 1) ||
          (end.pitch >= x + extent.width && end.pitch <= INT32_MAX));
  require(extent.depth == 1 || end.rows >= y + extent.height);
  Side side = end.type == CU_MEMORYTYPE_HOST ? Side::host : Side::device;
  if (end.type == CU_MEMORYTYPE_UNIFIED) side = Side::either;
  Box box{nullptr, end.pitch, end.pitch * end.rows};
  box.start = resolve(end.address + x + y * box.pitch + z * box.slice, box.span(extent), side, uses);
  return box;
}

void copy_box(const End& to, const End& from, const Extent& extent, CUstream handle) {
  current_context();
  const auto stream = find_stream(handle);
  if (!extent.width || !extent.height || !extent.depth) return;
  Work work;
  const Box target = locate(to, extent, work.uses);
  const Box source = locate(from, extent, work.uses);
  work.run = [=, name = work.name](const Stream&) {
    if (!is_mapped(target.start, target.span(extent)) || !is_mapped(source.start, source.span(extent))) {
      return violation(name + " ran after the free of its pageable memory");
    }
    for (std::size_t z = 0; z < extent.depth; ++z) {
      for (std::size_t y = 0; y < extent.height; ++y)
        std::memmove(target.row(y, z), source.row(y, z), extent.width);
    }
  };
  submit(stream, std::move(work));
}

void copy(const End& to, const End& from, std::size_t size, CUstream stream) {
  copy_box(to, from, {size, 1, 1}, stream);
}

void copy_and_wait(const End& to, const End& from, std::size_t size) {
  refuse_if_unsafe_for_capture();
  copy(to, from, size, nullptr);
  const auto stream = find_stream(nullptr);
  await(drained(stream), *stream->context, Wait::block);
}

std::uint64_t address_by_type(CUmemorytype type, const void* host, CUdeviceptr device_address) {
  return type == CU_MEMORYTYPE_HOST ? as<std::uint64_t>(host) : device_address;
}

template <class Element>
void fill(CUdeviceptr address, Element value, std::size_t count, CUstream handle) {
  current_context();
  const auto stream = find_stream(handle);
  if (count == 0) return;
  require(address % sizeof value == 0 && count <= SIZE_MAX / sizeof value);
  Work work;
  auto* start = as<Element*>(resolve(address, count * sizeof value, Side::device, work.uses));
  require(allocation_at(address)->access_from(*stream->context) == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  work.run = [=](const Stream&) { std::fill_n(start, count, value); };
  submit(stream, std::move(work));
}

}  // namespace

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t size) {
  return serve(__func__, [&] { copy_and_wait(on_device(to), on_host(from), size); });
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t size) {
  return serve(__func__, [&] { copy_and_wait(on_host(to), on_device(from), size); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return serve(__func__, [&] { copy(anywhere(to), anywhere(from), size, stream); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                           size_t size, CUstream stream) {
  return serve(__func__, [&] {
    find_context(to_context);
    find_context(from_context);
    copy(on_device(to), on_device(from), size, stream);
  });
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* box, CUstream stream) {
  return serve(__func__, [&] {
    require(box && !box->reserved0 && !box->reserved1 && box->srcLOD == 0 && box->dstLOD == 0);
    const End to{box->dstMemoryType, address_by_type(box->dstMemoryType, box->dstHost, box->dstDevice),
                 box->dstArray,      {box->dstXInBytes, box->dstY, box->dstZ},
                 box->dstPitch,      box->dstHeight};
    const End from{box->srcMemoryType, address_by_type(box->srcMemoryType, box->srcHost, box->srcDevice),
                   box->srcArray,      {box->srcXInBytes, box->srcY, box->srcZ},
                   box->srcPitch,      box->srcHeight};
    copy_box(to, from, {box->WidthInBytes, box->Height, box->Depth}, stream);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return serve(__func__, [&] { fill(address, value, count, stream); });
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count, CUstream stream) {
  return serve(__func__, [&] { fill(address, value, count, stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return serve(__func__, [&] { fill(address, value, count, stream); });
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == CU_STREAM_WRITE_VALUE_DEFAULT);
    fill(address, value, 1, stream);
  });
}
