// y = x * x. The loop strides by the whole of a 2-D grid, so one thread can do it all, and so can millions.
__global__ void square(const float* x, float* y, int n) {
    const int block = blockIdx.y * gridDim.x + blockIdx.x;
    const int stride = gridDim.x * gridDim.y * blockDim.x;
    for (int i = block * blockDim.x + threadIdx.x; i < n; i += stride) y[i] = x[i] * x[i];
}
