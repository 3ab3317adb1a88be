#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "device/device.hpp"

namespace runner {

/// A GPU behind the Driver API.
class GpuDevice : public Device {
public:
    enum class Direction { to_device, to_host };

    /// For a thread other than the one that opened it.
    virtual void use_on_this_thread() = 0;

    /// The microseconds that the calls take together, `count` times over. `prepare` runs before each round and is not
    /// timed. The events' own cost is included: no calls give just that. Each kernel must have been launched before. A
    /// fault or a hang is thrown as Error.
    virtual std::vector<double> time(std::span<const Call> calls, int count, const std::function<void()>& prepare,
                                     double timeout_seconds) = 0;
    /// The same for a copy of this many bytes from or to page-locked host memory.
    virtual std::vector<double> time_copy(Direction direction, std::int64_t bytes, int count) = 0;

    virtual std::int64_t l2_bytes() const = 0;
    virtual double clock_hertz() const = 0;
};

/// Null if there is no driver or no such GPU. Only a child process may call it.
std::unique_ptr<GpuDevice> open_gpu(int index, bool guard_pages = true);

}  // namespace runner
