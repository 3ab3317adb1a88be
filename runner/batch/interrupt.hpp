#pragma once

#include <poll.h>

#include <chrono>
#include <vector>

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

/// From now on Ctrl-C, SIGTERM and SIGHUP only ask the batch to stop, so that it can still report.
void catch_interrupts();
/// Undoes that, in a child.
void release_interrupts();
/// Asks the batch to stop, as that signal would.
void interrupt(int signal);
/// The signal that asked, or 0.
int interruption();

/// Sleeps until a descriptor is ready, the deadline passes or the batch is asked to stop.
void wait_for(std::vector<pollfd>& descriptors, Clock::time_point deadline);

}  // namespace runner
