// c = a * b for n x n matrices, one element to a thread, straight from global memory.
__global__ void matmul_naive(const float* a, const float* b, float* c, int n) {
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n) return;

    float sum = 0;
    for (size_t k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
