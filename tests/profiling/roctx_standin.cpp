// A stand-in for AMD's ROCTX, written against its header. It prints the ranges that reach it.
#include <roctracer/roctx.h>

#include <cstdio>

int roctxRangePushA(const char* name) { return std::printf("push %s\n", name); }
int roctxRangePop() { return std::printf("pop\n"); }
void roctxRangeStop(roctx_range_id_t range) { std::printf("end %d\n", static_cast<int>(range)); }

roctx_range_id_t roctxRangeStartA(const char* name) {
  static roctx_range_id_t last = 0;
  std::printf("start %s\n", name);
  return ++last;
}
