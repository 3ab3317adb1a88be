#pragma once

#include <chrono>

namespace runner {

using Clock = std::chrono::steady_clock;

inline Clock::time_point seconds_from_now(double seconds) {
    constexpr double a_year = 3e7;  // Longer would overflow the clock.
    const std::chrono::duration<double> span(seconds < a_year ? seconds : a_year);
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
}

inline double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace runner
