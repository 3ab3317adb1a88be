// c = a * b for n x n matrices. A block of SIDE x SIDE threads computes a tile, and each thread keeps EACH x EACH of
// its sums in registers: 2 * EACH reads of shared memory feed EACH * EACH multiply-adds.
#ifndef SIDE
#define SIDE 16
#endif
#ifndef EACH
#define EACH 8
#endif
#ifndef DEPTH
#define DEPTH 16  // How far along k a tile reaches.
#endif

constexpr int tile = SIDE * EACH, threads = SIDE * SIDE;

__global__ void __launch_bounds__(threads) matmul_registers(const float* a, const float* b, float* c, int n) {
    __shared__ float a_tile[tile][DEPTH], b_tile[DEPTH][tile];
    const int x = threadIdx.x, y = threadIdx.y;
    const int top = blockIdx.y * tile, left = blockIdx.x * tile;
    const auto at = [n](const float* matrix, int row, int column) {
        return row < n && column < n ? matrix[size_t(row) * n + column] : 0;
    };

    float sum[EACH][EACH] = {};
    for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
        for (int first = 0; first < tile * DEPTH; first += threads) {
            const unsigned i = first + y * SIDE + x;
            a_tile[i / DEPTH][i % DEPTH] = at(a, top + i / DEPTH, start + i % DEPTH);
            b_tile[i / tile][i % tile] = at(b, start + i / tile, left + i % tile);
        }
        __syncthreads();
        // A thread's elements lie SIDE apart, so that neighbouring threads read neighbouring words.
#pragma unroll
        for (int k = 0; k < DEPTH; ++k)
            for (int i = 0; i < EACH; ++i)
                for (int j = 0; j < EACH; ++j) sum[i][j] += a_tile[y + i * SIDE][k] * b_tile[k][x + j * SIDE];
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < EACH; ++i)
        for (int j = 0; j < EACH; ++j) {
            const int row = top + y + i * SIDE, column = left + x + j * SIDE;
            if (row < n && column < n) c[size_t(row) * n + column] = sum[i][j];
        }
}

static_assert(tile * DEPTH % threads == 0, "every thread must load the same number of elements");
