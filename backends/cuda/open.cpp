// Finds libcuda, binds its functions, and says what to do when it does not start.
#include "common/gpu_open.hpp"
#include "cuda/vendor_driver.hpp"

namespace oro::backends::cuda {
namespace {

constexpr int oldest_version = 12000;

class CudaOpener final : public gpu::Opener {
  // libcuda comes with the kernel driver and must match it, so no wheel or toolkit has one to offer.
  LibrarySpec spec() const override {
    return {"OROCHI_CUDA_LIBRARY", "libcuda.so", {"1"}, {}, {}, {"/usr/lib/wsl", "/usr/local/nvidia"}};
  }

  std::string bind(const Library& library, gpu::Binding& binding) override {
    gpu::Binder& binder = binding.binder;
#define OROCHI_BIND_EXPORTED(ours, need, signature, theirs, version, exported) \
  binder.bind(own_.ours, exported, library.symbol(exported));
    OROCHI_CUDA_EXPORTED_SYMBOLS(OROCHI_BIND_EXPORTED)
    const Status status = own_.driver_version(&binding.version);
    if (status.code == code::missing_symbol) return "it is not NVIDIA's driver library";
    if (status.code == stub_library) return "it is a stub for the linker, not the driver";
    if (!status.ok()) return failed(status);
    if (binding.version < oldest_version) {
      return "it is the driver for CUDA " + version_text(binding.version) + ", and " +
             version_text(oldest_version) + " or later is needed";
    }
#define OROCHI_BIND_SHARED(ours, theirs, version) \
  binder.bind(binding.api.ours, #theirs, find(#theirs, version));
#define OROCHI_BIND_OWN(ours, need, signature, theirs, version) \
  binder.bind(own_.ours, #theirs, find(#theirs, version));
    OROCHI_CUDA_SHARED_SYMBOLS(OROCHI_BIND_SHARED)
    OROCHI_CUDA_OWN_SYMBOLS(OROCHI_BIND_OWN)
#undef OROCHI_BIND_EXPORTED
#undef OROCHI_BIND_SHARED
#undef OROCHI_BIND_OWN
    // In a forked child even the lookups may fail, which is not a library that lacks its functions.
    return last_lookup_.code == code::not_initialized ? failed(last_lookup_) : "";
  }

  void* find(const char* name, int version) {
    void* address = nullptr;
    int outcome = 0;
    last_lookup_ = own_.find_symbol(name, &address, version, legacy_stream_flavour, &outcome);
    return last_lookup_.ok() ? address : nullptr;
  }

  std::unique_ptr<Driver> make_driver(const gpu::Binding& binding) override {
    return std::make_unique<CudaDriver>(binding, own_);
  }

  std::string what_to_install() const override { return "NVIDIA's driver, release 525 or later"; }

  std::string remedy_for(int start_error) const override {
    switch (start_error) {
      case gpu::no_device:
        return "Check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.";
      case code::not_initialized:
        return "CUDA does not work in a process that was forked from one that had used it: start "
               "workers with the 'spawn' method.";
      case driver_mismatch:
      case compatibility_unsupported:
        return "libcuda does not match the kernel's driver: reboot if the driver was updated, and take any "
               "CUDA compatibility package off the library path.";
      case system_not_ready:
        return "Start the services that these GPUs need, such as nvidia-fabricmanager.";
      default:
        return "Check that nvidia-smi works and that this process may open /dev/nvidia*.";
    }
  }

  OwnApi own_;
  Status last_lookup_;
};

}  // namespace

Opened<Driver> open_driver() { return CudaOpener().open(); }

}  // namespace oro::backends::cuda
