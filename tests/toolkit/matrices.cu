#include <cuda_bf16.h>
#include <mma.h>

#include "probe.h"

using namespace nvcuda;

__shared__ __align__(32) unsigned char room[16384];

template <int M, int N, int K, class Factor, class Stored, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(Probe& probe, int rank, int number, wmma::layout_t layout) {
  Stored* factors = reinterpret_cast<Stored*>(room);
  Sum* sums = reinterpret_cast<Sum*>(room + 8192);
  for (int i = rank; i < 1024; i += 128)
    factors[i] = Stored(float((number + i) % 4)), sums[i] = Sum(float(i % 7));
  __syncthreads();
  if (rank / 32 == 1) {
    wmma::fragment<wmma::matrix_a, M, N, K, Factor, LayoutA> a;
    wmma::fragment<wmma::matrix_b, M, N, K, Factor, LayoutB> b;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> product, start;
    wmma::load_matrix_sync(a, factors, 32);
    wmma::load_matrix_sync(b, factors, 32);
    wmma::load_matrix_sync(start, sums, 32, layout);
    wmma::fill_fragment(product, Sum(1.0f));
    wmma::mma_sync(product, a, b, product);
    for (int i = 0; i < product.num_elements; ++i) product.x[i] = product.x[i] + start.x[i];
    wmma::store_matrix_sync(sums, product, 32, layout);
  }
  __syncthreads();
  for (int i = rank; i < 1024; i += 128) EXACT(float(sums[i]));
  __syncthreads();
}

PROBE_KERNEL {
  using wmma::col_major;
  using wmma::row_major;
  multiply<16, 16, 16, half, half, float, row_major, col_major>(probe, rank, number, wmma::mem_row_major);
  multiply<32, 8, 16, half, half, half, col_major, row_major>(probe, rank, number, wmma::mem_col_major);
  multiply<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major>(probe, rank, number,
                                                                                 wmma::mem_row_major);
  multiply<16, 16, 16, signed char, signed char, int, col_major, col_major>(probe, rank, number,
                                                                            wmma::mem_row_major);
  multiply<16, 16, 8, wmma::precision::tf32, float, float, row_major, col_major>(probe, rank, number,
                                                                                 wmma::mem_col_major);
  multiply<8, 8, 4, double, double, double, row_major, col_major>(probe, rank, number, wmma::mem_row_major);
}
