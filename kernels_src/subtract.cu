// c = a - b, four floats at a time. The loop strides by the whole grid, so any launch is right for any n.
// The buffers must be 16-byte aligned, as those from cuMemAlloc are.
__global__ void subtract(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, size_t n) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t stride = size_t(gridDim.x) * blockDim.x;

    for (size_t i = first; i < n / 4; i += stride) {
        const float4 x = reinterpret_cast<const float4*>(a)[i];
        const float4 y = reinterpret_cast<const float4*>(b)[i];
        reinterpret_cast<float4*>(c)[i] = make_float4(x.x - y.x, x.y - y.y, x.z - y.z, x.w - y.w);
    }
    for (size_t i = n / 4 * 4 + first; i < n; i += stride) c[i] = a[i] - b[i];
}
