// One step of a 3 x 3 stencil on a grid whose edges wrap around.
__constant__ float weights[3][3];

__global__ void stencil(const float* in, float* out, int height, int width) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    const int rows[] = {y == 0 ? height - 1 : y - 1, y, y == height - 1 ? 0 : y + 1};
    const int columns[] = {x == 0 ? width - 1 : x - 1, x, x == width - 1 ? 0 : x + 1};
    float sum = 0;
    for (int r = 0; r < 3; ++r)
        for (int c = 0; c < 3; ++c) sum += weights[r][c] * in[size_t(rows[r]) * width + columns[c]];
    out[size_t(y) * width + x] = sum;
}
