#include "ptx/unset_registers.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace runner::ptx {

// These are the registers that are live at the start.
std::vector<bool> find_unset_registers(std::span<const RegisterUse> steps, std::size_t registers) {
    using Bits = std::vector<std::uint64_t>;
    const auto bit_of = [](std::size_t number) { return std::uint64_t{1} << number % 64; };
    Bits live(registers / 64 + 1);
    std::vector<Bits> live_at(steps.size() + 1);  // Empty for a step that nothing jumps to.
    for (const RegisterUse& step : steps)
        for (const std::size_t target : step.targets) live_at[target].resize(live.size());

    for (bool has_changed = true; std::exchange(has_changed, false);) {
        std::ranges::fill(live, 0);
        for (std::size_t index = steps.size(); index-- > 0;) {
            const RegisterUse& step = steps[index];
            if (step.leaves && !step.has_guard) std::ranges::fill(live, 0);
            for (const std::size_t target : step.targets)
                for (std::size_t word = 0; word < live.size(); ++word) live[word] |= live_at[target][word];
            if (!step.has_guard)
                for (const std::size_t written : step.writes) live[written / 64] &= ~bit_of(written);
            for (const std::size_t read : step.reads) live[read / 64] |= bit_of(read);
            if (live_at[index].empty() || live_at[index] == live) continue;
            live_at[index] = live;
            has_changed = true;
        }
    }

    std::vector<bool> is_unset(registers);
    for (std::size_t number = 0; number < registers; ++number)
        is_unset[number] = (live[number / 64] & bit_of(number)) != 0;
    return is_unset;
}

}  // namespace runner::ptx
