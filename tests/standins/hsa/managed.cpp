// Advice and prefetches are remembered by the page, and read back; nothing moves.
#include "managed.hpp"

#include <algorithm>

#include "../common/pages.hpp"
#include "engine.hpp"
#include "reach.hpp"

using namespace hsa_standin;

namespace {

constexpr std::uint64_t page_size = 4096;

struct PageState {
  /// The answer to one query. Unset attributes are 0.
  hsa_amd_svm_attribute_pair_t read(hsa_amd_svm_attribute_pair_t query) const {
    if (query.attribute == HSA_AMD_SVM_ATTRIB_ACCESS_QUERY) {
      query.attribute = HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS;
      if (access.count(query.value)) query.attribute = access.at(query.value);
    } else {
      query.value = values.count(query.attribute) ? values.at(query.attribute) : 0;
    }
    return query;
  }

  std::map<std::uint64_t, std::uint64_t> values;  ///< By attribute.
  std::map<std::uint64_t, std::uint64_t> access;  ///< By agent.
};

/// Runs of like pages, each from its address to the next one's.
using Runs = std::map<std::uint64_t, PageState>;

struct ManagedPages {
  Runs runs = {{0, {}}};
};

/// Splits runs at the ends of a range, and gives those between.
std::pair<Runs::iterator, Runs::iterator> runs_of(void* address, std::size_t size) {
  Runs& runs = the<ManagedPages>().runs;
  const auto split = [&](std::uint64_t at) {
    return runs.emplace(at, std::prev(runs.upper_bound(at))->second).first;
  };
  const auto start = as<std::uint64_t>(address);
  return {split(start - start % page_size), split(round_up(start + size, page_size))};
}

void set_attribute(void* address, std::size_t size, const hsa_amd_svm_attribute_pair_t& pair) {
  for (auto [run, end] = runs_of(address, size); run != end; ++run) {
    if (pair.attribute >= HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE) {
      run->second.access[pair.value] = pair.attribute;
    } else {
      run->second.values[pair.attribute] = pair.value;
    }
  }
}

}  // namespace

void hsa_standin::forget_managed_range(void* address, std::size_t size) {
  Runs& runs = the<ManagedPages>().runs;
  const auto [first, end] = runs_of(address, size);
  runs.erase(std::next(first), end);
  first->second = {};
  const auto is_blank = [](Runs::iterator run) {
    return run->second.values.empty() && run->second.access.empty();
  };
  if (is_blank(end)) runs.erase(end);
  if (is_blank(std::prev(first))) runs.erase(first);
}

// HIP unmaps managed memory without a word, so the system is asked too.
MaybeRegion hsa_standin::managed_region(std::uint64_t address) {
  const Runs& runs = the<ManagedPages>().runs;
  const auto next = runs.upper_bound(address), run = std::prev(next);
  if (next == runs.end() || run->second.access.empty()) return std::nullopt;
  if (is_mapped(as<void*>(run->first), next->first - run->first)) return isa::Region{run->first, next->first};
  const std::uint64_t page = address - address % page_size;
  return is_mapped(as<void*>(page), page_size) ? MaybeRegion({page, page + page_size}) : std::nullopt;
}

hsa_status_t hsa_amd_svm_attributes_set(void* address, size_t size, hsa_amd_svm_attribute_pair_t* list,
                                        size_t count) {
  return serve([&] {
    for (std::size_t i = 0; i < count; ++i) {
      // HIP maps managed memory itself, and this is all that is heard of it: a new allocation is opened to
      // every GPU at once, where advice names one agent.
      const bool is_new = i == 0 && count > 1 && list[0].attribute == HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE;
      if (is_new) forget_managed_range(address, size);
      set_attribute(address, size, list[i]);
    }
  });
}

hsa_status_t hsa_amd_svm_attributes_get(void* address, size_t size, hsa_amd_svm_attribute_pair_t* list,
                                        size_t count) {
  return serve([&] {
    require(size > 0);
    const auto [first, end] = runs_of(address, size);
    for (std::size_t i = 0; i < count; ++i) {
      const auto common = first->second.read(list[i]);
      const bool uniform = std::all_of(first, end, [&](const auto& run) {
        const auto own = run.second.read(list[i]);
        return own.attribute == common.attribute && own.value == common.value;
      });
      list[i] = uniform ? common : PageState().read(list[i]);
    }
  });
}

hsa_status_t hsa_amd_svm_prefetch_async(void* address, size_t size, hsa_agent_t agent, uint32_t count,
                                        const hsa_signal_t* after, hsa_signal_t completion) {
  return submit_transfer(count, after, completion, [=] {
    set_attribute(address, size, {HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION, agent.handle});
  });
}
