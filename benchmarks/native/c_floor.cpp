// The floor: each job as plain calls into NVIDIA's driver, in the caller's current context.
// Every timing function gives nanoseconds a call, or -1 if any call failed.
#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "common.hpp"

namespace {

using Handle = void*;
using Address = std::uint64_t;

// The axpy kernel, as PTX so that no compiler is needed.
constexpr const char* axpy_ptx = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry axpy(.param .u64 y, .param .u64 x, .param .f32 a, .param .u32 n) {
  .reg .pred p; .reg .b32 r<5>; .reg .b64 d<4>; .reg .f32 f<3>;
  mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x; mad.lo.s32 r3, r0, r1, r2;
  ld.param.u32 r4, [n]; setp.ge.s32 p, r3, r4; @p ret;
  ld.param.u64 d0, [y]; ld.param.u64 d1, [x]; ld.param.f32 f0, [a];
  mul.wide.s32 d2, r3, 4; add.s64 d0, d0, d2; add.s64 d1, d1, d2;
  ld.f32 f1, [d1]; ld.f32 f2, [d0]; fma.rn.f32 f2, f0, f1, f2; st.f32 [d0], f2;
  ret;
})";

int failures = 0;

/// A driver function, whose parameters are those of the arguments that it is called with.
class Function {
 public:
  explicit Function(const char* name) : address_(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name)) {}
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    failures |= reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...);
  }

 private:
  void* address_;
};

struct ContextCheck {
  void operator()() const {
    Handle context = nullptr;
    std::uint64_t id = 0;
    current(&context);
    identify(context, &id);
  }
  Function current{"cuCtxGetCurrent"}, identify{"cuCtxGetId"};
};

constexpr Handle none = nullptr;
Handle function, stream, event, graph, pool;

struct {
  Address y, x;
  float a = 2;
  int n = axpy_count;
} values;
std::array<void*, 4> parameters{&values.y, &values.x, &values.a, &values.n};

void launch(const Function& launch_kernel, Handle on) {
  launch_kernel(function, axpy_grid, 1, 1, axpy_block, 1, 1, 0, on, parameters.data(), none);
}

template <class Call>
double checked(long calls, Call&& call) {
  const double taken = nanoseconds_per_call(calls, call);
  return failures == 0 ? taken : -1;
}

template <class Signature>
Signature* python_function(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
}

/// Level 1 also asks for the context and its id, as any layer must that notices a reset. Level 2 also gives
/// up the GIL and takes it back, as any must that may block.
template <class Call>
double with_duties(long calls, int level, Call&& call) {
  if (level == 0) return checked(calls, call);
  const ContextCheck check;
  const auto after_check = [&] {
    check();
    call();
  };
  if (level == 1) return checked(calls, after_check);
  const auto release = python_function<void*()>("PyEval_SaveThread");
  const auto take = python_function<void(void*)>("PyEval_RestoreThread");
  const int state = python_function<int()>("PyGILState_Ensure")();
  const double taken = checked(calls, [&] {
    void* thread = release();
    after_check();
    take(thread);
  });
  python_function<void(int)>("PyGILState_Release")(state);
  return taken;
}

}  // namespace

extern "C" {

int prepare(Address y, Address x, Handle from_pool) {
  values.y = y;
  values.x = x;
  pool = from_pool;
  Handle module = nullptr, recorded = nullptr;
  constexpr int non_blocking = 1, no_timing = 2, relaxed = 2;
  Function("cuModuleLoadData")(&module, axpy_ptx);
  Function("cuModuleGetFunction")(&function, module, "axpy");
  Function("cuStreamCreate")(&stream, non_blocking);
  Function("cuEventCreate")(&event, no_timing);
  Function("cuStreamBeginCapture_v2")(stream, relaxed);
  for (int i = 0; i < graph_kernels; ++i) launch(Function("cuLaunchKernel"), stream);
  Function("cuStreamEndCapture")(stream, &recorded);
  Function("cuGraphInstantiateWithFlags")(&graph, recorded, std::uint64_t{0});
  return failures;
}

double time_launch(long calls, int duties) {
  const Function launch_kernel("cuLaunchKernel");
  return with_duties(calls, duties, [&] { launch(launch_kernel, none); });
}

/// It shares no variable, so that threads can call it at once.
double time_launch_on(long calls, Handle on) {
  using Launch = int(Handle, int, int, int, int, int, int, int, Handle, void**, Handle);
  auto* launch_kernel = reinterpret_cast<Launch*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
  int failed = 0;
  const double taken = nanoseconds_per_call(calls, [&] {
    failed |= launch_kernel(function, axpy_grid, 1, 1, axpy_block, 1, 1, 0, on, parameters.data(), none);
  });
  return failed == 0 ? taken : -1;
}

double time_current_context(long calls) { return checked(calls, ContextCheck()); }

double time_pointer(long calls) {
  const Function describe("cuPointerGetAttributes");
  std::array attributes{1, 2, 3, 4, 8, 9, 11, 12, 17};
  std::array<std::uint64_t, attributes.size()> results{};
  std::array<void*, attributes.size()> places{};
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = &results[i];
  return checked(calls,
                 [&] { describe(int{attributes.size()}, attributes.data(), places.data(), values.y); });
}

double time_allocate(long calls) {
  const Function allocate("cuMemAllocFromPoolAsync"), free("cuMemFreeAsync");
  Address address = 0;
  return checked(calls, [&] {
    allocate(&address, std::size_t{4096}, pool, none);
    free(address, none);
  });
}

double time_record(long calls) {
  const Function record("cuEventRecord");
  return checked(calls, [&] { record(event, stream); });
}

double time_graph(long calls, int duties) {
  const Function replay("cuGraphLaunch");
  return with_duties(calls, duties, [&] { replay(graph, stream); });
}

double time_copy(long calls, bool up, Address device, Address host, std::size_t size) {
  const Function copy(up ? "cuMemcpyHtoD_v2" : "cuMemcpyDtoH_v2");
  return checked(calls, [&] { copy(up ? device : host, up ? host : device, size); });
}

void set_current(Handle context) { Function("cuCtxSetCurrent")(context); }
}
