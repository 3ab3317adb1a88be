// The softmax of each row, one warp to a row. blockDim.x must be 32.
__global__ void softmax(const float* in, float* out, int rows, int columns) {
    const size_t row = size_t(blockIdx.x) * blockDim.y + threadIdx.y;
    if (row >= rows) return;
    in += row * columns;
    out += row * columns;

    // Subtracting the largest value keeps expf from overflowing.
    float largest = in[0];
    for (int i = threadIdx.x; i < columns; i += 32) largest = fmaxf(largest, in[i]);
    for (int distance = 16; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(0xffffffff, largest, distance));

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += 32) sum += expf(in[i] - largest);
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);

    for (int i = threadIdx.x; i < columns; i += 32) out[i] = expf(in[i] - largest) / sum;
}
