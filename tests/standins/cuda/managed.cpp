// Advice, prefetches and range attributes of managed memory, which are kept by the page.
#include <algorithm>

#include "capture.hpp"
#include "memory.hpp"

using namespace cuda_standin;

namespace {

constexpr std::size_t page_size = 4096;

std::shared_ptr<Allocation> managed_range(std::uint64_t address, std::size_t size) {
  current_context();
  auto memory = allocation_at(address);
  require(memory && memory->type == MemoryKind::managed && size > 0);
  require(size <= memory->size - memory->offset_of(address));
  return memory;
}

/// The runs of like pages that make up a range, split at its ends.
std::vector<PageAdvice*> runs_of(std::uint64_t address, std::size_t size) {
  const auto memory = managed_range(address, size);
  auto& advice = memory->advice;
  const auto split = [&](std::size_t offset) {
    return advice.emplace(offset, std::prev(advice.upper_bound(offset))->second).first;
  };
  const std::size_t offset = memory->offset_of(address);
  const auto end = split(round_up(offset + size, page_size));
  std::vector<PageAdvice*> runs;
  for (auto run = split(offset - offset % page_size); run != end; ++run) runs.push_back(&run->second);
  return runs;
}

int checked_place(int ordinal) {
  if (ordinal != CU_DEVICE_CPU) device(ordinal);
  return ordinal;
}

int place_of(const CUmemLocation& location) {
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) return location.id;
  return location.type == CU_MEM_LOCATION_TYPE_HOST ? CU_DEVICE_CPU : CU_DEVICE_INVALID;
}

void advise(std::uint64_t address, std::size_t size, CUmem_advise advice, int place) {
  for (PageAdvice* run : runs_of(address, size)) {
    switch (advice) {
      case CU_MEM_ADVISE_SET_READ_MOSTLY:
      case CU_MEM_ADVISE_UNSET_READ_MOSTLY:
        run->read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
        break;
      case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
        run->preferred = checked_place(place);
        break;
      case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
        run->preferred = CU_DEVICE_INVALID;
        break;
      case CU_MEM_ADVISE_SET_ACCESSED_BY:
        run->accessed_by.insert(checked_place(place));
        break;
      case CU_MEM_ADVISE_UNSET_ACCESSED_BY:
        run->accessed_by.erase(checked_place(place));
        break;
      default:
        throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
  }
}

void touch_on(CUstream handle, std::shared_ptr<Allocation> memory) {
  const auto stream = find_stream(handle);
  if (stream->capture) break_capture(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  Work work;
  work.uses.push_back(std::move(memory));
  submit(stream, std::move(work));
}

void prefetch(std::uint64_t address, std::size_t size, int place, CUstream stream) {
  checked_place(place);
  touch_on(stream, managed_range(address, size));
  for (PageAdvice* run : runs_of(address, size)) run->prefetched = place;
}

/// What holds for every page of the range.
PageAdvice common_advice(std::uint64_t address, std::size_t size) {
  const auto runs = runs_of(address, size);
  PageAdvice common = *runs.front();
  for (const PageAdvice* run : runs) {
    common.read_mostly &= run->read_mostly;
    if (run->preferred != common.preferred) common.preferred = CU_DEVICE_INVALID;
    if (run->prefetched != common.prefetched) common.prefetched = CU_DEVICE_INVALID;
    for (const int place : runs.front()->accessed_by) {
      if (!run->accessed_by.count(place)) common.accessed_by.erase(place);
    }
  }
  return common;
}

void write(void* data, std::size_t size, CUmem_range_attribute attribute, const PageAdvice& advice) {
  auto* out = static_cast<std::int32_t*>(data);
  const std::size_t count = size / sizeof *out;
  require(out && count > 0 && size % sizeof *out == 0);
  require(count == 1 || attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY);
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      *out = advice.read_mostly;
      break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
      *out = advice.preferred;
      break;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
      *out = advice.prefetched;
      break;
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
      std::fill_n(out, count, CU_DEVICE_INVALID);
      std::copy_n(advice.accessed_by.begin(), std::min(count, advice.accessed_by.size()), out);
      break;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

}  // namespace

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice ordinal) {
  return serve(__func__, [&] { advise(address, size, advice, ordinal); });
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation location) {
  return serve(__func__, [&] { advise(address, size, advice, place_of(location)); });
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice ordinal, CUstream stream) {
  return serve(__func__, [&] { prefetch(address, size, ordinal, stream); });
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                               CUstream stream) {
  return serve(__func__, [&] {
    require(flags == 0);
    prefetch(address, size, place_of(location), stream);
  });
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    const auto memory = managed_range(address, 1);
    require(address == memory->device_base && (size == 0 || size == memory->size));
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && !find_stream(stream)->is_default()));
    touch_on(stream, memory);
  });
}

CUresult cuMemRangeGetAttribute(void* out, size_t out_size, CUmem_range_attribute attribute,
                                CUdeviceptr address, size_t size) {
  return serve(__func__, [&] { write(out, out_size, attribute, common_advice(address, size)); });
}
