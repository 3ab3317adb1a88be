#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/manifest.hpp"
#include "manifest/yaml.hpp"

// Typed reading of YAML nodes. `what` names the node in messages: "`shape`", "an argument".
namespace runner::manifest {

Text text_of(const Node& node, std::string_view what);
/// A list of values, or just one.
std::vector<Text> texts_of(const Node& node, std::string_view what);
Values values_of(const Node& node, std::string_view what);
/// Refuses all but a mapping. A key with nothing after it counts as an empty one.
void require_mapping(const Node& node, std::string_view what);

/// A mapping whose keys are all known.
class Mapping {
public:
    /// Keys that begin with `x-` are passed over: they give anchors a place to live.
    Mapping(const Node& node, std::string_view what, const std::vector<std::string>& keys);

    const Node& node() const { return node_; }
    /// Null if the key is absent.
    const Node* find(std::string_view key) const;
    /// Of the key, or else of the mapping.
    Location location(std::string_view key) const;

    std::optional<Text> text(std::string_view key) const;
    std::vector<Text> texts(std::string_view key) const;
    std::optional<Axes> axes(std::string_view key) const;
    /// One of `words`.
    std::optional<Text> word(std::string_view key, const std::vector<std::string>& words) const;

private:
    const Node& node_;
};

}  // namespace runner::manifest
