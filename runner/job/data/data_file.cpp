#include "job/data/data_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "base/text.hpp"
#include "job/data/npy.hpp"

namespace runner {
namespace {

std::vector<std::int64_t> without_ones(std::vector<std::int64_t> shape) {
    std::erase(shape, 1);
    return shape;
}

/// NumPy has no bfloat16 or fp8, and ml_dtypes saves them as plain bytes.
std::string numpy_code(Scalar scalar) {
    const ScalarFacts& facts = facts_of(scalar);
    return facts.numpy.empty() ? fmt::format("V{}", facts.bytes) : std::string(facts.numpy);
}

std::string readable_type(const std::string& code) {
    for (const char* name : {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
                             "float16", "float32", "float64"})
        if (numpy_code(type_named(name)->scalar) == code) return name;
    return "'" + code + "'";
}

std::string descr_of(const Buffer& buffer) {
    if (buffer.fields[0].name.empty()) return fmt::format("'<{}'", numpy_code(buffer.fields[0].type.scalar));
    std::vector<Field> fields = buffer.fields;
    std::ranges::sort(fields, {}, &Field::offset);
    std::vector<std::string> entries;
    std::int64_t position = 0;
    const auto pad_to = [&](std::int64_t offset) {
        if (offset > position) entries.push_back(fmt::format("('', '|V{}')", offset - position));
    };
    for (const Field& field : fields) {
        if (field.offset < position) continue;  // A union's later members.
        pad_to(field.offset);
        entries.push_back(fmt::format("('{}', '<{}'{})", field.name, numpy_code(field.type.scalar),
                                      field.type.lanes > 1 ? ", " + format_npy_shape({field.type.lanes}) : ""));
        position = field.offset + field.type.bytes();
    }
    pad_to(buffer.element_bytes);
    return "[" + join(entries, ", ") + "]";
}

}  // namespace

DataFile::DataFile(const Path& path, Type type, const std::vector<std::int64_t>& shape, const Location& location)
    : path_(path), type_(type), location_(location), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) fail(std::strerror(errno));
    if (!S_ISREG(status.st_mode)) fail("it is not a regular file");
    file_bytes_ = status.st_size;
    std::string start(longest_npy_header, '\0');
    start.resize(std::max<ssize_t>(pread(file_.get(), start.data(), start.size(), 0), 0));
    const bool is_npy = starts_as_npy(start) || path.extension() == ".npy" || path.extension() == ".npz";
    if (is_npy) adopt_header(start, shape);

    std::int64_t needed = type.bytes();
    for (const std::int64_t extent : shape) needed *= extent;
    const std::int64_t held = file_bytes_ - data_offset_;
    if (held < needed || (held > needed && !is_npy))
        fail(fmt::format("it is too {}: it has {} of data, and {} of shape {} takes {}",
                         held < needed ? "short" : "long", counted(held, "byte"), name_of(type),
                         format_npy_shape(shape), needed));
}

void DataFile::fail(const std::string& cause, const std::string& help) const {
    throw Error(Code::manifest, fmt::format("cannot use {}: {}", path_.string(), cause), location_, help);
}

void DataFile::adopt_header(std::string_view start, const std::vector<std::int64_t>& shape) {
    NpyHeader header;
    try {
        header = parse_npy_header(start);
    } catch (const std::invalid_argument& error) {
        fail(error.what());
    }
    const ScalarFacts& facts = facts_of(type_.scalar);
    const bool complex =
        type_.lanes == 2 && facts.bytes >= 4 && facts.is_float() && header.type == fmt::format("c{}", type_.bytes());
    const bool bit_patterns = facts.numpy.empty() && header.type == fmt::format("u{}", facts.bytes);
    if (header.type != numpy_code(type_.scalar) && !complex && !bit_patterns)
        fail(fmt::format("it holds {}, but the buffer's type is {}", readable_type(header.type), name_of(type_)),
             facts.numpy.empty()
                 ? fmt::format("save the bits of each value as uint{}", 8 * facts.bytes)
                 : fmt::format("save it with .astype(numpy.{})", readable_type(numpy_code(type_.scalar))));
    std::vector<std::int64_t> wanted = shape;
    if (type_.lanes > 1 && !complex) wanted.push_back(type_.lanes);
    if (without_ones(header.shape) != without_ones(wanted))
        fail(fmt::format("its shape is {}, but the buffer's is {}", format_npy_shape(header.shape),
                         format_npy_shape(wanted)));
    data_offset_ = header.data_offset;
    big_endian_ = header.big_endian;
    item_bytes_ = complex ? type_.bytes() : facts.bytes;
    if (header.fortran_order && without_ones(wanted).size() > 1) fortran_shape_ = without_ones(wanted);
}

void DataFile::read_transposed(std::span<std::byte> to, std::int64_t first) const {
    void* mapped = mmap(nullptr, file_bytes_, PROT_READ, MAP_PRIVATE, file_.get(), 0);
    if (mapped == MAP_FAILED) fail(std::strerror(errno));
    const std::byte* data = static_cast<const std::byte*>(mapped) + data_offset_;
    const std::size_t rank = fortran_shape_.size();
    std::vector<std::int64_t> strides(rank, item_bytes_), coordinates(rank);
    for (std::size_t axis = 1; axis < rank; ++axis) strides[axis] = strides[axis - 1] * fortran_shape_[axis - 1];
    std::int64_t rest = first * type_.bytes() / item_bytes_, offset = 0;
    for (std::size_t axis = rank; axis-- > 0; rest /= fortran_shape_[axis])
        offset += strides[axis] * (coordinates[axis] = rest % fortran_shape_[axis]);
    for (std::size_t done = 0; done < to.size(); done += item_bytes_) {
        std::memcpy(&to[done], data + offset, item_bytes_);
        for (std::size_t axis = rank; axis-- > 0;) {
            offset += strides[axis];
            if (++coordinates[axis] < fortran_shape_[axis]) break;
            offset -= strides[axis] * std::exchange(coordinates[axis], 0);
        }
    }
    munmap(mapped, file_bytes_);
}

void DataFile::read(std::span<std::byte> to, std::int64_t first) const {
    if (to.empty()) return;
    if (!fortran_shape_.empty())
        read_transposed(to, first);
    else if (pread(file_.get(), to.data(), to.size(), data_offset_ + first * type_.bytes()) != std::ssize(to))
        fail("it changed, or could not be read to its end");
    const int width = facts_of(type_.scalar).bytes;
    for (auto value = to.begin(); big_endian_ && value != to.end(); value += width) std::reverse(value, value + width);
}

void save_buffer(Device& device, Address address, const Buffer& buffer, const Path& path) {
    std::vector<std::int64_t> shape = buffer.shape;
    if (buffer.fields[0].name.empty() && buffer.fields[0].type.lanes > 1) shape.push_back(buffer.fields[0].type.lanes);
    AtomicFile file(path);
    file.write(format_npy_header(descr_of(buffer), shape));
    Bytes piece;
    for (std::int64_t done = 0; done < buffer.bytes(); done += piece_bytes) {
        piece.resize(std::min(piece_bytes, buffer.bytes() - done));
        device.read(piece, address + done);
        file.write({reinterpret_cast<const char*>(piece.data()), piece.size()});
    }
    file.commit();
}

}  // namespace runner
