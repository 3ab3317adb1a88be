// c = a * b for n x n matrices. A block stages one tile of each in shared memory, so that a value that was
// loaded once is used TILE times.
#ifndef TILE
#define TILE 16
#endif

__global__ void matmul(const float* a, const float* b, float* c, int n) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    const size_t pitch = n;

    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        // Threads past the edge stay for the barriers, and load zeros.
        a_tile[y][x] = row < n && start + x < n ? a[row * pitch + start + x] : 0;
        b_tile[y][x] = start + y < n && column < n ? b[(start + y) * pitch + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < n && column < n) c[row * pitch + column] = sum;
}
