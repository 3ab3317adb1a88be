#include "batch/interrupt.hpp"

#include <algorithm>
#include <csignal>

namespace runner {
namespace {

constexpr int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t received = 0;

}  // namespace

void catch_interrupts() {
    for (const int signal : stop_signals) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
        action.sa_handler = interrupt;
        action.sa_flags = 0;  // No restart: a write to a stalled pipe must not outlast Ctrl-C.
        sigaction(signal, &action, nullptr);
    }
}

void release_interrupts() {
    for (const int signal : stop_signals) std::signal(signal, SIG_DFL);
}

void interrupt(int signal) { received = signal; }

int interruption() { return received; }

void wait_for(std::vector<pollfd>& descriptors, Clock::time_point deadline) {
    sigset_t stops, before;
    sigemptyset(&stops);
    for (const int signal : stop_signals) sigaddset(&stops, signal);
    sigprocmask(SIG_BLOCK, &stops, &before);  // A signal between the test and the sleep would be slept through.
    const auto now = Clock::now();
    const std::int64_t nanoseconds = std::chrono::nanoseconds(std::max(deadline, now) - now).count();
    const timespec timeout{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    if (!received) ppoll(descriptors.data(), descriptors.size(), &timeout, &before);
    sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace runner
