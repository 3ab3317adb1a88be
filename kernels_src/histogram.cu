// Adds the number of times that each byte occurs to bins[256]. A block counts in shared memory first, where
// contended atomics are cheap.
__global__ void histogram(const unsigned char* keys, unsigned* bins, size_t n) {
    __shared__ unsigned counts[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) counts[bin] = 0;
    __syncthreads();

    const size_t stride = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += stride) atomicAdd(&counts[keys[i]], 1);
    __syncthreads();

    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&bins[bin], counts[bin]);
}
