__global__ void transpose(const float* x, float* y, int n) {
    __shared__ float tile[TILE][TILE + 1];
    for (int r = threadIdx.y; r < TILE; r += blockDim.y)
        for (int c = threadIdx.x; c < TILE; c += blockDim.x)
            tile[r][c] = x[(blockIdx.y * TILE + r) * n + blockIdx.x * TILE + c];
    __syncthreads();
    for (int r = threadIdx.y; r < TILE; r += blockDim.y)
        for (int c = threadIdx.x; c < TILE; c += blockDim.x)
            y[(blockIdx.x * TILE + r) * n + blockIdx.y * TILE + c] = tile[c][r];
}
