#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "device/cpu/decode/executable.hpp"
#include "device/cpu/memory/pages.hpp"

namespace runner::cpu {

/// One bit for each byte of a region: whether it has been written. Accesses are aligned, and at most 16 bytes.
class DefinedBytes {
public:
    DefinedBytes() = default;
    explicit DefinedBytes(u64 bytes, Pages::Use use) : words_(bytes / 8 + sizeof(u16), use) {}

    /// Without bits, everything counts as written.
    bool tracked() const { return static_cast<bool>(words_); }
    bool any(u64 offset, int bytes) const { return (word(offset) & bits(offset, bytes)) != 0; }
    void set(u64 offset, int bytes) { word(offset) |= bits(offset, bytes); }
    /// For a stretch that starts and ends at multiples of 8.
    void set_stretch(u64 offset, u64 bytes) { std::memset(words_.data() + offset / 8, 0xff, bytes / 8); }
    void clear(u64 offset, int bytes) { word(offset) &= ~bits(offset, bytes); }
    std::span<std::byte> storage(u64 bytes) const { return {words_.data(), tracked() ? bytes / 8 + sizeof(u16) : 0}; }

private:
    static_assert(std::endian::native == std::endian::little);
    static u32 bits(u64 offset, int bytes) { return ((1U << bytes) - 1) << offset % 16; }
    u16& word(u64 offset) const { return words_.data<u16>()[offset / 16]; }

    Pages words_;
};

/// A warp's read of shared memory that has not been entered in the records, and never is if no write comes near it.
struct PostponedRead {
    // NOLINTNEXTLINE(modernize-use-equals-default): the default would zero it first.
    PostponedRead() {}

    u64 record;  ///< Of lane 0.
    u64 chunks;  ///< Worked out once a write needs to know.
    Mask lanes;
    int bytes;
    std::array<u16, warp_size> granules;
};

/// What the checkers remember of a region.
struct Shadow {
    /// The most accesses that are remembered for a granule. Most have one, and leave the other planes untouched.
    static constexpr int planes = 3;

    /// Forgets all accesses.
    void start_records(u64 bytes, Reach reach, Pages::Use use) {
        granule_bits = std::countr_zero(static_cast<unsigned>(reach.granule));
        granules = (bytes >> granule_bits) + 1;
        records = Pages(planes * granules * sizeof(u64), use);
        records_reads = reach.written;
        // No access then spans two chunks.
        chunk_bits = std::max<int>(std::bit_width((granules - 1) / 64), 4 - granule_bits);
    }

    void stop_records() {
        records = {};
        records_reads = false;
    }

    void forget_postponed() {
        postponed.clear();
        summarised = read_chunks = 0;
    }

    u64& record(int plane, u64 granule) const { return records.data<u64>()[plane * granules + granule]; }

    int granule_bits = 0;
    u64 granules = 0;
    Pages records;
    bool records_reads = false;  ///< Reads cannot race where nothing writes.

    DefinedBytes defined;
    bool holds_undefined_copies = false;  ///< So an undefined byte may be other than poison.

    // For shared memory, since the last barrier. The array is cut into 64 chunks, with a bit for each.
    int chunk_bits = 0;
    u64 written_chunks = 0;
    std::vector<PostponedRead> postponed;
    std::size_t summarised = 0;  ///< How many of `postponed` are in `read_chunks`.
    u64 read_chunks = 0;
};

}  // namespace runner::cpu
