__global__ void brighten(const float* x, float* y, int width, int height) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    int column = blockIdx.y * blockDim.x + threadIdx.x;
    if (column < width && row < height) y[row * width + column] = 2 * x[row * width + column];
}
