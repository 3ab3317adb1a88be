#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "job/data/array_file.hpp"
#include "job/plan/plan.hpp"

namespace runner {

/// How much of a buffer passes through host memory at a time.
constexpr std::int64_t piece_bytes = 4 << 20;

/// A file that is known to hold one value of `type` for each element of `shape`, perhaps stored as another type.
class DataFile {
public:
    /// Throws Error (manifest) at `location` if it does not.
    DataFile(const Recipe::File& file, Type type, std::vector<std::int64_t> shape, const Location& location);
    DataFile(Type type, std::vector<std::int64_t> shape, const Location& location, ArrayElsewhere array);

    /// Values from element `first` on, packed, in row-major order and the host's byte order. Throws Error (manifest)
    /// for one that the type cannot hold. Several threads may call it at once.
    void read(std::span<std::byte> to, std::int64_t first) const;
    /// Whether its data is already just what `read` gives.
    bool needs_no_conversion() const;

private:
    bool holds_only_wanted_type() const;
    void adopt_raw(const Recipe::File& file);
    void adopt_layout(const ArrayLayout& layout, const Recipe::File& file);
    StoredColumn column_in(const ArrayLayout& layout, const Recipe::File& file) const;
    Scalar stored_scalar(const StoredColumn& column) const;
    void check_shape(const std::vector<std::int64_t>& stored) const;
    /// Whole items of the file, in row-major order.
    void read_items(std::span<std::byte> to, std::int64_t first) const;

    ArrayFile array_;
    Type type_;
    std::vector<std::int64_t> shape_;
    Scalar stored_;                            ///< The type of the file's values.
    StoredColumn column_;                      ///< Where an item has them.
    std::int64_t item_bytes_ = 0;              ///< Of one entry of the file's array.
    std::vector<std::int64_t> fortran_shape_;  ///< Empty for row-major data.
    mutable std::mutex loading_;
    mutable std::vector<std::byte> fortran_data_;  ///< Loaded whole on the first read.
};

}  // namespace runner
