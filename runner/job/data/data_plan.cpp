#include "job/data/data_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <future>
#include <utility>

#include "base/hash.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "job/data/data_file.hpp"
#include "job/data/run_precision.hpp"
#include "plugin/misreadings.hpp"

namespace runner {
namespace {

ExpressionScope scope_of(const Plan& plan) {
    ExpressionScope scope{.macros = plan.macros};
    for (const Buffer& buffer : plan.buffers) {
        scope.buffers.push_back({buffer.name, buffer.shape, buffer.element_bytes});
        for (const Field& field : buffer.fields)
            scope.buffers.back().members.push_back({field.name, field.offset, field.type});
    }
    for (const Constant& constant : plan.constants) {
        scope.constants.push_back({constant.name, constant.type});
        const Number value = decode(constant.type.scalar, constant.bytes.data());
        if (const auto* whole = std::get_if<Integer>(&value))
            scope.constants.back().whole_value = static_cast<std::int64_t>(*whole);
    }
    return scope;
}

std::optional<Number> literal_in(std::string_view text) {
    const bool negative = text.starts_with('-');
    const auto value = literal_value(text.substr(negative ? 1 : 0));
    if (!value || (negative && value->unsigned_bits != 0)) return std::nullopt;
    return std::visit([&](auto number) { return Number(negative ? -number : number); }, value->number);
}

/// The four bytes that repeat through a buffer full of this number, if there are such. It then needs no compile.
std::optional<std::uint32_t> pattern_of(const Number& number, Type type) {
    std::byte bytes[8];
    const int width = facts_of(type.scalar).bytes;
    for (int offset = 0; offset < 8; offset += width)
        if (!encode(number, type.scalar, bytes + offset)) return std::nullopt;
    const auto halves = std::bit_cast<std::array<std::uint32_t, 2>>(bytes);
    return halves[0] == halves[1] ? std::optional(halves[0]) : std::nullopt;
}

/// The call as an expression. Its arguments are checked one by one, while a comma in one still shows.
std::string call_text(const Recipe::PluginCall& plugin, const ExpressionScope& scope, const Location& location) {
    for (const std::string& argument : plugin.arguments) refuse_misreadings(argument, scope, location);
    return fmt::format("{}({})", plugin.name, join(plugin.arguments, ", "));
}

void require_plugin(PluginSearch& search, const std::string& name, const Location& location) {
    if (search.find(name)) return;
    std::vector<std::string> names;
    for (const Plugin& plugin : search.all()) names.push_back(plugin.name);
    const std::string suggestion = suggest_spelling(name, names);
    throw Error(Code::manifest, fmt::format("there is no plugin `{}`", name), location,
                suggestion.empty()
                    ? fmt::format("write it as {0}.cu, {0}.cpp or {0}.py in {1}", name, search.folders()[0].string())
                    : suggestion);
}

/// Whether an integer comes from floating-point arithmetic, as in a quantisation. A count stays exact, since
/// the terms that could tip would hide one that is lost.
bool rounding_may_tip(const Translation& translation, const Precision& precision) {
    const bool has_fractions =
        (translation.has_floats || translation.has_doubles) && precision.arithmetic.roundings > 0;
    return has_fractions && !translation.is_call && !translation.reduces_jumps && !translation.is_partial;
}

}  // namespace

DataPlan::DataPlan(const Plan& plan, const DataOptions& options, std::vector<std::string>& inputs)
    : plan_(plan), options_(options), scope_(scope_of(plan)), search_(plan.manifest.parent_path()) {
    const auto note_inputs = [&] {
        inputs.insert(inputs.end(), search_.consulted().begin(), search_.consulted().end());
        for (const ArraySpec& spec : specs_) {
            for (const Formula& formula : spec.formulas) {
                if (formula.kind == FormulaKind::file)
                    inputs.push_back(std::get<Recipe::File>(formula.recipe->form).path);
                if (formula.program)
                    inputs.insert(inputs.end(), formula.program->inputs.begin(), formula.program->inputs.end());
                if (formula.library)
                    inputs.insert(inputs.end(), formula.library->inputs.begin(), formula.library->inputs.end());
            }
        }
    };
    try {
        for (std::size_t index = 0; index < plan.buffers.size(); ++index) add_buffer(index);
        for (const Loop& loop : plan.loops) untils_.push_back(loop.until ? add_until(*loop.until) : nullptr);
        compile_all();
        std::set<const ArraySpec*> in_progress;
        for (ArraySpec& spec : specs_) assign_key(spec, in_progress);
    } catch (const Error&) {
        note_inputs();
        throw;
    }
    note_inputs();
}

ArraySpec& DataPlan::add_spec(std::size_t buffer, std::string_view key_name, std::int64_t stride) {
    const Buffer& owner = plan_.buffers[buffer];
    return specs_.emplace_back(ArraySpec{.name = fmt::format("the `{}` of `{}`", key_name, owner.name),
                                         .buffer = buffer,
                                         .shape = owner.shape,
                                         .elements = owner.elements(),
                                         .stride = stride});
}

const ArraySpec* DataPlan::add_condition(std::size_t buffer, std::string_view key_name, const Expression& condition) {
    ArraySpec& spec = add_spec(buffer, key_name, 1);
    spec.after_launch = key_name == "check";
    if (spec.after_launch) spec.where = buffers_[buffer].where;
    spec.formulas.push_back(expression_formula(spec, condition.text, {{Scalar::boolean}, condition.location}));
    return &spec;
}

const ArraySpec* DataPlan::add_until(const Expression& condition) {
    ArraySpec& spec = specs_.emplace_back(
        ArraySpec{.name = "`until`", .shape = {1}, .elements = 1, .stride = 1, .after_launch = true});
    const Formula& formula =
        spec.formulas.emplace_back(expression_formula(spec, condition.text, {{Scalar::boolean}, condition.location}));
    const std::set<BufferRead> reads = reads_of(formula);
    if (reads.empty())
        throw Error(Code::manifest, "`until` reads no buffer, so no round can change it", condition.location,
                    "test what the kernels write, as in `until: done[0] == 1`");
    for (const BufferRead& use : reads) {
        const Buffer& buffer = plan_.buffers[use.buffer];
        if (buffer.access == Access::in && reads.size() == 1)
            throw Error(Code::manifest,
                        fmt::format("`until` waits for `{}` to change, but that is an input", buffer.name),
                        condition.location, "give it `access: scratch`, or an `expect`");
    }
    return &spec;
}

void DataPlan::add_buffer(std::size_t index) {
    const Buffer& buffer = plan_.buffers[index];
    BufferSpecs& specs = buffers_.emplace_back();
    if (buffer.where) specs.where = add_condition(index, "where", *buffer.where);
    ArraySpec *initial = nullptr, *expected = nullptr;
    for (const Field& field : buffer.fields) {
        BufferSpecs::OfField& own = specs.fields.emplace_back();
        if (field.init) {
            if (!initial) specs.initial = initial = &add_spec(index, "init", buffer.element_bytes);
            add_formula(*initial, *field.init, field.offset, {field.type});
        }
        if (field.expect && std::holds_alternative<Recipe::Total>(field.expect->form)) {
            ArraySpec& total = add_spec(index, "expect", 8);
            total.shape = {total.elements = 1};
            add_expect(total, field, {facts_of(field.type.scalar).is_float() ? Scalar::f64 : Scalar::i64}, 0);
            own.total = &total;
        } else if (field.expect) {
            if (!expected) specs.expected = expected = &add_spec(index, "expect", buffer.element_bytes);
            expected->where = specs.where;
            add_expect(*expected, field, field.type, field.offset);
            if (buffer.fields.size() == 1) defer_bounds(*expected, field);
        }
        if (field.check) own.check = add_condition(index, "check", *field.check);
    }
    if (expected) expected->base = initial;
}

void DataPlan::add_expect(ArraySpec& spec, const Field& field, Type type, std::int64_t offset) {
    const Precision precision = precision_for(plan_, field);
    const bool wants_bounds = type.lanes == 1 && !(field.tolerance.rtol && field.tolerance.atol);
    add_formula(spec, *field.expect, offset, {type, {}, wants_bounds ? std::optional(precision) : std::nullopt});
    Formula& formula = spec.formulas.back();
    formula.shape.is_expected = true;
    formula.shape.precision = facts_of(type.scalar).is_float() || formula.has_bounds() ? precision : Precision();
}

void DataPlan::defer_bounds(ArraySpec& spec, const Field& field) {
    constexpr std::int64_t most_elements = 1 << 22;  // Beyond that, computing it twice could cost more.
    Formula& formula = spec.formulas[0];
    const Translation& translation = formula.translation;
    const bool is_short = translation.is_bounded && !translation.uses_element() && parts_of(formula).empty() &&
                          translation.operations + translation.functions > 0;
    const bool is_as_in_kernel = (field.type.scalar == Scalar::f64 || !translation.has_doubles) &&
                                 allowances_of(formula.shape.precision).empty();
    // Another `expect` may read this one, and then needs its bounds.
    const auto has_expect = [](const Buffer& buffer) {
        return std::ranges::any_of(buffer.fields, [](const Field& each) { return each.expect.has_value(); });
    };
    if (!is_short || !is_as_in_kernel || spec.elements > most_elements || field.tolerance.rtol ||
        field.tolerance.atol || std::ranges::count_if(plan_.buffers, has_expect) > 1)
        return;
    formula.deferred =
        std::exchange(formula.translation, translate(formula.text, spec.shape, scope_, search_, formula.location));
}

const ArraySpec& DataPlan::with_bounds(const ArraySpec& spec) const {
    if (const auto known = with_bounds_.find(&spec); known != with_bounds_.end()) return known->second;
    ArraySpec bounded = spec;
    Formula& formula = bounded.formulas[0];
    formula.translation = std::exchange(formula.deferred, {}).value();
    compile(bounded, formula);
    bounded.key = digest_of_parts({spec.key, formula.program->key});
    return with_bounds_[&spec] = std::move(bounded);
}

void DataPlan::add_formula(ArraySpec& spec, const Recipe& recipe, std::int64_t offset, Purpose purpose) {
    const Type type = purpose.type;
    Formula formula{.location = purpose.location = recipe.location, .shape = {type}};
    if (const auto* expression = std::get_if<Expression>(&recipe.form)) {
        purpose.location = expression->location;
        formula = expression_formula(spec, expression->text, purpose);
    } else if (const auto* total = std::get_if<Recipe::Total>(&recipe.form)) {
        formula = expression_formula(spec, total->expression, purpose);
    } else if (const auto* plugin = std::get_if<Recipe::PluginCall>(&recipe.form)) {
        require_plugin(search_, plugin->name, recipe.location);
        formula = expression_formula(spec, call_text(*plugin, scope_, recipe.location), purpose);
    } else if (std::holds_alternative<Recipe::List>(recipe.form)) {
        formula.kind = FormulaKind::list;
    } else if (std::holds_alternative<Recipe::File>(recipe.form)) {
        formula.kind = FormulaKind::file;
    } else {
        formula.kind = FormulaKind::reference;
        for (const Step::Pointer& pointer : std::get<Recipe::Reference>(recipe.form).step->pointers)
            if (has_init(plan_.buffers[pointer.buffer]) && pointer.buffer != spec.buffer)
                formula.translation.buffers.insert({pointer.buffer});
    }
    formula.offset = offset;
    formula.recipe = &recipe;
    spec.formulas.push_back(std::move(formula));
    // A file of the wrong shape or type is refused before anything runs, under `check` too.
    if (const auto* file = std::get_if<Recipe::File>(&recipe.form)) [[maybe_unused]]
        const DataFile checked(*file, type, spec.shape, recipe.location);
}

std::string DataPlan::add_part(const ArraySpec& user, const ExpressionPart& part, Purpose purpose) {
    ArraySpec& spec = specs_.emplace_back(ArraySpec{.name = fmt::format("`{}` in {}", part.text, user.name),
                                                    .buffer = user.buffer,
                                                    .shape = part.shape,
                                                    .elements = elements_in(part.shape),
                                                    .stride = part.type.bytes(),
                                                    .after_launch = user.after_launch});
    purpose.type = part.type;
    purpose.is_part = true;
    if (!facts_of(part.type.scalar).is_float() || part.type.lanes > 1) purpose.precision.reset();
    Formula formula = expression_formula(spec, part.text, purpose);
    formula.stream += parts_.size();  // Two parts with the same text get different random numbers.
    spec.formulas.push_back(std::move(formula));
    std::string name = fmt::format("runner_part{}", parts_.size());
    parts_.push_back(&spec);
    scope_.buffers.push_back({name, part.shape, spec.stride, {{.type = part.type}}, true});
    return name;
}

Formula DataPlan::expression_formula(const ArraySpec& spec, const std::string& text, const Purpose& purpose) {
    Formula formula{.location = purpose.location,
                    .shape = {.type = purpose.type,
                              .rank = static_cast<int>(spec.shape.size()),
                              .masked = spec.where != nullptr,
                              .precision = purpose.precision.value_or(Precision()),
                              .is_part = purpose.is_part,
                              .is_exact_run = options_.is_exact_run},
                    .stream = hash64(fmt::format("{} {}", spec.name, spec.formulas.size()), options_.seed)};
    if (const auto number = literal_in(text)) {
        const auto pattern = pattern_of(*number, purpose.type);
        if (pattern && purpose.type.bytes() == spec.stride && !spec.where) {
            formula.kind = FormulaKind::pattern;
            formula.pattern = *pattern;
            return formula;
        }
    }
    formula.text = replace_parts(text, spec.shape, scope_, search_, purpose.location,
                                 [&](const ExpressionPart& part) { return add_part(spec, part, purpose); });
    refuse_misreadings(formula.text, scope_, purpose.location);
    if (auto call = python_call_in(formula.text, scope_, search_, purpose.location)) {
        formula.kind = FormulaKind::python;
        formula.translation = std::move(call->translation);
        formula.python_arguments = std::move(call->arguments);
        return formula;
    }
    const bool is_whole = !facts_of(purpose.type.scalar).is_float();
    std::optional<Scalar> output;
    if (purpose.precision) output = is_whole ? purpose.type.scalar : purpose.precision->output;
    Translation& translation = formula.translation =
        translate(formula.text, spec.shape, scope_, search_, purpose.location, output);
    if (translation.is_bounded && is_whole && !rounding_may_tip(translation, formula.shape.precision))
        translation = translate(formula.text, spec.shape, scope_, search_, purpose.location);
    if (translation.is_call && translation.plugins[0].kind != PluginKind::element)
        formula.kind = translation.plugins[0].kind == PluginKind::host ? FormulaKind::host : FormulaKind::whole_buffer;
    else if (translation.uses_element() && (translation.has_reductions || !translation.buffers.empty()))
        choose_threads(spec, formula);
    return formula;
}

void DataPlan::choose_threads(const ArraySpec& spec, Formula& formula) const {
    const Translation& translation = formula.translation;
    // Few results from much data: one thread for each would leave the device idle.
    std::int64_t largest = 0;
    for (const BufferRead& use : translation.buffers)
        largest = std::max(largest, elements_in(scope_.buffers[use.buffer].shape));
    const std::int64_t share = largest / std::max<std::int64_t>(spec.elements, 1);
    // One block is enough for a built-in's lone result, unless the line is long, and that is quicker to compile.
    const bool is_lone = spec.elements == 1 && !translation.buffers.empty() &&
                         std::ranges::all_of(translation.plugins, &Plugin::built_in);
    formula.shape.shares_lines = translation.shares_lines && (!is_lone || largest > 1 << 20);
    formula.shape.teams = share >= 512 && spec.elements <= 16384;
    formula.team = static_cast<int>(std::bit_floor(std::clamp<std::uint64_t>(share / 64, warp_size, 1024)));
}

void DataPlan::compile(const ArraySpec& spec, Formula& formula) const {
    GeneratedRequest request = generate_formula(formula.translation, scope_, formula.shape, search_);
    const bool has_own_plugins = !request.include_folders.empty();
    if (has_own_plugins) append(request.include_folders, plan_.include_folders);
    request.architecture = plan_.steps[0].program->architecture;
    request.wants_cubin = options_.wants_cubin && formula.kind != FormulaKind::host;
    try {
        if (formula.kind == FormulaKind::host)
            formula.library = compile_host(request);
        else
            formula.program = compile_generated(request);
    } catch (const CompileError& error) {
        PluginSearch search = search_;  // Other threads are compiling.
        if (!formula.has_bounds()) throw blame_formula(error, formula.translation, scope_, search, formula.location);
        // An expression is C++, and only the compiler can tell that it does with a number what no Bounded can do.
        formula.translation = translate(formula.text, spec.shape, scope_, search, formula.location);
        compile(spec, formula);
    }
}

void DataPlan::compile_all() {
    std::deque<std::future<void>> running;
    const auto finish_oldest = [&] {
        running.front().get();
        running.pop_front();
    };
    for (ArraySpec& spec : specs_) {
        for (Formula& formula : spec.formulas) {
            if (formula.translation.code.empty()) continue;
            if (std::ssize(running) >= options_.threads) finish_oldest();
            running.push_back(std::async(options_.threads > 1 ? std::launch::async : std::launch::deferred,
                                         [this, &spec, &formula] { compile(spec, formula); }));
        }
    }
    while (!running.empty()) finish_oldest();
}

const ArraySpec* DataPlan::resolve(const ArraySpec& user, BufferRead use) const {
    if (use.buffer >= plan_.buffers.size()) return parts_[use.buffer - plan_.buffers.size()];
    const BufferSpecs& specs = buffers_[use.buffer];
    if (!use.expected) return user.after_launch ? nullptr : specs.initial;
    if (specs.expected) return specs.expected;
    return plan_.buffers[use.buffer].access == Access::in ? specs.initial : nullptr;
}

std::vector<const ArraySpec*> DataPlan::parts_of(const Formula& formula) const {
    std::vector<const ArraySpec*> parts;
    for (const BufferRead& use : formula.translation.buffers) {
        if (use.buffer < plan_.buffers.size()) continue;
        parts.push_back(parts_[use.buffer - plan_.buffers.size()]);
        append(parts, parts_of(parts.back()->formulas[0]));
    }
    return parts;
}

std::set<BufferRead> DataPlan::reads_of(const Formula& formula) const {
    std::set<BufferRead> reads = formula.translation.buffers;
    for (const ArraySpec* part : parts_of(formula))
        reads.insert(part->formulas[0].translation.buffers.begin(), part->formulas[0].translation.buffers.end());
    reads.erase(reads.lower_bound({plan_.buffers.size()}), reads.end());
    return reads;
}

ArraySpec DataPlan::baseline() {
    const auto output =
        std::ranges::find_if(buffers_, [](const BufferSpecs& specs) { return specs.expected != nullptr; });
    const std::string help = "name a host plugin that does the same work: baseline: {plugin: NAME}";
    if (output == buffers_.end() || !output->expected->is_plain())
        throw Error(Code::manifest, "a CPU baseline needs a buffer of numbers with an `expect` for every element",
                    {plan_.manifest});
    ArraySpec spec = *output->expected;
    Formula& formula = spec.formulas[0];
    if (plan_.baseline) {
        Recipe::PluginCall plugin = std::get<Recipe::PluginCall>(plan_.baseline->form);
        require_plugin(search_, plugin.name, plan_.baseline->location);
        const bool takes_inputs = plugin.arguments.empty();
        for (std::size_t index = 0; takes_inputs && index < buffers_.size(); ++index)
            if (buffers_[index].initial) plugin.arguments.push_back(plan_.buffers[index].name);
        formula = expression_formula(spec, call_text(plugin, scope_, plan_.baseline->location),
                                     {formula.shape.type, plan_.baseline->location});
        for (const BufferRead& use : formula.translation.buffers)
            if (!resolve(spec, use))
                throw Error(Code::manifest, "a baseline takes only buffers that have an `init`", formula.location);
    }
    // Parts would be computed on the device, and not be timed.
    if ((formula.kind != FormulaKind::element && !formula.runs_on_host()) || !parts_of(formula).empty())
        throw Error(Code::manifest, fmt::format("{} cannot run on the host as a baseline", spec.name), formula.location,
                    help);
    if (formula.kind == FormulaKind::python) return spec;
    formula.kind = FormulaKind::host;
    formula.translation = translate(formula.text, spec.shape, scope_, search_, formula.location);
    formula.shape = {.type = formula.shape.type,
                     .rank = formula.shape.rank,
                     .baseline = true,
                     .shares_lines = formula.shape.shares_lines};
    compile(spec, formula);
    return spec;
}

}  // namespace runner
