__global__ void smooth(const float* x, float* y, int n) {
    extern __shared__ float line[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    line[t + 1] = x[i];
    if (t == 0) line[0] = i > 0 ? x[i - 1] : 0;
    if (t == blockDim.x - 1) line[t + 2] = i + 1 < n ? x[i + 1] : 0;
    __syncthreads();
    y[i] = line[t] + line[t + 2];
}
