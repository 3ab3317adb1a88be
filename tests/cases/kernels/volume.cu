__global__ void brighten(const float* x, float* y, int width, int height, int depth) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int layer = blockIdx.z * blockDim.z + threadIdx.z;
    int i = (layer * height + row) * width + column;
    if (column < width && row < height && layer < depth) y[i] = 2 * x[i];
}
