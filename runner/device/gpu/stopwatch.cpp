#include "device/gpu/stopwatch.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace runner::gpu {

PinnedMemory::PinnedMemory(std::size_t bytes) {
    check_call(driver().cuMemHostAlloc(&data_, bytes, CU_MEMHOSTALLOC_DEVICEMAP), "lock host memory");
}

PinnedMemory::~PinnedMemory() {
    if (!context_lost) driver().cuMemFreeHost(data_);
}

Event::Event() { check_call(driver().cuEventCreate(&event_, CU_EVENT_DEFAULT), "make an event"); }

Event::~Event() {
    if (!context_lost) driver().cuEventDestroy(event_);
}

double Event::microseconds_since(const Event& earlier) const {
    check_call(earlier.recorded_, "record an event");
    check_call(recorded_, "record an event");
    float milliseconds = 0;
    check_call(driver().cuEventElapsedTime(&milliseconds, earlier.event_, event_), "read its events");
    return 1e3 * milliseconds;
}

Stopwatch::Stopwatch() {
    *static_cast<std::uint32_t*>(gate_.get()) = 0;
    check_call(driver().cuMemHostGetDevicePointer(&gate_on_device_, gate_.get(), 0), "map host memory");
}

void Stopwatch::shut_gate() {
    const CUresult result = driver().cuStreamWaitValue32(nullptr, gate_on_device_, ++round_, CU_STREAM_WAIT_VALUE_GEQ);
    has_gate_ = result != CUDA_ERROR_NOT_SUPPORTED;
    if (has_gate_) check_call(result, "hold its stream");
}

void Stopwatch::open_gate(std::uint32_t round) {
    std::atomic_ref gate(*static_cast<std::uint32_t*>(gate_.get()));
    for (std::uint32_t open = gate; open < round && !gate.compare_exchange_weak(open, round);) continue;
}

void Stopwatch::queue(int count, const std::function<void()>& prepare, const std::function<void()>& work) {
    events_used_ = 2 * static_cast<std::size_t>(count);
    while (events_.size() < events_used_) events_.emplace_back();
    // Queueing blocks when the queue is full, or under a profiler. A gate that stays shut that long is opened from
    // here.
    const std::jthread rescuer([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        for (std::uint32_t seen = round_; !stop.stop_requested(); seen = round_) {
            never.wait_for(lock, stop, std::chrono::milliseconds(20), [] { return false; });
            open_gate(seen);
        }
        open_gate(round_);
    });
    for (std::size_t event = 0; event < events_used_; event += 2) {
        prepare();
        if (has_gate_) shut_gate();
        events_[event].record();
        work();
        events_[event + 1].record();
        open_gate(round_);
    }
}

std::vector<double> Stopwatch::read() const {
    std::vector<double> microseconds;
    for (std::size_t event = 0; event < events_used_; event += 2)
        microseconds.push_back(events_[event + 1].microseconds_since(events_[event]));
    return microseconds;
}

}  // namespace runner::gpu
