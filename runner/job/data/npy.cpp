#include "job/data/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <stdexcept>

#include "base/geometry.hpp"
#include "base/text.hpp"

namespace runner {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

[[noreturn]] void fail(const std::string& cause) { throw std::invalid_argument(cause); }

void skip(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// What follows a key of the header's dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const std::size_t place = dictionary.find(key);
    if (place == std::string_view::npos) fail(fmt::format("its header has no '{}'", key));
    dictionary.remove_prefix(place + key.size());
    skip(dictionary, "'\"");
    skip(dictionary, ": ");
    return dictionary;
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
    if (!text.starts_with('(')) fail("its header has a malformed shape");
    std::vector<std::int64_t> shape;
    for (skip(text, "( "); !text.starts_with(')'); skip(text, "L, ")) {
        std::int64_t extent = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
        if (error != std::errc() || extent < 0) fail("its header has a malformed shape");
        shape.push_back(extent);
        text.remove_prefix(end - text.data());
    }
    return shape;
}

}  // namespace

bool starts_as_npy(std::string_view bytes) { return bytes.starts_with(magic); }

NpyHeader parse_npy_header(std::string_view bytes) {
    if (!starts_as_npy(bytes))
        fail(bytes.starts_with("PK") ? "it is an .npz archive; save one array with numpy.save"
                                     : "it does not begin as an .npy file does");
    if (bytes.size() < 12) fail("it ends inside its header");
    const int version = static_cast<unsigned char>(bytes[magic.size()]);
    if (version < 1 || version > 3) fail(fmt::format("it has .npy version {}, and only 1 to 3 are known", version));
    const std::size_t length_bytes = version == 1 ? 2 : 4, start = 8 + length_bytes;
    std::size_t length = 0;
    std::memcpy(&length, bytes.data() + 8, length_bytes);
    if (start + length > longest_npy_header) fail("its header is too long");
    if (start + length > bytes.size()) fail("it ends inside its header");
    const std::string_view dictionary = bytes.substr(start, length);

    std::string_view descr = value_of(dictionary, "descr");
    if (descr.starts_with('[')) fail("it holds records; save each field as an array of its own");
    skip(descr, "'\"");
    NpyHeader header{.big_endian = descr.starts_with('>'),
                     .fortran_order = value_of(dictionary, "fortran_order").starts_with("True"),
                     .shape = parse_shape(value_of(dictionary, "shape")),
                     .data_offset = static_cast<std::int64_t>(start + length)};
    skip(descr, "<>|=");
    header.type = descr.substr(0, descr.find_first_of("'\""));
    return header;
}

std::string format_npy_shape(const std::vector<std::int64_t>& shape) {
    std::vector<std::string> extents(shape.size());
    std::ranges::transform(shape, extents.begin(), [](std::int64_t extent) { return std::to_string(extent); });
    return fmt::format("({}{})", join(extents, ", "), shape.size() == 1 ? "," : "");
}

std::string format_npy_header(const std::string& descr, const std::vector<std::int64_t>& shape) {
    std::string dictionary =
        fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr, format_npy_shape(shape));
    constexpr std::int64_t start = 10;
    dictionary.resize(round_up(start + std::ssize(dictionary) + 1, 64) - start - 1, ' ');
    dictionary += '\n';
    const auto length = static_cast<std::uint16_t>(dictionary.size());
    return std::string(magic) + '\1' + '\0' + static_cast<char>(length & 0xff) + static_cast<char>(length >> 8) +
           dictionary;
}

}  // namespace runner
