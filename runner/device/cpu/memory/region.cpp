#include "device/cpu/memory/region.hpp"

#include <algorithm>

namespace runner::cpu {

LazyContents::LazyContents(u64 bytes, Filler filler)
    : bytes_(bytes), filler_(std::move(filler)), filled_(bytes / piece_bytes + 1, Pages::Use::sparse) {}

void LazyContents::require(u64 offset, u64 bytes) {
    const u64 end = ceil_div(offset + bytes, piece_bytes);
    for (u64 piece = offset / piece_bytes; piece < end; ++piece)
        if (!filled_.data<bool>()[piece]) fill_from(piece, end);
}

void LazyContents::fill_from(u64 piece, u64 least_end) {
    constexpr u64 most_ahead = 64;
    bool* filled = filled_.data<bool>();
    // Reading on from a filled stretch is likely to continue, and a large piece costs less than many small ones.
    u64 behind = 0;
    while (behind < std::min(piece, most_ahead) && filled[piece - behind - 1]) ++behind;
    const u64 wanted = std::min<u64>(std::max(least_end, piece + behind), ceil_div(bytes_, piece_bytes));
    const u64 end = std::find(filled + piece, filled + wanted, true) - filled;
    // Marked first, because the filler writes here.
    std::fill(filled + piece, filled + end, true);
    filler_(piece * piece_bytes, std::min(end * piece_bytes, bytes_));
}

}  // namespace runner::cpu
