// c = a * b on the tensor cores, with half inputs and float sums. A block is one warp and computes 16 x 16 elements.
// Tiles pass through shared memory, where they are padded with zeros, so n need not be a multiple of 16.
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int tile = 16;

__device__ void stage(half* to, const half* matrix, int top, int left, int n) {
    for (int i = threadIdx.x; i < tile * tile; i += 32) {
        const int row = top + i / tile, column = left + i % tile;
        to[i] = row < n && column < n ? matrix[size_t(row) * n + column] : __float2half(0);
    }
}

__global__ void __launch_bounds__(32) tensor_matmul(const half* a, const half* b, float* c, int n) {
    __shared__ __align__(32) half a_tile[tile * tile], b_tile[tile * tile];
    __shared__ __align__(32) float c_tile[tile * tile];
    const int top = blockIdx.y * tile, left = blockIdx.x * tile;

    wmma::fragment<wmma::matrix_a, tile, tile, tile, half, wmma::row_major> a_part;
    wmma::fragment<wmma::matrix_b, tile, tile, tile, half, wmma::row_major> b_part;
    wmma::fragment<wmma::accumulator, tile, tile, tile, float> sum;
    wmma::fill_fragment(sum, 0);
    for (int start = 0; start < n; start += tile) {
        stage(a_tile, a, top, start, n);
        stage(b_tile, b, start, left, n);
        __syncwarp();
        wmma::load_matrix_sync(a_part, a_tile, tile);
        wmma::load_matrix_sync(b_part, b_tile, tile);
        wmma::mma_sync(sum, a_part, b_part, sum);
        __syncwarp();
    }

    wmma::store_matrix_sync(c_tile, sum, tile, wmma::mem_row_major);
    __syncwarp();
    for (int i = threadIdx.x; i < tile * tile; i += 32) {
        const int row = top + i / tile, column = left + i % tile;
        if (row < n && column < n) c[size_t(row) * n + column] = c_tile[i];
    }
}
