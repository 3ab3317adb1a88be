__global__ void sum(const int* x, int* y, int n) {
    int total = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) total = 2 * total + x[i];
    atomicAdd(y, total);
}
