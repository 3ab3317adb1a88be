#include "check/race/barrier_rounds.hpp"

namespace runner::check {

void BarrierRounds::check(const ArrivalEvent& event) {
    const auto& [last, end] = last_rounds_[event.number];
    if ((in_use_ & lane_bit[event.number]) == 0 || (last.arrived & lane_bit[event.warp]) != 0) return;
    for (int waiter : Lanes(last.waiting)) {
        const Moment went_on{order_.block(), waiter, all_lanes, end};
        if (order_.lanes_after_any(went_on, event.warp, event.lanes, Link::timed) != 0) return;
    }
    const u32 newcomer = event.warp * warp_size + first_lane(event.lanes);
    const u32 member = first_lane(last.waiting) * warp_size;
    reports_.add(fault::BarrierSharedByGroups{event.number, std::popcount(last.arrived) * warp_size},
                 {event.site, order_.block(), newcomer}, {last.site, order_.block(), member}, {}, false,
                 std::popcount(event.lanes));
    reports_.flush();
}

void BarrierRounds::check(const BarrierEvent& event) {
    if ((in_use_ & lane_bit[event.number]) == 0) return;
    for (int warp : Lanes(event.waiting)) check(ArrivalEvent{event.site, event.number, warp, order_.live(warp)});
}

void BarrierRounds::add(const BarrierEvent& event) {
    if (event.waiting == 0) return;
    Round& round = last_rounds_[event.number];
    round.event = event;
    for (int warp : Lanes(event.waiting)) round.end = order_.stamp(warp, order_.live(warp));
    in_use_ |= lane_bit[event.number];
}

}  // namespace runner::check
