// nvcc 13.0 made foreign.fatbin of this: nvcc -fatbin -arch=sm_90 -Xfatbin=-compress-all foreign.cu
__device__ int calls;
__global__ void scale(float* x, float factor) { x[threadIdx.x] *= factor; }
extern "C" __global__ void shift(float* x, float by, long long count) {
  if (threadIdx.x < count) x[threadIdx.x] += by;
  atomicAdd(&calls, 1);
}
