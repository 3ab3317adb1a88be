#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/type.hpp"
#include "manifest/arithmetic.hpp"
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

        bool operator<(const Use& other) const {
            return std::tie(tensor, expected) < std::tie(other.tensor, other.expected);
        }
    };

    /// A coefficient that is passed at run time, so that editing it needs no compile.
    struct Literal {
        Scalar type = Scalar::i32;
        std::uint64_t bits = 0;
    };

    std::string code;
    std::vector<Literal> literals;  ///< The code calls them runner_literal0 and so on.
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

/// Nothing if the text is no number, or none that fits a type; the compiler then has the last word.
std::optional<manifest::Value> literal_value(std::string_view text);

/// What generated code calls a name of the scope, such as "A.elements".
std::string identifier_for(const std::string& name, bool expected = false);

}  // namespace runner
