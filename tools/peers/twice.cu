// The kernel of the .npy comparison.
extern "C" __global__ void twice(const float* in, float* out, size_t n) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i];
}
