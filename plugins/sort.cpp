// sort(a) or sort(a, descending): each line along the last axis in order, with NaNs last. Runs on the host.
#pragma once

#include <algorithm>

template <class Result, class T>
RUNNER_EXACT void sort(runner::Output<Result> out, runner::Tensor<T> a, bool descending = false) {
    if (!runner::require(out.size == a.size, "the result of sort(a) must have the shape of a")) return;
    Result* const end = std::copy_n(a.data, a.size, out.data);
    for (Result* line = out.data; line != end; line += a.extent(-1)) {
        // NaNs compare with nothing, so they must be out of the way first.
        Result* const numbers_end = std::partition(line, line + a.extent(-1), [](Result x) { return x == x; });
        std::sort(line, numbers_end);
        if (descending) std::reverse(line, numbers_end);
    }
}
