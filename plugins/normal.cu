// normal(mean, deviation): normally distributed random numbers.
#pragma once

__device__ double normal(runner::Element at, double mean = 0, double deviation = 1) {
    // Marsaglia's polar method: no trigonometry to compile.
    for (int draw = 0;; draw += 2) {
        const double u = 2 * at.random_unit(draw) - 1, v = 2 * at.random_unit(draw + 1) - 1, s = u * u + v * v;
        if (s > 0 && s < 1) return mean + deviation * u * sqrt(-2 * log(s) / s);
    }
}
