// The library's own kernels: compiled when first needed, and kept for the process.
#pragma once

#include <map>

#include "base/mutex.hpp"
#include "orochi_py/program.hpp"

namespace oro {

using Kernels = std::vector<Ref<Kernel>>;

/// Those instances of the source's templates, as one program. Nothing is compiled yet.
Kernels own_kernels(std::string name, std::string source_text, std::vector<std::string> instances);

template <class Key>
class OwnKernels {
 public:
  template <class Make>
  const Kernels& get(const Key& key, Make make) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = known_.find(key); found != known_.end()) return found->second;
    }
    Kernels made = make();
    const std::lock_guard lock(mutex_);
    return known_.try_emplace(key, std::move(made)).first->second;
  }

 private:
  base::Mutex<base::Rank::own_kernels> mutex_;
  std::map<Key, Kernels> known_;
};

}  // namespace oro
