// Finds libamdhip64, binds its functions, and says what to do when it does not start.
#include <cstdlib>
#include <thread>

#include "base/thread_locals.hpp"
#include "common/gpu_open.hpp"
#include "hip/rocm.hpp"
#include "hip/vendor_driver.hpp"

namespace oro::backends::hip {
namespace {

constexpr int oldest_version = 60'000'000;  // HIP 5 lays its structs out otherwise.

/// HIP 6 keeps a record for each thread. At exit it frees the exiting thread's twice, unless that thread
/// loaded the library: as a thread-local, and then in its exit handler. This one runs between the two.
void keep_from_crashing_at_exit(const void* address_in_hip) {
  static const void* const address = address_in_hip;
  static const std::thread::id loader = std::this_thread::get_id();
  std::atexit([] {
    if (std::this_thread::get_id() != loader) base::reset_thread_locals_of(address);
  });
}

class HipOpener final : public gpu::Opener {
  LibrarySpec spec() const override { return rocm_library("OROCHI_HIP_LIBRARY", "libamdhip64.so"); }

  std::string bind(const Library& library, gpu::Binding& binding) override {
    if (library.symbol("hipInit")) load_comgr(library);
    // First with a throwaway binder, for the two functions that the real one hands to every symbol.
    gpu::Binder first;
    bind_own(library, first);
    const Status status = own_.runtime_version(&binding.version);
    if (status.code == code::missing_symbol) return "it is not AMD's HIP runtime";
    if (!status.ok()) return failed(status);
    if (binding.version < oldest_version) {
      return "it is HIP " + version_text(binding.version) + ", and 6.0 or later is needed";
    }
    if (binding.version < 70'000'000) keep_from_crashing_at_exit(library.symbol("hipInit"));
    binding.binder = gpu::Binder({own_.peek_last_error.function(), own_.take_last_error.function()});
#define OROCHI_BIND_SHARED(ours, theirs) \
  binding.binder.bind(binding.api.ours, #theirs, library.symbol(#theirs));
    OROCHI_HIP_SHARED_SYMBOLS(OROCHI_BIND_SHARED)
#undef OROCHI_BIND_SHARED
    bind_own(library, binding.binder);
    return "";
  }

  void bind_own(const Library& library, gpu::Binder& binder) {
#define OROCHI_BIND_OWN(ours, need, signature, theirs) \
  binder.bind(own_.ours, #theirs, library.symbol(#theirs));
    OROCHI_HIP_OWN_SYMBOLS(OROCHI_BIND_OWN)
#undef OROCHI_BIND_OWN
  }

  std::unique_ptr<Driver> make_driver(const gpu::Binding& binding) override {
    return std::make_unique<HipDriver>(binding, own_);
  }

  std::string what_to_install() const override { return "ROCm 6 or later"; }

  // HIP reports a device that it may not open as no device, or as an invalid one.
  std::string remedy_for(int /*start_error*/) const override {
    return "Check that rocminfo lists a GPU, that this user may open /dev/kfd and /dev/dri (groups "
           "render and video), and that HIP_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES "
           "do not hide it.";
  }

  OwnApi own_;
};

}  // namespace

Opened<Driver> open_driver() { return HipOpener().open(); }

}  // namespace oro::backends::hip
