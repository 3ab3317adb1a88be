#include "device/gpu/guarded_memory.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace runner::gpu {
namespace {

constexpr std::int64_t alignment = 256;
constexpr std::int64_t guard_bytes = std::int64_t{1} << 30;  // Address space only.
constexpr std::int64_t plain_slack = 64 << 10;
// Mapping takes longer than a small job, so small mappings are kept.
constexpr std::int64_t most_idle_bytes = 256 << 20;

CUmemAllocationProp properties_on(CUdevice device) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device;
    return properties;
}

}  // namespace

class GuardedAllocator::Mapping {
public:
    explicit Mapping(std::int64_t bytes) : bytes(bytes) {}
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping() {
        if (context_lost) return;
        driver().cuStreamSynchronize(nullptr);  // Unmapping does not wait for queued work.
        if (start && reserved_) driver().cuMemUnmap(start, bytes);
        if (start && !reserved_) driver().cuMemFree(start);
        if (reserved_) driver().cuMemAddressFree(reserved_, bytes + 2 * guard_bytes);
    }

    CUresult allocate_plain() { return driver().cuMemAlloc(&start, bytes); }

    CUresult map_between_guards(CUdevice device) {
        const CUmemAllocationProp properties = properties_on(device);
        CUmemGenericAllocationHandle handle = 0;
        CUresult result = driver().cuMemAddressReserve(&reserved_, bytes + 2 * guard_bytes, 0, 0, 0);
        if (result == CUDA_SUCCESS) result = driver().cuMemCreate(&handle, bytes, &properties, 0);
        if (result != CUDA_SUCCESS) return result;
        result = driver().cuMemMap(reserved_ + guard_bytes, bytes, 0, handle, 0);
        driver().cuMemRelease(handle);  // The mapping keeps it alive.
        if (result != CUDA_SUCCESS) return result;
        start = reserved_ + guard_bytes;
        const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        return driver().cuMemSetAccess(start, bytes, &access, 1);
    }

    CUdeviceptr start = 0;
    const std::int64_t bytes;

private:
    CUdeviceptr reserved_ = 0;
};

struct GuardedAllocator::Lease : Memory {
    Lease(GuardedAllocator& owner, std::unique_ptr<Mapping> mapping) : owner(owner), mapping(std::move(mapping)) {}

    ~Lease() override {
        if (mapping->bytes > most_idle_bytes) return;
        owner.idle_.push_back(std::move(mapping));
        while (owner.idle_bytes() > most_idle_bytes) owner.idle_.erase(owner.idle_.begin());
    }

    GuardedAllocator& owner;
    std::unique_ptr<Mapping> mapping;
};

GuardedAllocator::GuardedAllocator(CUdevice device, bool guard_pages) : device_(device) {
    if (!guard_pages) return;
    const CUmemAllocationProp properties = properties_on(device);
    std::size_t granularity = 0;
    const CUresult result =
        driver().cuMemGetAllocationGranularity(&granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    if (result == CUDA_ERROR_NOT_SUPPORTED) return;
    check_call(result, "give its page size");
    page_bytes_ = static_cast<std::int64_t>(granularity);
}

GuardedAllocator::~GuardedAllocator() = default;

std::int64_t GuardedAllocator::idle_bytes() const {
    std::int64_t total = 0;
    for (const auto& mapping : idle_) total += mapping->bytes;
    return total;
}

std::unique_ptr<GuardedAllocator::Mapping> GuardedAllocator::take(std::int64_t bytes) {
    const auto found = std::ranges::find_if(idle_, [&](const auto& mapping) { return mapping->bytes == bytes; });
    if (found != idle_.end()) {
        std::unique_ptr<Mapping> mapping = std::move(*found);
        idle_.erase(found);
        return mapping;
    }
    for (;;) {
        auto mapping = std::make_unique<Mapping>(bytes);
        const CUresult result = page_bytes_ > 0 ? mapping->map_between_guards(device_) : mapping->allocate_plain();
        if (result == CUDA_ERROR_OUT_OF_MEMORY && !idle_.empty()) {
            idle_.clear();
            continue;
        }
        if (result == CUDA_ERROR_NOT_SUPPORTED && page_bytes_ > 0) return nullptr;
        check_call(result, "allocate " + format_bytes(bytes));
        return mapping;
    }
}

std::unique_ptr<Memory> GuardedAllocator::allocate(std::int64_t bytes) {
    const std::int64_t aligned = round_up(bytes, alignment);
    const std::int64_t after = page_bytes_ > 0 ? 0 : plain_slack;
    const std::int64_t mapped =
        page_bytes_ > 0 ? round_up(std::max(aligned, alignment), page_bytes_) : aligned + 2 * plain_slack;
    std::unique_ptr<Mapping> mapping = take(mapped);
    if (!mapping) {
        page_bytes_ = 0;
        return allocate(bytes);
    }
    auto lease = std::make_unique<Lease>(*this, std::move(mapping));
    lease->bytes = bytes;
    lease->slack_before = mapped - aligned - after;
    lease->slack_after = aligned - bytes + after;
    lease->address = lease->mapping->start + lease->slack_before;
    return lease;
}

}  // namespace runner::gpu
