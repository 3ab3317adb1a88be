__device__ __noinline__ int position(int block, int size, int thread) { return block * size + thread; }

__global__ void scale(const float* x, float* y, int n) {
    int i = position(blockIdx.x, blockDim.x, threadIdx.x);
    if (i < n) y[i] = 2 * x[i];
}
