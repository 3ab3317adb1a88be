#pragma once

#include <deque>

namespace runner::cpu {

class Cluster;
struct Warp;

/// For WarpOrder::late_signals: the warps that have stopped before an atomic or a write to a flag, oldest first.
///
/// A wait that ends too early, or a lock that lets two in, seems right whenever the others happen to be done by then.
/// Here they never are, so the race checker sees the accesses with nothing between them.
class HeldSignals {
public:
    void hold(Warp& warp);
    /// Lets the oldest send its signal. False if none is held.
    bool release_oldest();
    /// For a cluster that has been aborted.
    void forget(const Cluster& cluster);

private:
    std::deque<Warp*> warps_;
};

}  // namespace runner::cpu
