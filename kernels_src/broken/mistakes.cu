// Each kernel has one common mistake. manifests/broken/ shows what the runner says about it.

// The last block runs past the end: there is no `if (i < n)`.
__global__ void double_unguarded(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i];
}

// A thread reads what another wrote, with no __syncthreads() between them.
__global__ void reverse_unsynchronised(const float* in, float* out) {
    __shared__ float staged[256];
    const int i = blockIdx.x * 256 + threadIdx.x;
    staged[threadIdx.x] = in[i];
    out[i] = staged[255 - threadIdx.x];
}

// The size and the index are ints, which end at 2^31 - 1.
__global__ void increment_int(double* a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] += 1;
}

// The loop leaves out the last column.
__global__ void row_sums_short(const float* in, float* out, int rows, int columns) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int column = 0; column < columns - 1; ++column) sum += in[row * columns + column];
    out[row] = sum;
}
