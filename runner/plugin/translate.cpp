#include "plugin/translate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "manifest/arguments.hpp"
#include "plugin/expression_tokens.hpp"
#include "plugin/functions.hpp"
#include "plugin/integer_cast.hpp"

namespace runner {
namespace {

/// Narrower ones are promoted to int.
bool wraps(Scalar type) { return type == Scalar::u32 || type == Scalar::u64; }

/// Where in an expression some tokens stand.
struct Surroundings {
    bool is_bounded =
        false;  ///< Floating-point numbers are Bounded here. They are not in indices or plugins' arguments.
    bool in_lambda = false;
    bool keeps_literals = false;
    bool in_arguments = false;   ///< Of a plugin, at any depth.
    bool takes_buffers = false;  ///< Directly among a plugin's arguments.

    Surroundings plain() const { return {false, in_lambda, true, in_arguments, false}; }
};

/// The code for some tokens, and the token after them.
struct CodePiece {
    std::string code;
    std::size_t end = 0;
};

/// A `sum`, `max` or `min` over an index, while its term is being translated.
struct OpenReduction {
    std::string prelude;         ///< Computes the calls in the term that do not depend on the index.
    std::set<std::string> keys;  ///< The coordinates and the values of the prelude that the term uses.
    std::size_t axes_used = 0;
    bool sees_element = false;  ///< The term can tell all elements apart.
};

class Translator : ExpressionTokens {
public:
    Translator(const std::string& text, const std::vector<std::int64_t>& shape, const ExpressionScope& scope,
               PluginSearch& search, const Location& location)
        : ExpressionTokens(text, scope, search, location), shape_(shape) {}

    /// Translation::is_bounded is false without a `bounded_output`, or if the expression has a part that cannot carry
    /// one.
    Translation run(std::optional<Scalar> bounded_output, bool widens) {
        const bool with_bounds = out_.is_bounded = bounded_output.has_value();
        follows_casts_ = with_bounds && !facts_of(*bounded_output).is_float();
        widens_ = widens;
        out_.code = value(0, tokens_.size(), {.is_bounded = with_bounds}, with_bounds && !follows_casts_);
        return std::move(out_);
    }

private:
    /// A signed overflow has no right value, and would only repeat the kernel's.
    std::string widened(const std::string& code, Surroundings here) const {
        return widens_ && !here.in_arguments ? fmt::format("runner::widened({})", code) : code;
    }

    std::string as_bounded(const std::string& code, Surroundings here) {
        if (!here.is_bounded) return code;
        ++bounded_values_;
        return fmt::format("runner::bounded({})", code);
    }

    void drop_bounds() { out_.is_bounded = false; }

    void note_jump() { out_.reduces_jumps |= !reductions_.empty(); }

    /// Tokens one after the other.
    std::string sequence(std::size_t begin, std::size_t end, Surroundings here) {
        const int earlier = bounded_values_;
        bool compares = false;
        std::string code;
        for (std::size_t k = begin; k < end;) {
            compares |= is_one_of(word(k), {"<", "<=", ">", ">=", "==", "!="});
            if (k > 0 && (tokens_[k].follows_space || tokens_[k].starts_line)) code += ' ';
            const CodePiece next = piece(k, here);
            code += next.code;
            k = next.end;
        }
        if (compares && bounded_values_ > earlier) note_jump();
        return code;
    }

    /// Tokens that make one value, which may be a choice with `?` and `:`. `is_stored_as_float` if nothing else is done
    /// to it.
    std::string value(std::size_t begin, std::size_t end, Surroundings here, bool is_stored_as_float = false) {
        const std::size_t question = here.is_bounded && !here.in_lambda ? find("?", {begin, end}) : end;
        std::size_t colon = question;
        for (int open = 1; open > 0 && colon < end;) {
            colon = after(colon);
            if (word(colon) == "?") ++open;
            if (word(colon) == ":") --open;
        }
        if (colon >= end) return sequence(begin, end, here);

        const int earlier = bounded_values_;
        const std::string condition = sequence(begin, question, here);
        const bool may_be_close = bounded_values_ > earlier;
        const std::string yes = value(question + 1, colon, here, is_stored_as_float);
        const std::string no = value(colon + 1, end, here, is_stored_as_float);
        if (!may_be_close) return fmt::format("{} ? {} : {}", condition, yes, no);
        // Arms such as 1 and -1 could not carry the doubt.
        const std::string_view type = is_stored_as_float ? "-> runner::Bounded" : "";
        return fmt::format("runner::choose({0}, [&]() {1} {{ return {2}; }}, [&]() {1} {{ return {3}; }})", condition,
                           type, yes, no);
    }

    /// What the bracket at `open` encloses, as values with commas between them.
    std::string list(std::size_t open, Surroundings here) {
        std::vector<std::string> values;
        for (const TokenRange item : items_in(open)) values.push_back(value(item.begin, item.end, here));
        return join(values, ",");
    }

    CodePiece group(std::size_t open, Surroundings here) {
        if (word(open) == "[") here = here.plain();
        if (word(open) == "{") here.in_lambda = here.keeps_literals = true;
        here.takes_buffers = false;
        return {fmt::format("{}{}{}", word(open), list(open, here), word(after(open) - 1)), after(open)};
    }

    CodePiece cut(const IntegerCast& cast, Surroundings here) {
        out_.may_wrap = true;
        const int earlier = bounded_values_;
        std::string operand = sequence(cast.operand.begin, cast.operand.end, here);
        if (bounded_values_ > earlier) note_jump();
        if (cast.rounding) operand = bounded_function(*cast.rounding) + operand;
        return {fmt::format("runner::cut_to<{}>({})", cast.type, operand), cast.operand.end};
    }

    CodePiece piece(std::size_t k, Surroundings here) {
        if (const auto cast = follows_casts_ && here.is_bounded ? integer_cast_at(*this, k) : std::nullopt)
            return cut(*cast, here);
        if (opens(k)) return group(k, here);
        if (tokens_[k].kind == Token::Kind::number) return {number(k, here), k + 1};
        if (is_name(k)) return name(k, here);
        if (here.is_bounded && is_one_of(word(k), {"+", "-", "*", "/", "+=", "-=", "*=", "/="})) ++out_.operations;
        out_.may_wrap |= is_one_of(word(k), {"<<", ">>", "^", "&", "|"});
        if (word(k) == "*" && is_one_of(word(k + 1), {")", ">"})) drop_bounds();  // A cast to a pointer.
        return {std::string(word(k)), k + 1};
    }

    std::string number(std::size_t k, Surroundings here) {
        const auto literal = literal_value(word(k));
        if (!literal) return std::string(word(k));
        const std::string code = lift(k, *literal, here).value_or(std::string(word(k)));
        out_.has_floats |= literal->is_single;
        const bool is_floating = !literal->is_integer() || word(k).find_first_of(".eE") != std::string_view::npos;
        out_.has_doubles |= is_floating && !literal->is_single;
        out_.may_wrap |= word(k).find_first_of("uUxX") != std::string_view::npos;
        return is_floating ? as_bounded(code, here) : code;
    }

    /// Only a plain term or factor: divisors, indices and arguments gain from being constants, and templates need them.
    std::optional<std::string> lift(std::size_t k, const manifest::Value& number, Surroundings here) {
        const std::string_view text = word(k), before = word(k - 1);
        const bool is_operand = is_one_of(before, {"+", "-", "*"}) ||
                                (!is_one_of(before, {"/", "%"}) && is_one_of(word(k + 1), {"+", "-", "*"}));
        if (!is_operand || here.keeps_literals || mentions(tokens_, "<") || out_.literals.size() >= 32)
            return std::nullopt;
        const bool is_plain = text.find_first_not_of("0123456789") == std::string_view::npos;
        const Scalar floating = number.is_single ? Scalar::f32 : Scalar::f64;
        LiftedLiteral literal{is_plain ? Scalar::i32 : floating};
        const bool is_decimal = is_plain ? text.size() == 1 || text[0] != '0'
                                         : text.find_first_not_of("0123456789.eE+-fF") == std::string_view::npos;
        if (!is_decimal || !encode(number.number, literal.type, reinterpret_cast<std::byte*>(&literal.bits)))
            return std::nullopt;
        out_.literals.push_back(literal);
        return fmt::format("runner_literal{}", out_.literals.size() - 1);
    }

    CodePiece name(std::size_t k, Surroundings here) {
        if (word(k) == "std" && word(k + 1) == "::" && is_maths(word(k + 2))) k += 2;
        const std::string name(word(k));
        const bool called = word(k + 1) == "(";
        if (is_reduction(k)) return hoisted(k, after(k + 1), here, [&] { return reduction(k, here); });
        if (const Plugin* plugin = plugin_at(k)) return call(k, *plugin, here);
        if (std::ranges::count(indices_, name) > 0) return {name, k + 1};

        const auto buffer = buffer_or_expected_at(k);
        const auto constant = constant_at(k);
        // A variable with a `value` is both, and then means the value.
        if (buffer && (!constant || is_one_of(word(buffer->end), {"[", "("})))
            return use_buffer({buffer->position, buffer->is_expected}, k, buffer->end, here);
        if (called && here.is_bounded && !bounded_maths_name(name).empty()) return {bounded_function(name), k + 1};
        if (called && is_maths(name)) {
            if (here.is_bounded) drop_bounds();
            if (is_promoted_maths(name)) out_.maths.insert(name);
            return {"runner::maths::" + name, k + 1};
        }
        if (!constant) return other_name(k, here);
        const ScopeConstant& known = scope_.constants[constant->position];
        out_.constants.insert(constant->position);
        CodePiece identifier{identifier_for(known.name), constant->end};
        out_.may_wrap |= wraps(known.type.scalar);
        if (known.type.scalar == Scalar::i32) {
            const CodePiece whole = with_members(identifier, here);
            return {widened(whole.code, here), whole.end};
        }
        if (!facts_of(known.type.scalar).is_float()) return identifier;
        out_.has_floats |= known.type.scalar != Scalar::f64;
        out_.has_doubles |= known.type.scalar == Scalar::f64;
        const CodePiece number = with_members(identifier, here);
        return {as_bounded(number.code, here), number.end};
    }

    std::string bounded_function(std::string_view name) {
        const std::string_view function = bounded_maths_name(name);
        const bool is_float = function != name;
        ++out_.functions;
        ++bounded_values_;
        out_.has_floats |= is_float;
        out_.has_doubles |= is_promoted_maths(name);
        if (is_one_of(function, {"floor", "ceil", "trunc", "round", "rint", "nearbyint"})) {
            out_.has_jumps = true;
            note_jump();
        }
        out_.has_cancelling_identity |= has_cancelling_identity(function);
        return fmt::format("runner::bounded_maths::{}{}", function,
                           is_float && has_float_form(function) ? "<float>" : "");
    }

    /// A name that is not the manifest's, nor a plugin's or a maths function's.
    CodePiece other_name(std::size_t k, Surroundings here) {
        const std::string name(word(k));
        if (is_one_of(name, {"threadIdx", "blockIdx"}))
            fail(fmt::format("`{}` means nothing here: an expression is about an element, not a thread", name),
                 "use `i`, or the coordinates `i0`, `i1`, ...");
        if (is_one_of(name, {"gridDim", "blockDim"}))
            fail(fmt::format("`{0}` can stand here only as {0}.x, .y or .z, and only in a manifest with one launch",
                             name),
                 "name the size in `params`");
        if (manifest::is_index_name(name)) note_position(name);
        // Such as a cast to an integer, an intrinsic or a macro.
        out_.may_wrap |= !manifest::is_index_name(name) && bounded_maths_name(name).empty() &&
                         !is_one_of(name, {"float", "double", "true", "false"});
        for (std::size_t macro = 0; macro < scope_.macros.size(); ++macro) {
            if (scope_.macros[macro].first != name && !scope_.macros[macro].first.starts_with(name + "(")) continue;
            out_.macros.insert(macro);
            note_position("i");
            drop_bounds();
        }
        return here.is_bounded ? bounded_keyword(k, here) : CodePiece{name, k + 1};
    }

    CodePiece bounded_keyword(std::size_t k, Surroundings here) {
        const std::string name(word(k));
        const bool called = word(k + 1) == "(";
        out_.has_doubles |= name == "double" || name.starts_with("M_");
        if (is_one_of(name, {"float", "double"})) {
            out_.has_floats |= name == "float";
            ++bounded_values_;
            if (is_one_of(word(k + 1), {"*", "&"})) drop_bounds();
            return {"runner::Bounded", k + 1};
        }
        if (name.starts_with("M_")) return {as_bounded(name, here), k + 1};
        if (is_integer_type(name) && called) return {name + group(k + 1, here.plain()).code, after(k + 1)};
        // What is cast to an integer cannot be Bounded.
        const bool casts = is_integer_type(name) && is_one_of(word(k + 1), {")", ">"});
        if (casts && (word(k + 2) == "(" || buffer_at(k + 2))) drop_bounds();
        // A loop adds up in one order, and its bound would be that of the worst case.
        if (is_one_of(name, {"for", "while", "do", "union"})) drop_bounds();
        if (called && !is_one_of(name, {"if", "return"}) && !is_local_variable(name)) drop_bounds();
        return {name, k + 1};
    }

    bool is_local_variable(std::string_view name) const {
        const auto assigns = [&](const Token& token, const Token& next) { return token == name && next == "="; };
        return std::ranges::adjacent_find(tokens_, assigns) != tokens_.end();
    }

    /// A value with the members and lanes that follow it, as in `p[i].position.x`.
    CodePiece with_members(CodePiece value, Surroundings here) {
        while (word(value.end) == "." || word(value.end) == "[") {
            const CodePiece part = word(value.end) == "["
                                       ? group(value.end, here)
                                       : CodePiece{fmt::format(".{}", word(value.end + 1)), value.end + 2};
            value = {value.code + part.code, part.end};
        }
        return value;
    }

    /// Whether the index is that of the result's element, and needs no range check.
    bool is_own_element(const ScopeBuffer& buffer, Tokens index) const {
        if (!is_own_index(index, shape_.size())) return false;
        return index[0] == "i" ? elements_in(buffer.shape) >= elements_in(shape_) : buffer.shape == shape_;
    }

    /// The buffer's name runs from token `first` up to token `next`.
    CodePiece use_buffer(BufferRead use, std::size_t first, std::size_t next, Surroundings here) {
        out_.buffers.insert(use);
        const ScopeBuffer& buffer = scope_.buffers[use.buffer];
        const std::string identifier = identifier_for(buffer.name, use.expected);
        const bool handed_over =
            here.takes_buffers && is_one_of(word(first - 1), {"(", ","}) && is_one_of(word(next), {",", ")"});
        const bool own_member =
            word(next) == "." && is_one_of(word(next + 1), {"size", "shape", "rank", "data", "extent"});
        if (own_member && word(next + 1) == "data") drop_bounds();
        if (handed_over || own_member) return {identifier, next};

        const auto has_type = [&](auto test) {
            return std::ranges::any_of(buffer.members, [&](const ScopeMember& each) { return test(each.type.scalar); });
        };
        if (!has_type([](Scalar type) { return facts_of(type).is_float(); })) here.is_bounded = false;
        out_.has_floats |= has_type([](Scalar type) { return facts_of(type).is_float() && type != Scalar::f64; });
        const bool has_bounds = here.is_bounded && may_have_bounds(scope_, use);
        const bool indexed = is_one_of(word(next), {"[", "("});
        const std::size_t end = indexed ? after(next) : next;
        // Without an index it stands for its element `i`. A lambda's variables may have the names of the coordinates.
        const bool is_own =
            indexed ? is_own_element(buffer, enclosed_by(next)) : elements_in(buffer.shape) >= elements_in(shape_);
        if (!indexed || is_own) note_position("i");
        std::string element;
        if (is_own && !here.in_lambda) {
            element =
                fmt::format("runner::{}({}, i)", has_bounds ? "bounded_element" : "unchecked_element_of", identifier);
        } else {
            const std::string index = indexed ? list(next, here.plain()) : identifier + ".size == 1 ? 0 : i";
            element = has_bounds ? fmt::format("runner::bounded_at({}, {})", identifier, index)
                                 : fmt::format("{}({})", identifier, index);
        }
        CodePiece read = with_members({element, end}, here);
        const bool is_narrow =
            has_type([](Scalar type) { return facts_of(type).is_float() && facts_of(type).bytes < 4; });
        if (is_narrow && buffer.holds_structs()) read.code = fmt::format("runner::member_value({})", read.code);
        if (has_type([](Scalar type) { return type == Scalar::i32; })) read.code = widened(read.code, here);
        out_.may_wrap |= has_type(wraps);
        if (!here.is_bounded) return read;
        ++bounded_values_;
        return {fmt::format("runner::bounded_data({}, {})", read.code, is_narrow), read.end};
    }

    /// Whether the arguments that open at this token are whole buffers and constants: the same for every element.
    bool are_fixed_arguments(std::size_t open, Surroundings here) const {
        const std::size_t close = closing(tokens_, open);
        for (std::size_t k = open + 1; k < close; ++k) {
            const bool starts_argument = k == open + 1 || word(k - 1) == ",";
            const auto buffer = buffer_or_expected_at(k);
            if (buffer && starts_argument) {
                k = buffer->end;
                if (k != close && word(k) != ",") return false;
            } else if (const auto constant = constant_at(k)) {
                if (here.in_lambda) return false;  // One of its variables may hide the constant.
                k = constant->end - 1;
            } else {
                if (tokens_[k].is_identifier() && !is_one_of(word(k), {"true", "false"})) return false;
                if (word(k) == "(" && mentions(enclosed_by(k), ",")) return false;
            }
        }
        return true;
    }

    CodePiece call(std::size_t k, const Plugin& plugin, Surroundings here) {
        if (std::ranges::count(out_.plugins, plugin.name, &Plugin::name) == 0) out_.plugins.push_back(plugin);
        const std::size_t open = arguments_of(k);
        const std::string function = "::" + spell(tokens_in({k, open}));
        const bool is_all = k == 0 && after(open) == tokens_.size();
        const PluginTraits& traits = plugin.traits;
        out_.is_call |= is_all;
        out_.may_wrap |= !plugin.built_in;
        out_.has_sums |= traits.bounds_sums && !plugin.is_exact;
        out_.normalises |= plugin.built_in && traits.reduces_lines;
        if (plugin.built_in && is_one_of(plugin.name, {"softmax", "attention"}))
            if (const auto exponent = buffer_or_expected_at(open + 1))
                out_.exponents.insert({exponent->position, exponent->is_expected});
        const auto arguments = [&] {
            const std::string code = list(open, {false, here.in_lambda, true, true, true});
            return code.empty() ? code : ", " + code;
        };
        if (plugin.kind == PluginKind::element)
            return hoisted(k, after(open), here, [&] { return element_call(function, open, plugin, arguments, here); });
        if (plugin.kind == PluginKind::host || !traits.sets_bounds) drop_bounds();
        return {fmt::format("{}(runner_result{})", function, arguments()), after(open)};
    }

    std::string element_call(const std::string& function, std::size_t open, const Plugin& plugin,
                             const std::function<std::string()>& arguments, Surroundings here) {
        const int number = calls_++;
        const PluginTraits& traits = plugin.traits;
        const bool is_fixed = are_fixed_arguments(open, here);
        const bool takes_buffer = std::ranges::any_of(scope_.buffers, [&](const ScopeBuffer& buffer) {
            return mentions(enclosed_by(open), std::string_view(buffer.name).substr(0, buffer.name.find('.')));
        });
        const bool sees_only_lines = is_fixed && takes_buffer && !traits.reads_position;
        out_.shares_lines |= sees_only_lines || traits.reduces_lines;
        note_position("i");
        std::string code = fmt::format("{}(runner_at.for_call({}, {}, {}){})", function, number,
                                       is_fixed && !here.in_arguments, sees_only_lines, arguments());
        if (sees_only_lines && !traits.uses_reductions && !here.in_arguments)
            code = fmt::format("runner::call_once(runner_at, {}, [&] {{ return {}; }})", number, code);
        const bool is_known = plugin.built_in || plugin.is_exact;
        // In a term or an argument, nobody asks what a plugin has said of its result.
        if (!is_known && (!reductions_.empty() || !here.is_bounded)) out_.is_partial = true;
        if (!here.is_bounded) return code;
        ++bounded_values_;
        return fmt::format("runner::plugin_result(runner_at, runner::Source::{}, {})", is_known ? "built_in" : "user",
                           code);
    }

    /// `position` is `i` or a coordinate, which the outermost open reduction then depends on.
    void note_position(const std::string& position) {
        if (reductions_.empty()) return;
        OpenReduction& outermost = reductions_.front();
        outermost.sees_element |= position == "i";
        if (outermost.keys.insert(position).second) ++outermost.axes_used;
    }

    /// A call that does not depend on the index of the reduction around it is computed once, before that.
    CodePiece hoisted(std::size_t begin, std::size_t end, Surroundings here,
                      const std::function<std::string()>& translate_call) {
        std::size_t depth = reductions_.size();
        while (!here.in_lambda && depth > 0 && !mentions(tokens_in({begin, end}), indices_[depth - 1])) --depth;
        if (depth == reductions_.size()) return {translate_call(), end};

        std::vector<OpenReduction> all_reductions = reductions_;
        const std::vector<std::string_view> all_indices = indices_;
        reductions_.resize(depth);
        indices_.resize(depth);
        const std::string code = translate_call(), variable = fmt::format("runner_hoisted{}", hoisted_++);
        std::ranges::move(reductions_, all_reductions.begin());
        reductions_ = std::move(all_reductions);
        indices_ = all_indices;
        reductions_[depth].prelude += fmt::format("const auto {} = {}; ", variable, code);
        reductions_[depth].keys.insert(variable);
        return {variable, end};
    }

    std::string reduction(std::size_t k, Surroundings here) {
        const std::string_view kind = word(k), index = word(k + 2);
        const std::vector<TokenRange> items = items_in(k + 1);
        if (manifest::is_index_name(index) || items.size() != 3)
            fail(fmt::format("`{0}` over an index is written {0}(k, count, term), with a new name for the index", kind),
                 kind == "sum" ? "" : fmt::format("of three values, write {0}({0}(x, y), z)", kind));
        // max(a, b, c) must not pass for a maximum over the index `a`.
        const bool hides_name = buffer_at(k + 2) || constant_at(k + 2);
        if (kind != "sum" && hides_name && !mentions(tokens_in(items[2]), index))
            fail(fmt::format("the term of `{}` does not use its index `{}`", kind, index),
                 fmt::format("of three values, write {0}({0}(x, y), z)", kind));

        const int number = calls_++;
        const std::string count = value(items[1].begin, items[1].end, here.plain());
        here.takes_buffers = false;
        reductions_.emplace_back();
        indices_.push_back(index);
        const std::string term = value(items[2].begin, items[2].end, here);
        const OpenReduction own = std::move(reductions_.back());
        reductions_.pop_back();
        indices_.pop_back();

        const bool ignores_an_axis = !own.sees_element && own.axes_used < shape_.size();
        const bool is_common = reductions_.empty() && !here.in_lambda && (ignores_an_axis || elements_in(shape_) == 1);
        std::string keys = ", runner_count";
        if (is_common)
            for (const std::string& key : own.keys) keys += ", " + key;
        out_.has_reductions = true;
        out_.has_sums |= kind == "sum";
        out_.is_reduction |= k == 0 && after(k + 1) == tokens_.size();
        out_.shares_lines |= is_common;
        std::string code = fmt::format(
            "runner::{}_over(runner::for_reduction(runner_at, {}, {}{}), runner_count, [&](runner::Index {}) {{ return "
            "{}; }})",
            kind, number, is_common, keys, index, term);
        if (here.is_bounded) {
            ++bounded_values_;
            code = fmt::format("runner::plugin_result(runner_at, runner::Source::built_in, {})", code);
        }
        return fmt::format("[&](const runner::Index runner_count) {{ {}return {}; }}({})", own.prelude, code, count);
    }

    const std::vector<std::int64_t>& shape_;
    Translation out_;
    std::vector<OpenReduction> reductions_;  ///< One for each of `indices_`.
    int calls_ = 0, hoisted_ = 0, bounded_values_ = 0;
    bool widens_ = false;
    /// An integer that is cut from a float keeps an error, as device/whole.cuh describes.
    bool follows_casts_ = false;
};

}  // namespace

Translation translate(const std::string& text, const std::vector<std::int64_t>& shape, const ExpressionScope& scope,
                      PluginSearch& search, const Location& location, std::optional<Scalar> output) {
    const auto translated = [&](std::optional<Scalar> bounded_output) {
        const auto run = [&](bool widens) {
            return Translator(text, shape, scope, search, location).run(bounded_output, widens);
        };
        Translation translation = run(true);
        return translation.may_wrap ? run(false) : translation;
    };
    if (output) {
        Translation translation = translated(output);
        // Where a formula rounds to float on its way to a double, the kernel is meant to do just the same.
        const bool rounds_on_purpose = output == Scalar::f64 && translation.has_floats && !translation.uses_element();
        if (translation.is_bounded && !rounds_on_purpose) return translation;
    }
    return translated(std::nullopt);
}

bool may_have_bounds(const ExpressionScope& scope, BufferRead use) {
    const ScopeBuffer& buffer = scope.buffers[use.buffer];
    const Type type = buffer.members[0].type;
    return (use.expected || buffer.is_part) && !buffer.holds_structs() && type.lanes == 1 &&
           facts_of(type.scalar).is_float();
}

std::optional<manifest::Value> literal_value(std::string_view text) {
    try {
        return manifest::parse_literal(text);
    } catch (const manifest::ArithmeticError&) {
        return std::nullopt;
    }
}

std::string identifier_for(const std::string& name, bool expected) {
    std::string identifier = expected ? "runner_expected_" : "";
    for (const char c : name) {
        if (c == '.')
            identifier += "_dot_";
        else
            identifier += c == '[' || c == ']' || c == ':' ? '_' : c;
    }
    return identifier;
}

}  // namespace runner
