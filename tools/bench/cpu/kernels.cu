// Four kinds of work, for measuring the CPU device.

__global__ void arithmetic(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i];
    unsigned hash = i;
    for (int step = 0; step < 256; ++step) {
        hash = (hash ^ hash >> 15) * 0x2c1b3c6du + step;
        x = x * 0.99f + (hash & 1023) * 1e-5f;
    }
    out[i] = x;
}

__global__ void streaming(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i];
}

/// A scan, in which every access to shared memory is near a write.
__global__ void shared_memory(const float* in, float* out) {
    __shared__ float sums[256];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = in[i];
    for (int hop = 1; hop < 256; hop *= 2) {
        __syncthreads();
        const float before = t >= hop ? sums[t - hop] : 0;
        __syncthreads();
        sums[t] += before;
    }
    out[i] = sums[t];
}

/// Collatz sequences, whose lengths and branches differ from lane to lane.
__global__ void divergent(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i];
    for (unsigned n = i % 65536 + 1; n != 1;) {
        if (n % 2 == 0) {
            do n /= 2, x += 1;
            while (n % 2 == 0);
        } else {
            n = 3 * n + 1, x = sqrtf(x);
        }
    }
    out[i] = x;
}

__global__ void increment(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
