// randint(lo, hi): random whole numbers from lo up to, but not including, hi.
#pragma once

__device__ long long randint(runner::Element at, long long lo, long long hi) {
    if (!runner::require(lo < hi, "randint(lo, hi) needs lo < hi")) return lo;
    return lo + __umul64hi(at.random(), static_cast<unsigned long long>(hi) - lo);
}
