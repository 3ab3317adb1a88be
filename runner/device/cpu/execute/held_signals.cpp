#include "device/cpu/execute/held_signals.hpp"

#include "device/cpu/execute/cluster.hpp"

namespace runner::cpu {

void HeldSignals::hold(Warp& warp) {
    warp.signal = Warp::Signal::held;
    ++warp.block.cluster.held_warps;
    warps_.push_back(&warp);
}

bool HeldSignals::release_oldest() {
    if (warps_.empty()) return false;
    Warp& warp = *warps_.front();
    warps_.pop_front();
    warp.signal = Warp::Signal::released;
    --warp.block.cluster.held_warps;
    warp.block.cluster.awaits_release = false;
    return true;
}

void HeldSignals::forget(const Cluster& cluster) {
    std::erase_if(warps_, [&](const Warp* warp) { return &warp->block.cluster == &cluster; });
}

}  // namespace runner::cpu
