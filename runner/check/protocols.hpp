#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "ptx/semantics.hpp"

namespace runner::check {

/// Why a read cannot change a result, whatever value it gets.
enum class HarmlessRead : std::uint8_t {
    no,
    dropped,  ///< The thread does not use the value.
    guard,    ///< It only decides whether to run an atomic, such as atomicMax, that compares again.
    seed,     ///< It is the first guess of an atomicCAS loop.
};

/// What the code around an access does with it.
struct SiteRole {
    bool polls = false;    ///< It is strong, and what it reads is used.
    bool waits = false;    ///< What it reads ends a loop, or leads to a fence. That makes a volatile read strong.
    bool signals = false;  ///< An atomic or a strong store that is no wait. Another thread may be waiting for it.
    /// What a strong read found decides whether this runs, or where it points.
    bool is_gated = false;
    bool may_be_dropped = false;  ///< Its events say in which lanes.
    HarmlessRead harmless = HarmlessRead::no;
    /// Cooperative groups pass values between warps through it. They rely on how their own shuffles are compiled, so
    /// their accesses count as strong.
    bool is_group_scratch = false;
    bool is_past_barriers = false;  ///< A store that no barrier can follow, in a kernel that has some.
};

/// How a kernel's threads synchronise, as far as can be told before it runs.
struct Protocols {
    std::vector<SiteRole> roles;  ///< By the site's number.
    /// Of its fences, releases and acquires. Empty if it reads no flag, so that they order nothing.
    std::set<ptx::MemoryScope> scopes;
    bool has_partial_sync = false;  ///< It has more than __syncthreads() and __syncwarp() for the whole warp.
    bool may_sync_partly = true;    ///< That, or a thread may exit and miss one of those.
    bool uses_async_proxy = false;
};

}  // namespace runner::check
