#include "device/cpu/check/strays.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "device/cpu/check/wording.hpp"
#include "device/cpu/memory/access.hpp"

namespace runner::cpu {
namespace {

const char* verb_of(const Access& access) { return writes(access.kind) ? "writes" : "reads"; }

int element_bytes_in(const Access& access) {
    const bool has_mode = access.op.flow != Flow::warp && !access.op.detail->uses.empty();
    return has_mode ? AccessMode::of(access.op).element_bytes : access.bytes;
}

bool is_dynamic_shared(const Access& access, const Target& target) {
    return target.region == &access.warp.block.shared[dynamic_shared_window];
}

void describe_overrun(Finding& finding, const Access& access, const Target& target, u64 bytes, int lane) {
    const std::string who = name_thread(access.warp.block, access.warp.thread(lane));
    const u64 address = access.addresses[lane];
    if (target.start == 0) {
        finding.space = target.space == Space::shared ? "shared" : target.space == Space::local ? "local" : "global";
        const bool near_null = target.space == Space::global && window_of(address + window_middle(0)) == 0;
        finding.message =
            near_null ? fmt::format("{} {} through a null pointer, at address {:#x}", who, verb_of(access), address)
                      : fmt::format("{} {} address {:#x}, which is in no {} memory that the kernel has", who,
                                    verb_of(access), address, finding.space);
        finding.help = "check where the pointer and its index come from";
        return;
    }
    // A vector that starts inside is named by its first element outside.
    s64 offset = target.offset_of(address);
    if (offset >= 0) offset = std::max<s64>(offset, bytes);
    const s64 size = element_bytes_of(target, element_bytes_in(access));
    const std::string place = name_place(finding, target, offset, size);
    const std::string extent = finding.index ? counted(bytes / size, "element") : counted(bytes, "byte");
    finding.message = fmt::format("{} {} {}, ", who, verb_of(access), place);
    if (target.region != nullptr && target.region->freed) {
        finding.message += "which has been freed";
    } else if (is_dynamic_shared(access, target) && offset >= 0) {
        finding.message += "but the launch gives it " + counted(bytes, "byte") + " of dynamic shared memory";
        finding.help = "set `sharedMemBytes` to the size of the extern __shared__ array, in bytes";
    } else {
        finding.message += fmt::format("{} of its {}", offset < 0 ? "before the start" : "past the end", extent);
        finding.help =
            target.space == Space::global && offset >= 0
                ? "test the index against the size before using it, such as with `if (i < n)`, or enlarge the buffer"
                : "check the index against the array's bounds";
    }
}

void describe_misalignment(Finding& finding, const Access& access, const Target& target, int lane) {
    const s64 offset = target.offset_of(access.addresses[lane]);
    finding.message = fmt::format("{} {} {} bytes at {}, but that address is {} past a multiple of {}",
                                  name_thread(access.warp.block, access.warp.thread(lane)), verb_of(access),
                                  access.bytes, name_place(finding, target, offset, element_bytes_in(access)),
                                  counted(offset % access.bytes, "byte"), access.bytes);
    finding.help =
        "an access must be aligned to its own size: keep offsets and row lengths a multiple of it, or use a narrower "
        "type";
}

}  // namespace

void report_strays(const Access& access, const Target& target, u64 bytes, Mask lanes) {
    Block& block = access.warp.block;
    Mask outside = 0;
    for (int lane : Lanes(lanes)) {
        const s64 offset = target.offset_of(access.addresses[lane]);
        if (target.start == 0 || offset < 0 || offset + access.bytes > static_cast<s64>(bytes))
            outside |= lane_bit[lane];
        if (is_dynamic_shared(access, target))
            block.log->dynamic_shared_needed = std::max(block.log->dynamic_shared_needed, offset + access.bytes);
    }
    const auto report = [&](Code code, Mask culprits, auto describe) {
        if (culprits == 0) return;
        const int lane = std::countr_zero(culprits);
        block.report({code, access.op.detail, nullptr, target.start}, access.warp.thread(lane), std::popcount(culprits),
                     [&](FindingLog::Entry& entry) { describe(entry, lane); });
    };
    if (outside != 0 && target.space == Space::global && block.checking)
        report_wrapped_index(access, target, std::countr_zero(outside), std::popcount(outside));
    report(Code::out_of_bounds, outside, [&](FindingLog::Entry& entry, int lane) {
        describe_overrun(entry.finding, access, target, bytes, lane);
        entry.in_dynamic_shared = is_dynamic_shared(access, target) && target.offset_of(access.addresses[lane]) >= 0;
    });
    report(Code::misaligned, lanes & ~outside,
           [&](FindingLog::Entry& entry, int lane) { describe_misalignment(entry.finding, access, target, lane); });
}

}  // namespace runner::cpu
