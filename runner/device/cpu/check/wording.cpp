#include "device/cpu/check/wording.hpp"

#include <fmt/core.h>

#include <boost/core/demangle.hpp>

#include "base/text.hpp"
#include "device/cpu/execute/block.hpp"
#include "device/cpu/memory/access.hpp"
#include "ptx/facts.hpp"

namespace runner::cpu {
namespace {

/// `tile` for _ZZ6matmulE4tile.
std::string source_name(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::string full = boost::core::demangle(symbol.c_str());
    const std::size_t scope = full.rfind("::");
    return scope == std::string::npos ? full : full.substr(scope + 2);
}

const char* name_of(Space space) {
    switch (space) {
        case Space::shared: return "shared";
        case Space::local: return "local";
        case Space::constant:
        case Space::param: return "const";
        default: return "global";
    }
}

}  // namespace

std::string coordinates(const Dim3& position) {
    return fmt::format("({}, {}, {})", position.x, position.y, position.z);
}

std::string name_thread(const Dim3& thread, const Dim3& block) {
    return fmt::format("thread {} of block {}", coordinates(thread), coordinates(block));
}

std::string name_thread(const Block& block, u32 thread) {
    return name_thread(position_in(block.grid->launch.block, thread), block.position);
}

s64 element_bytes_of(const Target& target, int access_bytes) {
    return target.region != nullptr && target.region->element_bytes > 0 ? target.region->element_bytes : access_bytes;
}

std::string name_place(Finding& finding, const Target& target, s64 offset, int access_bytes) {
    const Region* region = target.region;
    finding.space = name_of(region != nullptr ? region->space : target.space);
    if (region == nullptr || region->name.empty()) {
        const std::string what = region != nullptr && region->on_heap                 ? "a block from malloc"
                                 : region != nullptr && region->space == Space::param ? "the kernel's parameters"
                                                                                      : finding.space + " memory";
        return fmt::format("byte {} of {}", offset, what);
    }
    const s64 size = element_bytes_of(target, access_bytes);
    const s64 index = offset >= 0 ? offset / size : -ceil_div(-offset, size);
    finding.argument = source_name(region->name);
    finding.index = index;
    std::string text = fmt::format("`{}[{}]`", finding.argument, index);
    if (region->shape.size() > 1 && static_cast<u64>(offset) < region->bytes)
        text += " (at " + format_coordinates(index, region->shape) + ")";
    return region->space == Space::shared ? "shared " + text : text;
}

Location locate(const Block& block, const OpDetail& op, u32 thread) {
    const ptx::Module& module = *block.code.module;
    Location location = ptx::user_location(module, *op.instruction);
    const std::vector<Stack>& stacks = block.warps[thread / warp_size]->stacks;
    if (stacks.empty()) return location;
    const std::vector<Stack::Frame>& frames = stacks[thread % warp_size].frames;
    for (auto frame = frames.rbegin(); location.line == 0 && frame != frames.rend() && frame->call != nullptr; ++frame)
        location = ptx::user_location(module, *frame->call->detail->instruction);
    return location;
}

std::string spelling_of(const ptx::Instruction& instruction) {
    return instruction.opcode + (instruction.modifiers.empty() ? "" : ".") + join(instruction.modifiers, ".");
}

}  // namespace runner::cpu
