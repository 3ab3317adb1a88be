__global__ void mirror(const float* x, float* y) {
    int start = blockIdx.x * blockDim.x;
    y[start + threadIdx.x] = x[start + blockDim.x - 1 - threadIdx.x];
}
