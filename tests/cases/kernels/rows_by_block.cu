__global__ void row_sums(const int* x, int* y, int columns) {
    extern __shared__ int part[];
    int t = threadIdx.x;
    part[t] = t < columns ? x[blockIdx.x * columns + t] : 0;
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half) part[t] += part[t + half];
        __syncthreads();
    }
    if (t == 0) y[blockIdx.x] = part[0];
}
