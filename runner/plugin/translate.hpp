#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/type.hpp"
#include "plugin/search.hpp"
#include "result/finding.hpp"

namespace runner {

/// The names that an expression may use.
struct ExpressionScope {
    struct Member {
        std::string name;  ///< Empty if the buffer holds no structs.
        std::int64_t offset = 0;
        Type type;
    };
    struct Tensor {
        std::string name;
        int rank = 1;
        std::int64_t element_bytes = 0;
        std::vector<Member> members;
    };
    struct Constant {
        std::string name;
        Type type;
    };

    std::vector<Tensor> tensors;
    std::vector<Constant> constants;
    Settings macros;
};

/// An expression as plain C++, with what it uses.
struct Translation {
    struct Use {
        std::size_t tensor = 0;
        bool expected = false;  ///< Named as expected(...).

        auto operator<=>(const Use&) const = default;
    };

    std::string code;
    std::set<Use> tensors;
    std::set<std::size_t> constants, macros;
    std::set<std::string> maths;
    std::vector<Plugin> plugins;
    /// The expression is one call of plugins[0], and nothing more.
    bool is_call = false;
};

/// Throws Error (manifest) at `location`.
Translation translate(const std::string& text, const ExpressionScope& scope, PluginSearch& search,
                      const Location& location);

/// What generated code calls a name of the scope, such as "A.elements".
std::string identifier_for(const std::string& name, bool expected = false);

}  // namespace runner
