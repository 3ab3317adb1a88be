#include "plugin/generate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/resources.hpp"
#include "base/text.hpp"
#include "compile/tokens.hpp"
#include "plugin/device/frame.hpp"

namespace runner {
namespace {

constexpr std::string_view expression_file = "runner/expression";

std::pair<std::string, std::string> header(std::string_view name) {
    // The runner includes these too, so they name each other by the runner's own paths.
    const bool is_shared = is_one_of(name, {"frame.hpp", "line_table.hpp"});
    return {fmt::format("{}/{}", is_shared ? "plugin/device" : "runner", name),
            std::string(resource(fmt::format("runner/plugin/device/{}", name)))};
}

/// Declares members in order of their offsets, with the padding spelled out. "pos.x" nests.
std::string struct_members(std::vector<ScopeMember> members, std::int64_t& position) {
    std::ranges::sort(members, {}, &ScopeMember::offset);
    std::string text;
    for (auto member = members.begin(); member != members.end();) {
        if (member->offset < position) {  // A union's later members.
            ++member;
            continue;
        }
        if (member->offset > position)
            text += fmt::format("char runner_pad{}[{}]; ", position, member->offset - position);
        position = member->offset;
        const std::size_t dot = member->name.find('.');
        if (dot == std::string::npos) {
            const std::string_view scalar = facts_of(member->type.scalar).cuda;
            const int lanes = member->type.lanes;
            text += fmt::format(
                "{} {}; ", lanes == 1 ? std::string(scalar) : fmt::format("runner::ShortArray<{}, {}>", scalar, lanes),
                identifier_for(member->name));
            position += (member++)->type.bytes();
            continue;
        }
        const std::string prefix = member->name.substr(0, dot + 1);
        std::vector<ScopeMember> inner;
        // In a union, other members may lie between those of a struct.
        for (auto each = member; each != members.end(); ++each)
            if (each->name.starts_with(prefix)) inner.push_back({each->name.substr(dot + 1), each->offset, each->type});
        text +=
            fmt::format("struct {{ {}}} {}; ", struct_members(inner, position), identifier_for(prefix.substr(0, dot)));
    }
    return text;
}

std::string element_type(const ScopeBuffer& buffer) {
    if (!buffer.holds_structs()) return cuda_name_of(buffer.members[0].type);
    std::int64_t position = 0;
    const std::string members = struct_members(buffer.members, position);
    const std::int64_t tail = buffer.element_bytes - position;
    return fmt::format("struct {{ {}{}}}", members, tail > 0 ? fmt::format("char runner_tail[{}]; ", tail) : "");
}

/// CUDA's headers for narrow floats take longer to compile than all else, so only code that names one gets them.
std::string narrow_float_support(const std::string& code) {
    const auto widen = [](std::string_view type) {
        return fmt::format("template <> struct runner::Traits<{}> {{ using Value = float; }};\n", type);
    };
    const auto widen_pair = [](std::string_view type) {
        return fmt::format("template <> struct runner::Traits<{0}> {{ using Value = runner::FloatPair<{0}>; }};\n",
                           type);
    };
    const auto names = [&](std::string_view word) { return code.find(word) != std::string::npos; };
    std::string text;
    if (names("half")) text += "#include <cuda_fp16.h>\n" + widen("__half") + widen_pair("__half2");
    if (names("bfloat16")) text += "#include <cuda_bf16.h>\n" + widen("__nv_bfloat16") + widen_pair("__nv_bfloat162");
    if (names("__nv_fp8")) text += "#include <cuda_fp8.h>\n" + widen("__nv_fp8_e4m3") + widen("__nv_fp8_e5m2");
    return text;
}

/// The variables that an expression's names stand for, and the length of the frame that they come from.
struct FrameVariables {
    std::string declarations;
    int words = 0;
};

FrameVariables bind(const Translation& translation, const ExpressionScope& scope, int rank) {
    FrameVariables variables{"", frame::shape + rank};
    for (const BufferRead& use : translation.buffers) {
        const ScopeBuffer& buffer = scope.buffers[use.buffer];
        const int bounds_word = variables.words + 1 + static_cast<int>(buffer.shape.size());
        const bool has_bounds = translation.is_bounded && may_have_bounds(scope, use);
        variables.declarations += fmt::format(
            "typedef {0} runner_type{1};\nconst auto {2} = runner::tensor_from<runner_type{1}, {3}>(\"{4}\", "
            "runner_words.at + {1}, runner_pad, {5});\n",
            element_type(buffer), variables.words, identifier_for(buffer.name, use.expected), buffer.shape.size(),
            buffer.name, has_bounds ? fmt::format("runner_words.at[{}]", bounds_word) : "0");
        variables.words = bounds_word + 1;
    }
    for (const std::size_t index : translation.constants) {
        const ScopeConstant& constant = scope.constants[index];
        const std::string type = cuda_name_of(constant.type);
        variables.declarations += fmt::format(
            "const auto {} = runner::constant_from<{}>(runner_words.at + {});\n", identifier_for(constant.name),
            type.ends_with(']') || (constant.type.lanes > 1 && constant.name.find('.') != std::string::npos)
                ? fmt::format("runner::ShortArray<{}, {}>", facts_of(constant.type.scalar).cuda, constant.type.lanes)
                : type,
            variables.words);
        variables.words += static_cast<int>(ceil_div(constant.type.bytes(), 8));
    }
    for (std::size_t index = 0; index < translation.literals.size(); ++index)
        variables.declarations +=
            fmt::format("const auto runner_literal{} = runner::constant_from<{}>(runner_words.at + {});\n", index,
                        facts_of(translation.literals[index].type).cuda, variables.words++);
    return variables;
}

std::string body_for(const Translation& translation, const FormulaShape& shape, bool whole_buffer) {
    const std::string expression = fmt::format("\n#line 1 \"{}\"\n{}", expression_file, translation.code);
    if (whole_buffer)
        return fmt::format("const auto runner_result = runner::output_from<{}, {}>(runner_words.at);{};",
                           cuda_name_of(shape.type), shape.rank, expression);
    std::string coordinates;
    for (int axis = 0; axis < shape.rank; ++axis) coordinates += fmt::format(", i{0} = runner_at.coord[{0}]", axis);
    const ScalarFacts& facts = facts_of(shape.type.scalar);
    return fmt::format(
        "runner::evaluate<{}, {}, {}, {}>(runner_words.at, runner_pad, [&](const runner::{}& runner_at) {{\n"
        "[[maybe_unused]] const long long i = runner_at.index{};\nreturn ({}); }});",
        facts.cuda, shape.type.lanes, shape.rank, facts.is_float() ? facts.mantissa_bits : 52,
        translation.uses_element() ? "Element" : "BareElement", coordinates, expression);
}

/// Whether a value with several lanes could arise. If not, the templates for them need not be compiled.
bool may_use_vectors(const Translation& translation, const ExpressionScope& scope, const FormulaShape& shape) {
    const auto has_lanes = [](const auto& named) { return named.type.lanes > 1; };
    if (has_lanes(shape) || !translation.macros.empty()) return true;
    if (!std::ranges::all_of(translation.plugins, &Plugin::built_in)) return true;
    for (const BufferRead& use : translation.buffers)
        if (std::ranges::any_of(scope.buffers[use.buffer].members, has_lanes)) return true;
    for (const std::size_t constant : translation.constants)
        if (has_lanes(scope.constants[constant])) return true;
    // Such as float4 and make_int2.
    return std::ranges::any_of(tokenize(translation.code), [](const Token& token) {
        const bool is_ours = token.text.size() <= 2 || token.text.starts_with("runner_");
        return token.is_identifier() && !is_ours && token.text.back() >= '2' && token.text.back() <= '4';
    });
}

/// The constants of runner::precision. Without bounds nothing depends on them, so they stay the same.
std::string precision_namespace(const Translation& translation, const FormulaShape& shape, bool reads_bounds) {
    const bool is_bounded = translation.is_bounded;
    const Precision precision = is_bounded ? shape.precision : Precision();
    const bool is_sum = (translation.is_call && !translation.normalises) || translation.is_reduction;
    const bool is_bare_sum = is_bounded && !shape.is_part && is_sum;
    const bool is_narrow = precision.operation != precision.working || precision.cast;
    // A kernel may take a mean by dividing each partial sum. Whole numbers in a first run may be an accident.
    const bool keeps_sums_exact = (is_bare_sum && !reads_bounds) ||
                                  (is_bounded && shape.is_exact_run && !precision.arithmetic.sums_scaled_values);
    // What follows a sum has errors of its own, and a lost term must stand out from them.
    constexpr double headroom = 16;
    return fmt::format(
        "namespace runner::precision {{\n{}"
        "[[maybe_unused]] constexpr double exact_result = {} * (exact_sum > output ? exact_sum : output);\n"
        "[[maybe_unused]] constexpr bool keeps_sums_exact = {}, sums_integers_as_floats = {}, has_rounded_factors = "
        "{};\n}}\n",
        precision_constants(precision,
                            is_bounded && facts_of(shape.type.scalar).is_float() ? shape.type.scalar : Scalar::f32),
        is_bare_sum ? 1 : headroom, keeps_sums_exact,
        is_bounded && translation.is_call && translation.plugins[0].built_in, is_narrow || reads_bounds);
}

/// The macros and includes that come before the plugins. `code` is all that follows them.
std::string preamble_for(const Translation& translation, const ExpressionScope& scope, const FormulaShape& shape,
                         bool has_vectors, bool for_host, const std::string& code) {
    const auto reads = [&](std::string_view name) { return code.find(name) != std::string::npos; };
    const auto may_sum = [](const Plugin& plugin) { return !plugin.built_in || plugin.traits.bounds_sums; };
    const bool has_sums = translation.has_reductions || std::ranges::any_of(translation.plugins, may_sum);
    const bool reads_bounds = translation.is_bounded && std::ranges::any_of(translation.buffers, [&](BufferRead use) {
                                  return may_have_bounds(scope, use);
                              });
    const bool is_floating = facts_of(shape.type.scalar).is_float();
    const bool is_narrow_integer =
        !is_floating && facts_of(shape.type.scalar).bytes < 4 && shape.type.scalar != Scalar::boolean;
    const bool must_fit = shape.is_expected && !shape.baseline && is_narrow_integer;

    std::string text = "#line 1 \"runner/formula\"\n";
    for (const auto& [macro, is_defined] : {std::pair("PLUGINS", translation.uses_element()),
                                            {"VECTORS_USED", has_vectors},
                                            {"WHERE", shape.masked},
                                            {"SUMS", has_sums},
                                            {"BOUNDS", translation.is_bounded},
                                            {"READS_BOUNDS", reads_bounds},
                                            {"WHOLE_RESULT", translation.is_bounded && !is_floating},
                                            {"JUMPS", translation.has_jumps || !is_floating},
                                            {"HAS_FLOATS", translation.has_floats && !is_floating},
                                            {"MUST_FIT", must_fit},
                                            {"EXACT_RUN", translation.is_bounded && shape.is_exact_run},
                                            {"TEAMS", shape.teams},
                                            {"SHARES_LINES", shape.shares_lines},
                                            {"UNCHECKED", shape.baseline}})
        if (is_defined) text += fmt::format("#define RUNNER_{}\n", macro);
    text += "#include \"runner/tensor.cuh\"\n";
    if (has_sums || translation.is_bounded) text += precision_namespace(translation, shape, reads_bounds);
    if (!for_host) text += narrow_float_support(code);
    text += "#include \"runner/evaluate.cuh\"\n";
    if (reads("runner::maths")) text += "#include \"runner/maths.cuh\"\n";
    if (reads("runner::bounded_maths")) text += "#include \"runner/bounded_maths.cuh\"\n";
    if (translation.has_reductions) text += "#include \"runner/over_index.cuh\"\n";
    for (const std::string& name : translation.maths)
        text += fmt::format("namespace runner::maths {{ RUNNER_PROMOTE({}) }}\n", name);
    return text;
}

const Plugin* plugin_at(const Location& location, const Translation& translation) {
    for (const Plugin& plugin : translation.plugins)
        if (Path(location.file).filename() == plugin.file.filename()) return &plugin;
    return nullptr;
}

std::string spelling_help(const std::string& message, const ExpressionScope& scope, PluginSearch& search) {
    const std::string_view lead = "identifier \"";
    const std::size_t start = message.find(lead);
    if (start == std::string::npos) return {};
    const std::string name =
        message.substr(start + lead.size(), message.find('"', start + lead.size()) - start - lead.size());
    if (name.size() == 2 && name[0] == 'i' && name[1] >= '1' && name[1] <= '9')
        return "the buffer's shape has no such axis";
    if (search.find(name)) return fmt::format("it is a plugin; call it, as in {}(a)", name);
    std::vector<std::string> names;
    for (const auto& buffer : scope.buffers) names.push_back(buffer.name);
    for (const auto& constant : scope.constants) names.push_back(constant.name);
    for (const Plugin& plugin : search.all()) names.push_back(plugin.name);
    const std::string suggestion = suggest_spelling(name, names);
    return suggestion.empty() ? "it is no buffer, argument, setting or plugin; `runner plugins` lists the plugins"
                              : suggestion;
}

}  // namespace

GeneratedRequest generate_formula(const Translation& translation, const ExpressionScope& scope,
                                  const FormulaShape& shape, const PluginSearch& search) {
    const PluginKind kind = translation.is_call ? translation.plugins[0].kind : PluginKind::element;
    const bool for_host = shape.baseline || kind == PluginKind::host;
    const FrameVariables variables = bind(translation, scope, shape.rank);
    const bool has_vectors = may_use_vectors(translation, scope, shape);
    const bool has_pad = kind == PluginKind::element && translation.uses_element();
    std::string body = has_pad ? "runner::Scratchpad runner_scratchpad{}, *const runner_pad = &runner_scratchpad;\n"
                               : "constexpr runner::Scratchpad* runner_pad = nullptr;\n";
    if (has_vectors) body += "using namespace runner::vectors;\n";
    body += variables.declarations + body_for(translation, shape, kind != PluginKind::element);
    std::string macros;
    for (const std::size_t index : translation.macros)
        macros += fmt::format("#define {} {}\n", scope.macros[index].first, scope.macros[index].second);

    GeneratedRequest request{.text = preamble_for(translation, scope, shape, has_vectors, for_host, body + macros)};
    for (const char* name : {"frame.hpp", "line_table.hpp", "host.hpp", "tensor.cuh", "reduce.cuh", "plugin.cuh",
                             "vectors.cuh", "maths.cuh", "evaluate.cuh", "bounded.cuh", "bounded_maths.cuh",
                             "terms.cuh", "over_index.cuh", "patterns.hpp", "whole.cuh"})
        request.headers.push_back(header(name));
    std::string& text = request.text;

    // A plugin's kernel is called from ours, which lets C++ deduce its template arguments and convert its arguments.
    if (kind == PluginKind::whole_buffer)
        text +=
            "#undef __global__\n#define __global__ __device__\n#undef __launch_bounds__\n#define "
            "__launch_bounds__(...)\n";
    for (const Plugin& plugin : translation.plugins) {
        text += fmt::format("#include \"{}\"\n", (plugin.built_in ? plugin.file : plugin.file.filename()).string());
        if (!plugin.built_in) request.include_folders = search.folders();
    }
    if (!translation.plugins.empty())
        for (const Resource& each : resources())
            if (each.path.starts_with("plugins/"))
                request.headers.emplace_back(fmt::format("runner/{}", each.path), each.text);

    text += macros;
    text += for_host ? fmt::format(
                           "extern \"C\" RUNNER_EXPORT void {}(const void* runner_frame) try {{\n"
                           "const auto runner_words = *static_cast<const runner::Frame<{}>*>(runner_frame);\n",
                           formula_entry, variables.words)
                     : fmt::format(
                           "extern \"C\" __attribute__((global)) void {} {}(const runner::Frame<{}> runner_words) {{\n",
                           shape.teams ? "__launch_bounds__(1024)" : "", formula_entry, variables.words);
    text += body + "}\n";
    if (for_host) text += "catch (const std::exception& thrown) { runner::refuse(thrown.what()); }\n";
    return request;
}

CompileError blame_formula(const CompileError& error, const Translation& translation, const ExpressionScope& scope,
                           PluginSearch& search, const Location& location) {
    Finding finding = error.findings.front();  // Later errors in one expression follow from the first.
    const bool in_our_code = finding.location.file.empty() || finding.location.file.starts_with("runner/");
    const Plugin* plugin = plugin_at(finding.location, translation);
    for (const Note& note : finding.notes)
        if (!plugin) plugin = plugin_at(note.location, translation);
    if (!plugin && !in_our_code && !translation.plugins.empty())
        plugin = translation.plugins.data();  // One of its headers.
    std::erase_if(finding.notes, [](const Note& note) { return note.location.file.starts_with("runner/"); });
    if (plugin && !plugin->built_in) {
        finding.message = fmt::format("the plugin `{}` does not compile: {}", plugin->name, finding.message);
        if (in_our_code) finding.location = {plugin->file};
        finding.notes.push_back({"it is used here", location});
    } else {
        finding.help = spelling_help(finding.message, scope, search);
        finding.message = fmt::format("the expression does not compile: {}", finding.message);
        finding.location = location;
        if (mentions(tokenize(translation.code), "^") && finding.message.find("integral") != std::string::npos)
            finding.help = "`^` is exclusive or; for a power, write pow(x, y)";
        if (finding.message.find("__half") != std::string::npos || finding.message.find("__nv_") != std::string::npos)
            finding.help = "half, bfloat16 and fp8 are read as float in expressions; host plugins cannot take them";
        for (const Plugin& called : translation.plugins) {
            if (!called.built_in)
                finding.notes.push_back(
                    {fmt::format("this plugin must define a function `{}` whose first parameter is a runner::{}",
                                 called.name, called.kind == PluginKind::element ? "Element" : "Output"),
                     {called.file}});
            else if (finding.help.empty())
                finding.help = description_of(called);
        }
    }
    return CompileError({finding}, error.inputs);
}

}  // namespace runner
