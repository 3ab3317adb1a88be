#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace runner::manifest {

/// YAML with aliases and merge keys resolved. Scalars stay text, so that `on` is a word and "16" a number.
struct Node {
    enum class Kind { empty, scalar, list, map };
    using Pointer = std::shared_ptr<const Node>;
    struct Entry {
        Pointer key, value;
    };

    Kind kind = Kind::empty;
    std::string text;
    std::vector<Pointer> items;
    std::vector<Entry> entries;
    std::shared_ptr<const std::string> file;
    int line = 0, column = 0;

    Location location() const { return {*file, line, column}; }
    const Entry* find(std::string_view key) const;
};

/// Throws Error (manifest) for bad syntax, a tag, a repeated key or a broken limit.
Node::Pointer parse_yaml(std::string_view text, const std::string& file);

}  // namespace runner::manifest
