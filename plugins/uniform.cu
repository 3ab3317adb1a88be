// uniform(lo, hi): random numbers from lo up to, but not including, hi.
#pragma once

__device__ double uniform(runner::Element at, double lo = 0, double hi = 1) {
    runner::require(lo <= hi, "uniform(lo, hi) needs lo <= hi");
    // Stop short of hi by as much as rounding to the buffer's type could add.
    const double top = fmax(lo, hi - fabs(hi) / double(2ll << at.mantissa_bits));
    return lo + (top - lo) * at.random_unit();
}
