#pragma once

// Every kernel takes three buffers of one int for each thread. `out` starts undefined, `in` holds 0, 1, 2, ..., and
// `zeros` holds zeros. A correct kernel sets each element of `out` to 1.
#define BUFFERS int *out, const int *in, int *zeros

#define T static_cast<int>(threadIdx.x)
#define I static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
#define N static_cast<int>(gridDim.x * blockDim.x)
#define FULL 0xffffffffu
