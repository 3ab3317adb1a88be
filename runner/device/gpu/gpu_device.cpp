#include "device/gpu/gpu_device.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "device/gpu/guarded_memory.hpp"
#include "device/gpu/launching.hpp"
#include "device/gpu/output_capture.hpp"
#include "device/gpu/stopwatch.hpp"
#include "device/gpu/tensor_map_encoding.hpp"
#include "device/gpu/texture.hpp"

namespace runner {
namespace {

using namespace gpu;

struct RegisteredMemory final : PageLock {
    explicit RegisteredMemory(void* start) : start(start) {}
    ~RegisteredMemory() override {
        if (!context_lost) driver().cuMemHostUnregister(start);
    }

    void* const start;
};

class DriverDevice final : public GpuDevice {
public:
    DriverDevice(CUdevice device, bool guard_pages) : device_(device), allocator_(device, guard_pages) {
        check_call(driver().cuDevicePrimaryCtxRetain(&context_, device), "make a context");
        use_on_this_thread();
        char name[256] = {};
        check_call(driver().cuDeviceGetName(name, sizeof name - 1, device), "give its name");
        name_ = name;
        start_.emplace();
        stop_.emplace();
    }

    void use_on_this_thread() override { check_call(driver().cuCtxSetCurrent(context_), "be selected"); }
    DeviceLabel label() const override { return {"gpu", name_}; }
    bool lost() const override { return context_lost; }
    bool has_guards() const override { return true; }
    bool has_guard_pages() const override { return allocator_.has_guard_pages(); }
    bool counts_queueing() const override { return stopwatch_ && !stopwatch_->has_gate(); }
    DeviceTimer* timer() override { return this; }
    std::int64_t l2_bytes() const override { return attribute(device_, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE); }
    double clock_hertz() const override { return 1e3 * attribute(device_, CU_DEVICE_ATTRIBUTE_CLOCK_RATE); }

    std::int64_t free_bytes() const override {
        std::size_t free = 0, total = 0;
        check_call(driver().cuMemGetInfo(&free, &total), "give its free memory");
        return static_cast<std::int64_t>(free) + allocator_.idle_bytes();
    }

    std::unique_ptr<Memory> allocate(std::int64_t bytes) override { return allocator_.allocate(bytes); }

    void write(Address to, std::span<const std::byte> from) override {
        if (!from.empty()) check_call(driver().cuMemcpyHtoD(to, from.data(), from.size()), "take data");
    }

    void read(std::span<std::byte> to, Address from) override {
        if (!to.empty()) check_call(driver().cuMemcpyDtoH(to.data(), from, to.size()), "give data");
    }

    std::unique_ptr<PageLock> lock_pages(std::span<std::byte> memory) override {
        // Not every machine allows it, and copies work without it.
        if (driver().cuMemHostRegister(memory.data(), memory.size(), 0) != CUDA_SUCCESS) return nullptr;
        return std::make_unique<RegisteredMemory>(memory.data());
    }

    void copy(Address to, Address from, std::int64_t bytes) override {
        if (bytes > 0) check_call(driver().cuMemcpyDtoDAsync(to, from, bytes, nullptr), "copy data");
    }

    void fill(Address to, std::int64_t bytes, std::uint32_t pattern) override {
        for (const Address end = to + bytes; to < end;) {
            const std::size_t words = to % 4 == 0 ? (end - to) / 4 : 0;
            check_call(words > 0 ? driver().cuMemsetD32Async(to, pattern, words, nullptr)
                                 : driver().cuMemsetD8Async(to, pattern >> (to % 4 * 8), 1, nullptr),
                       "fill memory");
            to += words > 0 ? 4 * words : 1;
        }
    }

    std::unique_ptr<Texture> make_texture(const TextureRequest& request) override {
        return std::make_unique<TextureObject>(request);
    }

    TensorMapBytes encode(const TensorMap& map) override { return encode_tensor_map(map); }

    std::unique_ptr<Module> load(const Program& program) override { return std::make_unique<GpuModule>(program); }

    Outcome launch(const Call& call, const Supervision& supervision) override {
        auto& module = static_cast<GpuModule&>(*call.module);
        if (module.has_unbounded_stack() && !module.stack) module.stack.emplace(free_bytes(), resident_threads());
        std::optional<OutputCapture> printed, diagnostics;
        if (module.prints()) {
            printed.emplace(STDOUT_FILENO);
            diagnostics.emplace(STDERR_FILENO);
        }
        Outcome outcome;
        module.function(call.symbol);  // Loads it, outside the events.
        start_->record();
        const CUresult accepted = enqueue(call);
        stop_->record();
        const CUresult result = wait(supervision.timeout_seconds);
        if (result == CUDA_SUCCESS) outcome.microseconds = stop_->microseconds_since(*start_);
        if (printed) outcome.printed = cap_printed(printed->text(printf_cap + 1));
        if (result == CUDA_ERROR_LAUNCH_TIMEOUT && !supervision.is_under_test)
            outcome.findings.push_back(watchdog_finding());
        else if (result != CUDA_SUCCESS)
            outcome.findings.push_back(
                failure_finding(result, supervision.timeout_seconds, diagnostics ? diagnostics->text(1 << 20) : ""));
        else if (accepted != CUDA_SUCCESS)
            outcome.findings.push_back(refusal_finding(accepted));
        if (module.stack && has_error(outcome.findings, {Code::out_of_bounds, Code::fault}))
            outcome.findings.back().notes.push_back({fmt::format(
                "the kernel recurses, and each thread had {} of stack: a stack overflow ends in this error too",
                format_bytes(module.stack->bytes_per_thread()))});
        outcome.finished = outcome.findings.empty();
        outcome.blocks_finished = outcome.finished ? call.launch.grid.volume() : 0;
        return outcome;
    }

    std::vector<double> time(std::span<const Call> calls, int count, const std::function<void()>& prepare,
                             double timeout_seconds) override {
        const OutputCapture printed(STDOUT_FILENO), diagnostics(STDERR_FILENO);
        const auto work = [&] {
            for (const Call& call : calls) check_call(enqueue(call), "launch the kernel again");
        };
        const auto finish = [&] {
            const CUresult result = wait(timeout_seconds);
            if (result == CUDA_SUCCESS) return;
            const Finding finding = failure_finding(result, timeout_seconds, diagnostics.text(1 << 20));
            throw Error(finding.code, "when it was run again, " + finding.message, finding.location, finding.help);
        };
        try {
            stopwatch().queue(count, prepare, work);
        } catch (const Error&) {  // A fault in one round surfaces in whichever call comes next.
            finish();
            throw;
        }
        finish();
        return stopwatch().read();
    }

    std::vector<double> time_copy(Direction direction, std::int64_t bytes, int count) override {
        const std::int64_t piece = std::clamp<std::int64_t>(bytes, 1, 256 << 20);
        const PinnedMemory host(piece);
        const std::unique_ptr<Memory> memory = allocate(piece);
        const auto work = [&] {
            for (std::int64_t left = bytes; left > 0; left -= piece) {
                const std::size_t size = std::min(left, piece);
                check_call(direction == Direction::to_device
                               ? driver().cuMemcpyHtoDAsync(memory->address, host.get(), size, nullptr)
                               : driver().cuMemcpyDtoHAsync(host.get(), memory->address, size, nullptr),
                           "copy data");
            }
        };
        work();
        stopwatch().queue(
            count, [] {}, work);
        check_call(driver().cuStreamSynchronize(nullptr), "copy data");
        return stopwatch().read();
    }

private:
    std::int64_t resident_threads() const {
        return std::int64_t{attribute(device_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)} *
               attribute(device_, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    }

    CUresult wait(double seconds) {
        const CUresult result = wait_for_stream(seconds);
        if (result != CUDA_SUCCESS) context_lost = true;
        return result;
    }

    Stopwatch& stopwatch() {
        if (!stopwatch_) stopwatch_.emplace();
        return *stopwatch_;
    }

    CUdevice device_;
    CUcontext context_ = nullptr;
    std::string name_;
    GuardedAllocator allocator_;
    std::optional<Event> start_, stop_;
    std::optional<Stopwatch> stopwatch_;
};

}  // namespace

std::unique_ptr<GpuDevice> open_gpu(int index, bool guard_pages) {
    int count = 0;
    if (start_driver()) check_call(driver().cuDeviceGetCount(&count), "be counted");
    if (index >= count) return nullptr;
    CUdevice device = 0;
    check_call(driver().cuDeviceGet(&device, index), "be found");
    return std::make_unique<DriverDevice>(
        device, guard_pages && attribute(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) != 0);
}

}  // namespace runner
