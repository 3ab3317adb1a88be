#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "result/result.hpp"

namespace runner {

inline Timing::Series summarize(std::vector<double> samples) {
    std::ranges::sort(samples);
    const auto quantile = [&](double fraction) {
        const double place = fraction * static_cast<double>(samples.size() - 1);
        const auto below = static_cast<std::size_t>(place);
        return std::lerp(samples[below], samples[std::min(below + 1, samples.size() - 1)], place - std::floor(place));
    };
    return {quantile(0.5), samples.front(), quantile(0.75) - quantile(0.25), static_cast<int>(samples.size())};
}

/// Whether the median's standard error is within this share of it, or below what events resolve.
inline bool is_steady(const Timing::Series& series, double share) {
    return series.spread_us / std::sqrt(series.samples) <= std::max(share * series.median_us, 0.02);
}

}  // namespace runner
