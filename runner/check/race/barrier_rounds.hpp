#pragma once

#include "check/race/ordering.hpp"
#include "check/race/reports.hpp"

namespace runner::check {

/// A barrier with a count lets the first warps through that fill it, whichever they are. So a warp that had no part in
/// its last round must come after that round, or it could have taken another's place there.
class BarrierRounds {
public:
    BarrierRounds(Ordering& order, RaceReports& reports) : order_(order), reports_(reports) {}

    /// When a block starts, or has passed a barrier as a whole.
    void clear() { in_use_ = 0; }
    /// Before the ordering learns of the event.
    void check(const ArrivalEvent& event);
    void check(const BarrierEvent& event);
    /// After it has.
    void add(const BarrierEvent& event);

private:
    struct Round {
        BarrierEvent event;
        u32 end = 0;  ///< The time at which its warps went on.
    };

    Ordering& order_;
    RaceReports& reports_;
    std::array<Round, barriers_in_block> last_rounds_;
    Mask in_use_ = 0;
};

}  // namespace runner::check
