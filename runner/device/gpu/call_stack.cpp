#include "device/gpu/call_stack.hpp"

#include <algorithm>

#include "device/gpu/driver.hpp"

namespace runner::gpu {

DeepStack::DeepStack(std::int64_t free_bytes, std::int64_t resident_threads) {
    // A thread has 512 KiB of local memory, and the driver takes a little of that.
    constexpr std::int64_t most_kib = 508;
    check_call(driver().cuCtxGetLimit(&usual_bytes_, CU_LIMIT_STACK_SIZE), "give its stack size");
    // The other half is left for verifying.
    bytes_ = std::min(free_bytes / 2 / resident_threads / 1024, most_kib) * 1024;
    for (; bytes_ > usual_bytes_; bytes_ /= 2)
        if (driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes_) == CUDA_SUCCESS) return;
    bytes_ = usual_bytes_;
}

DeepStack::~DeepStack() {
    if (!context_lost) driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, usual_bytes_);
}

}  // namespace runner::gpu
