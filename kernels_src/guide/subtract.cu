// c = a - b. The loop strides by the whole grid, so any launch is right for any n.
__global__ void subtract(const float* a, const float* b, float* c, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) c[i] = a[i] - b[i];
}
