__global__ void sum(const int* x, int* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = i < n ? x[i] : 0;
    for (int hop = 16; hop > 0; hop /= 2) value += __shfl_down_sync(0xffffffff, value, hop);
    if (threadIdx.x % 32 == 0) atomicAdd(y, value);
}
