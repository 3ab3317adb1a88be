// matmul_on_host(a, b): the product of square matrices on one core, as a baseline for the GPU to beat.
#include <algorithm>

void matmul_on_host(runner::Output<float> c, runner::Tensor<float> a, runner::Tensor<float> b) {
    const runner::Index n = a.extent(0);
    // In this order the innermost loop runs along rows, and the compiler vectorises it.
    for (runner::Index row = 0; row < n; ++row) {
        float* sums = c.data + row * n;
        std::fill_n(sums, n, 0.0f);
        for (runner::Index k = 0; k < n; ++k) {
            const float factor = a.data[row * n + k];
            for (runner::Index column = 0; column < n; ++column) sums[column] += factor * b.data[k * n + column];
        }
    }
}
