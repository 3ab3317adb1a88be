__global__ void row_sums(const int* x, int* y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    int value = x[row * 32 + lane];
    for (int hop = 16; hop > 0; hop /= 2) value += __shfl_down_sync(0xffffffff, value, hop);
    if (lane == 0) y[row] = value;
}
