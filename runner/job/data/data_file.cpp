#include "job/data/data_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "job/data/conversion.hpp"
#include "job/data/file_formats.hpp"
#include "job/data/npy.hpp"

namespace runner {
namespace {

std::vector<std::int64_t> without_ones(std::vector<std::int64_t> shape) {
    std::erase(shape, 1);
    return shape;
}

/// It saturates, since a header may state any shape.
std::int64_t product_of(const std::vector<std::int64_t>& shape) {
    Integer product = 1;
    for (const std::int64_t extent : shape) product = std::clamp<Integer>(product * extent, -1, INT64_MAX);
    return static_cast<std::int64_t>(product);
}

std::optional<Scalar> scalar_of_code(const std::string& code) {
    if (code == "f1") return Scalar::f8_e5m2;  // As ml_dtypes saves it.
    for (int k = 0; k <= static_cast<int>(Scalar::f64); ++k) {
        const ScalarFacts& facts = facts_of(static_cast<Scalar>(k));
        if (code == (facts.numpy.empty() ? facts.name : facts.numpy)) return static_cast<Scalar>(k);
    }
    return std::nullopt;
}

/// As NumPy calls it.
std::string stored_name(Scalar scalar) {
    const ScalarFacts& facts = facts_of(scalar);
    if (scalar == Scalar::i32) return "int32";
    return facts.numpy.starts_with('f') ? fmt::format("float{}", 8 * facts.bytes) : std::string(facts.name);
}

std::string field_names(const ArrayLayout& layout) {
    std::vector<std::string> names;
    names.reserve(layout.columns.size());
    for (const StoredColumn& column : layout.columns) names.push_back(column.name);
    return "`" + join(names, "`, `") + "`";
}

/// A complex number is two floating values.
StoredColumn as_real_values(StoredColumn column) {
    if (column.type != "c8" && column.type != "c16") return column;
    column.type = column.type == "c8" ? "f4" : "f8";
    column.count *= 2;
    return column;
}

/// The fields as one column, if they are of one type and have no gaps, as the lanes of a vector.
std::optional<StoredColumn> as_lanes(const ArrayLayout& layout) {
    if (layout.columns.empty()) return std::nullopt;
    StoredColumn lanes = layout.columns[0];
    const auto scalar = scalar_of_code(lanes.type);
    lanes.count = 0;
    for (const StoredColumn& field : layout.columns) {
        if (!scalar || field.type != lanes.type || field.big_endian != lanes.big_endian ||
            field.offset != lanes.offset + lanes.count * facts_of(*scalar).bytes)
            return std::nullopt;
        lanes.count += field.count;
    }
    return lanes;
}

}  // namespace

DataFile::DataFile(const Recipe::File& file, Type type, std::vector<std::int64_t> shape, const Location& location)
    : array_(file.path, file.key, location), type_(type), shape_(std::move(shape)), stored_(type.scalar) {
    if (array_.layout())
        adopt_layout(*array_.layout(), file);
    else
        adopt_raw(file);
}

DataFile::DataFile(Type type, std::vector<std::int64_t> shape, const Location& location, ArrayElsewhere array)
    : array_(std::move(array), location), type_(type), shape_(std::move(shape)), stored_(type.scalar) {
    adopt_layout(*array_.layout(), {});
}

void DataFile::adopt_raw(const Recipe::File& file) {
    column_ = {.offset = file.member_offset, .count = type_.lanes};
    item_bytes_ = file.struct_bytes > 0 ? file.struct_bytes : type_.bytes();
    const std::int64_t needed = item_bytes_ * product_of(shape_), held = array_.data_bytes();
    const std::string extension = file.path.extension();
    const bool is_named_as_array = is_one_of(extension, {".npy", ".npz", ".safetensors"});

    // A kernel that searches text, or decodes an image, takes the file as it is.
    const bool is_meant_as_bytes =
        item_bytes_ == 1 && held == needed && !is_named_as_array && !is_table_of_numbers(file.path, array_.start());
    if (const auto format = foreign_format_of(file.path, array_.start()); format && !is_meant_as_bytes)
        array_.fail(fmt::format("it is {}, and the runner reads .npy, .npz, .safetensors and raw files", format->name),
                    format->help);
    if (is_named_as_array) array_.fail(fmt::format("it does not begin as an {} file does", extension));
    if (!file.key.empty()) array_.fail("it is a raw file, which has no `key`", "leave `key` out");
    if (held == needed) return;
    const bool fits_wider_type = held == 2 * needed && facts_of(stored_).bytes == 4 && file.struct_bytes == 0;
    array_.fail(fmt::format("it is too {}: it has {} of data, and {} of shape {} takes {}",
                            held < needed ? "short" : "long", counted(held, "byte"),
                            file.struct_bytes > 0 ? "the struct" : name_of(type_), format_npy_shape(shape_), needed),
                fits_wider_type ? "a raw file does not state its type; if it has 64-bit values, save it as .npy" : "");
}

void DataFile::adopt_layout(const ArrayLayout& layout, const Recipe::File& file) {
    column_ = as_real_values(column_in(layout, file));
    stored_ = stored_scalar(column_);
    item_bytes_ = layout.item_bytes;
    std::vector<std::int64_t> stored_shape = layout.shape;
    stored_shape.push_back(column_.count);
    if (column_.count > 1 && column_.count != type_.lanes)
        array_.fail(fmt::format("each of its elements has {} values, but the buffer's type is {}", column_.count,
                                name_of(type_)));
    check_shape(stored_shape);
    if (Integer{product_of(layout.shape)} * item_bytes_ > array_.data_bytes())
        array_.fail(fmt::format("it is too short: it has {} of data, and its header states the shape {}",
                                counted(array_.data_bytes(), "byte"), format_npy_shape(layout.shape)));
    if (layout.fortran_order && without_ones(layout.shape).size() > 1) fortran_shape_ = layout.shape;
}

StoredColumn DataFile::column_in(const ArrayLayout& layout, const Recipe::File& file) const {
    if (!layout.has_records() && file.struct_bytes > 0)
        array_.fail("it holds plain numbers, but the buffer holds structs",
                    "save an array of records with the members' names, or give each member a file under `fields`");
    if (!layout.has_records()) return layout.columns[0];
    if (!file.member.empty()) {
        const auto field = std::ranges::find(layout.columns, file.member, &StoredColumn::name);
        if (field == layout.columns.end())
            array_.fail(fmt::format("its records have no field `{}`; they have {}", file.member, field_names(layout)));
        return *field;
    }
    const auto lanes = as_lanes(layout);
    if (!lanes || lanes->count != type_.lanes)
        array_.fail(
            fmt::format("it holds records of {}, but the buffer's type is {}", field_names(layout), name_of(type_)),
            "save the field that is meant as an array of its own");
    return *lanes;
}

Scalar DataFile::stored_scalar(const StoredColumn& column) const {
    const ScalarFacts& wanted = facts_of(type_.scalar);
    // NumPy has no bfloat16 or fp8, so they are saved as plain bytes, or as integers with their bits.
    const bool has_their_bits = column.type.size() == 2 && column.type[1] - '0' == wanted.bytes &&
                                is_one_of(column.type.substr(0, 1), {"V", "u", "i"});
    if (wanted.numpy.empty() && has_their_bits) return type_.scalar;
    const auto stored = scalar_of_code(column.type);
    if (!stored)
        array_.fail(fmt::format("it holds '{}', but the buffer's type is {}", column.type, name_of(type_)),
                    "save it as numbers, such as with .astype(numpy.float32)");

    // Kernels often pass narrow floats as integers, so either the values or the bits could be meant.
    const ScalarFacts& held = facts_of(*stored);
    if (held.bytes != wanted.bytes || held.bytes > 2 || held.is_float() == wanted.is_float() ||
        *stored == Scalar::boolean)
        return *stored;
    const std::string cause =
        fmt::format("it holds {}, but the buffer's type is {}", stored_name(*stored), name_of(type_));
    const std::string as_bits =
        fmt::format("to pass its bits, save it with .view(numpy.{})", stored_name(type_.scalar));
    if (held.is_float()) array_.fail(cause, fmt::format("give the buffer `holds: {}`; or, {}", held.name, as_bits));
    array_.fail(cause, as_bits + "; to pass its values, save it with .astype(numpy.float32)");
}

/// A flat array suits any shape of its size, and so does a flat buffer. Two shapes that differ are likely transposed.
void DataFile::check_shape(const std::vector<std::int64_t>& stored) const {
    std::vector<std::int64_t> wanted = shape_;
    wanted.push_back(type_.lanes);
    const std::vector<std::int64_t> theirs = without_ones(stored), ours = without_ones(wanted);
    if (theirs == ours) return;
    const bool has_lanes_last = type_.lanes == 1 || (!theirs.empty() && theirs.back() == type_.lanes);
    const bool file_is_flat = theirs.size() <= 1 || (theirs.size() == 2 && type_.lanes > 1 && has_lanes_last);
    const bool buffer_is_flat = without_ones(shape_).size() <= 1 && has_lanes_last;
    if (product_of(theirs) == product_of(ours) && (file_is_flat || buffer_is_flat)) return;
    const auto shown = [](std::vector<std::int64_t> shape) {
        if (shape.back() == 1) shape.pop_back();
        return format_npy_shape(shape);
    };
    array_.fail(fmt::format("its shape is {}, but the buffer's is {}", shown(stored), shown(wanted)));
}

void DataFile::read_items(std::span<std::byte> to, std::int64_t first) const {
    if (fortran_shape_.empty()) return array_.read(to, first * item_bytes_);
    {
        const std::lock_guard lock(loading_);
        if (fortran_data_.empty()) {
            std::vector<std::byte> whole(product_of(fortran_shape_) * item_bytes_);
            array_.read(whole, 0);
            fortran_data_ = std::move(whole);
        }
    }
    gather_transposed(to, fortran_data_.data(), fortran_shape_, item_bytes_, first);
}

bool DataFile::holds_only_wanted_type() const {
    return stored_ == type_.scalar && column_.count * facts_of(stored_).bytes == item_bytes_;
}

bool DataFile::needs_no_conversion() const {
    return holds_only_wanted_type() && !column_.big_endian && fortran_shape_.empty();
}

void DataFile::read(std::span<std::byte> to, std::int64_t first) const {
    if (to.empty()) return;
    const int width = facts_of(stored_).bytes;
    const std::int64_t values = std::ssize(to) / facts_of(type_.scalar).bytes, items = values / column_.count;
    const std::int64_t first_value = first * type_.lanes, column_bytes = column_.count * width;
    const bool is_direct = holds_only_wanted_type();
    std::vector<std::byte> staging(is_direct ? 0 : items * item_bytes_);
    const std::span<std::byte> stored = is_direct ? to : staging;
    read_items(stored, first_value / column_.count);

    if (column_bytes != item_bytes_)
        for (std::int64_t k = 0; k < items; ++k)
            std::memmove(&stored[k * column_bytes], &stored[k * item_bytes_ + column_.offset], column_bytes);
    if (column_.big_endian)
        for (std::int64_t k = 0; k < values; ++k) std::ranges::reverse(stored.subspan(k * width, width));
    if (is_direct) return;
    if (stored_ == type_.scalar) return void(std::memcpy(to.data(), stored.data(), to.size()));
    const std::int64_t done = convert_values(stored.data(), stored_, to.data(), type_.scalar, values);
    if (done < values)
        array_.fail(fmt::format("it holds {}, and its value {} for element {} does not fit {}", stored_name(stored_),
                                format_value(stored_, &stored[done * width]),
                                format_coordinates((first_value + done) / type_.lanes, shape_), name_of(type_)));
}

}  // namespace runner
