__global__ void brighten(const float* x, float* y, int width, int height) {
    int row = blockIdx.x, column = threadIdx.x;
    if (column < width) y[row * width + column] = 2 * x[row * width + column];
}
