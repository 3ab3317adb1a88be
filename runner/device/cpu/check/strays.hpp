#pragma once

#include "device/cpu/decode/op.hpp"

namespace runner::cpu {

struct Access;
struct Target;

/// For lanes that are outside `target`, whose size is `bytes`, or misaligned in it.
void report_strays(const Access& access, const Target& target, u64 bytes, Mask lanes);
/// Raises index-overflow if 32-bit arithmetic wrapped on the way to this lane's address.
void report_wrapped_index(const Access& access, const Target& target, int lane, int count);

}  // namespace runner::cpu
