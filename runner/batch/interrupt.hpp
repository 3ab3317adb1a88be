#pragma once

#include <poll.h>

#include <vector>

#include "base/clock.hpp"

namespace runner {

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
