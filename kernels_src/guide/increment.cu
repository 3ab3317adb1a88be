// One thread for each element. The int index ends at 2^31 - 1.
__global__ void increment(double* values, size_t n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] += 1;
}
