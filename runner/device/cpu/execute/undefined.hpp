#pragma once

#include <memory>
#include <vector>

#include "check/value_use.hpp"
#include "device/cpu/memory/undefined_bytes.hpp"

namespace runner::cpu {

using check::ValueUse;

struct WarpAccess;

/// Follows undefined bits through a warp's registers. Fetching one is no fault: using it is. Code often loads more
/// than it needs, copies padding, or shuffles from lanes whose result it then ignores.
class UndefinedValues {
public:
    explicit UndefinedValues(Warp& warp) : warp_(warp) {}

    void reset();
    bool any() const { return any_; }
    /// The lanes in which some bit is undefined.
    Mask lanes_of(Slot slot) const { return any_ ? lanes_[slot / slot_bytes] : 0; }
    const Undefined& at(Slot slot, int lane) const {
        return (lanes_of(slot) & lane_bit[lane]) != 0 ? (*values_[slot / slot_bytes])[lane] : nothing_undefined;
    }

    /// Bits beyond the register's width are dropped. With none left, the lane is defined.
    void set(Slot slot, int lane, const Undefined& value);
    void clear(Slot slot, Mask lanes);
    void copy(Slot to, Slot from, Mask lanes);

    /// Marks the operation's result in these lanes. A GPU does not trap, and compilers divide ahead of the test that
    /// guards the division, so only using the result is a fault.
    void mark_division_by_zero(const Op& op, Mask lanes);

    /// Before follow(): a register that nothing has set becomes undefined when it is first read. Until then it costs
    /// the other operations nothing.
    void follow_unset(const Op& op, Mask reached, Mask active);
    /// Before an operation runs. `reached` has the lanes that its guard was tested for.
    void follow(const Op& op, Mask reached, Mask active);
    /// Raises a finding if any of these lanes is undefined.
    void require(Slot slot, Mask lanes, const Op& user, ValueUse use);
    /// Raises the finding for a value that `user` has used.
    void report(const UndefinedOrigin& origin, const Op& user, ValueUse use);

    // These three are in undefined_memory.cpp.
    /// After a load has found the values that `access` names.
    void mark_loaded(const WarpAccess& access);
    /// After a store has marked its bytes as written.
    void mark_stored(const WarpAccess& access);
    /// An atomic uses what it finds.
    void require_memory(const WarpAccess& access);

private:
    static constexpr Undefined nothing_undefined{};

    /// Lanes that took a branch by an undefined value. What they compute until its ways meet is undefined.
    struct Detour {
        const Op* branch;
        int lane;
        UndefinedOrigin origin;
    };

    void follow_guard(const Op& op, Mask reached);
    void end_detours(const Op& op, Mask reached);
    Mask lanes_that_cancel(const Op& op, Mask lanes) const;
    void follow_arithmetic(const Op& op, Mask active);
    void consume(const Op& op, Mask active);
    void set_lanes(Slot slot, Mask lanes);

    Warp& warp_;
    bool any_ = false;
    int slots_in_use_ = 0;
    std::vector<Detour> detours_;
    std::vector<Mask> lanes_;
    std::vector<Mask> unset_lanes_;  ///< By slot, for follow_unset(): those that have neither written nor read it.
    std::vector<std::unique_ptr<std::array<Undefined, warp_size>>> values_;
};

}  // namespace runner::cpu
