#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "job/plan/plan.hpp"

namespace runner {

/// How much of a buffer passes through host memory at a time.
constexpr std::int64_t piece_bytes = 4 << 20;

/// An .npy or raw file that is known to hold one value of `type` for each element of `shape`.
class DataFile {
public:
    /// Throws Error (manifest) at `location` if it does not.
    DataFile(const Path& path, Type type, const std::vector<std::int64_t>& shape, const Location& location);

    /// Values from element `first` on, packed, in row-major order and the host's byte order.
    void read(std::span<std::byte> to, std::int64_t first) const;

private:
    [[noreturn]] void fail(const std::string& cause, const std::string& help = {}) const;
    void adopt_header(std::string_view start, const std::vector<std::int64_t>& shape);
    void read_transposed(std::span<std::byte> to, std::int64_t first) const;

    Path path_;
    Type type_;
    Location location_;
    Descriptor file_;
    std::int64_t file_bytes_ = 0, data_offset_ = 0;
    bool big_endian_ = false;
    std::vector<std::int64_t> fortran_shape_;  ///< Empty for row-major data.
    int item_bytes_ = 0;                       ///< Of one entry of the file's array.
};

/// Writes a buffer as an .npy file, whole or not at all.
void save_buffer(Device& device, Address address, const Buffer& buffer, const Path& path);

}  // namespace runner
