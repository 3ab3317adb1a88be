// histogram(keys) or histogram(values, lo, hi): the count of each key, or of the values in equal bins from lo to hi.
// The last bin includes hi. What lies outside the bins is left out.
#pragma once

template <class Count>
__device__ void histogram_count(Count& bin) {
    if constexpr (Count(0.5) != Count(0) || sizeof(Count) == 4) {
        atomicAdd(&bin, Count(1));
    } else if constexpr (sizeof(Count) == 8) {
        atomicAdd(reinterpret_cast<unsigned long long*>(&bin), 1ull);
    } else {
        runner::require(false, "histogram needs bins of 32 or 64 bits");
    }
}

template <class Count, class Key>
RUNNER_EXACT __global__ void histogram(runner::Output<Count> bins, runner::Tensor<Key> keys) {
    for (runner::Index k : runner::each(keys.size)) {
        const double key = keys[k];
        if (key >= 0 && key < bins.size) histogram_count(bins[runner::Index(key)]);
    }
}

template <class Count, class T>
__global__ void histogram(runner::Output<Count> bins, runner::Tensor<T> values, double lo, double hi) {
    if (!runner::require(lo < hi, "histogram(values, lo, hi) needs lo < hi")) return;
    for (runner::Index k : runner::each(values.size)) {
        const double value = values[k];
        if (value >= lo && value <= hi)
            histogram_count(bins[min(runner::Index((value - lo) * bins.size / (hi - lo)), bins.size - 1)]);
    }
}
