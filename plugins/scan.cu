// scan(a [, exclusive]): the running sums along the last axis, by default including each element itself.
#pragma once

// A block takes a line, and each of its threads a piece of it.
template <class Result, class T>
__global__ void scan(runner::Output<Result> out, runner::Tensor<T> a, bool exclusive = false) {
    using runner::Index;
    using Sum = runner::Wide<T>;
    __shared__ Sum piece_sums[1024];
    if (!runner::require(out.size == a.size, "the result of scan(a) must have the shape of a")) return;

    const Index length = a.extent(-1), piece = (length + blockDim.x - 1) / blockDim.x;
    for (Index line = blockIdx.x * length; line < a.size; line += gridDim.x * length) {
        const Index first = line + threadIdx.x * piece, last = min(first + piece, line + length);
        Sum sum = 0;
        for (Index k = first; k < last; ++k) sum += a[k];
        __syncthreads();
        piece_sums[threadIdx.x] = sum;
        __syncthreads();

        sum = 0;
        for (unsigned before = 0; before < threadIdx.x && first < last; ++before) sum += piece_sums[before];
        for (Index k = first; k < last; ++k) {
            const Sum next = sum + a[k];
            out[k] = Result(exclusive ? sum : next);
            sum = next;
        }
    }
}
