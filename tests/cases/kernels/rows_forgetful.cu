__global__ void row_sums(const int* x, int* y, int columns) {
    int total = 0;
    for (int c = threadIdx.x; c < columns; c += blockDim.x) total = 2 * total + x[blockIdx.x * columns + c];
    atomicAdd(&y[blockIdx.x], total);
}
