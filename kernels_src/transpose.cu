// Transposes through shared memory, so that both the reads and the writes are coalesced. blockDim.x must be 32.
__global__ void transpose(const float* in, float* out, int rows, int columns) {
    __shared__ float tile[32][33];  // The extra column puts the elements of a column in different banks.
    const size_t top = blockIdx.y * 32, left = blockIdx.x * 32;
    const int x = threadIdx.x;

    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += blockDim.y)
        if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}
