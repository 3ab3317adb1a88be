// Adds one to each element. The index is widened before the product, which would wrap at 2^32 as an unsigned int.
__global__ void increment(double* a, size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) a[i] += 1;
}
