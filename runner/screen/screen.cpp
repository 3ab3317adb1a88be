#include "screen/screen.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/once.hpp"
#include "base/resources.hpp"
#include "base/text.hpp"
#include "compile/own_ptx.hpp"
#include "ptx/print.hpp"
#include "screen/access_checks.hpp"
#include "screen/body.hpp"

namespace runner::screen {
namespace {

constexpr std::size_t most_table_bytes = 64 << 10;

/// The functions of device/runtime.cu that suit the launch. Parsing them is half the work of writing a screen.
const std::vector<ptx::Function>& runtime_functions(const ScreenRequest& request) {
    // Those for 90 differ only in knowing clusters, whose indices are slow to read.
    const int architecture = request.has_clusters ? 90 : std::clamp(request.program->architecture / 10 * 10, 60, 80);
    return once_for<std::vector<ptx::Function>>(architecture, [&] {
        return ptx::parse(resource(fmt::format("screen_runtime_{}.ptx", architecture))).functions;
    });
}

/// Blocks that wait for each other must be as many at a time as the kernel's are.
int most_registers(const ScreenRequest& request, const ScreenTraits& traits) {
    constexpr int for_a_full_sm = 32, for_few_spills = 40;
    // A GPU hands registers out in eights, so kernels that differ by a few can have one screen.
    constexpr int unit = 8, most_for_a_thread = 255;
    const int granted = std::min(static_cast<int>(round_up(request.registers, unit)), most_for_a_thread);
    return std::max(granted, traits.polls_other_blocks ? for_a_full_sm : for_few_spills);
}

/// The declarations of what the screen has for itself, by where they stand.
struct Declarations {
    std::string in_module, in_body;
    std::vector<std::string> parameters;
};

Declarations declarations_of(const TracedKernel& kernel) {
    Declarations declarations;
    for (std::size_t number = 0; number < kernel.flat.variables.size(); ++number) {
        const std::size_t index = kernel.first_variable + number;
        const KernelObject& object = kernel.objects[index];
        if (object.home != KernelObject::Home::own) continue;
        const FlatVariable& flat = *object.variable;
        const std::string text = ptx::to_text(ptx::Variable{.name = variable_name(number),
                                                            .space = object.space,
                                                            .type = "b8",
                                                            .bytes = flat.bytes,
                                                            .alignment = flat.alignment,
                                                            .initial = flat.declared->initial});
        if (flat.parameter)
            declarations.parameters.push_back(text);
        else
            (object.space == ptx::Space::local ? declarations.in_body : declarations.in_module) += text + ";\n";
        if (has_written_marks(object))
            declarations.in_body +=
                fmt::format(".local .align 16 .b8 {}[{}];\n", marks_name(index), round_up(flat.bytes, 16));
    }
    return declarations;
}

/// Declares the registers that the body names, and numbers them anew. An edit to arithmetic that the screen leaves out
/// then gives the same text, which is in the cache.
std::string with_registers(const FlatKernel& kernel, std::string_view body) {
    std::map<std::size_t, std::size_t> new_numbers;
    std::string declarations, renamed;
    for (std::size_t at = 0; (at = body.find(register_prefix)) != std::string_view::npos;) {
        std::size_t number = 0;
        const char* const end = std::from_chars(&body[at + register_prefix.size()], body.end(), number).ptr;
        const auto [entry, is_new] = new_numbers.try_emplace(number, new_numbers.size());
        const std::string name = register_name(entry->second);
        const int bits = kernel.register_bits.at(number);
        if (is_new) declarations += fmt::format(".reg .{} {};\n", bits == 1 ? "pred" : fmt::format("b{}", bits), name);
        renamed.append(body.substr(0, at)).append(name);
        body = {end, body.end()};
    }
    return declarations + renamed.append(body);
}

std::vector<ScreenObject> table_objects(const TracedKernel& kernel, const Skeleton& skeleton) {
    std::vector<ScreenObject> objects(kernel.objects.size());
    for (std::size_t index = 0; index < objects.size(); ++index) {
        const KernelObject& object = kernel.objects[index];
        if (object.home != KernelObject::Home::table) continue;
        objects[index] = {object.variable ? object.variable->declared->name : "",
                          object.granule,
                          object.has_cells(),
                          object.is_tallied,
                          object.is_written,
                          skeleton.keeps_writes[index]};
    }
    return objects;
}

bool loads_pointers(const TracedKernel& kernel) {
    const auto is_untraced = [](const Access& access) {
        return access.shape != Access::Shape::box &&
               (access.route == Access::Route::looked_up || access.route == Access::Route::generic);
    };
    return std::ranges::any_of(kernel.statements,
                               [&](const Statement& each) { return std::ranges::any_of(each.accesses, is_untraced); });
}

}  // namespace

Screen make_screen(const ScreenRequest& request) {
    const ptx::Module module = ptx::parse(request.program->ptx);
    const auto original = std::ranges::find(module.functions, request.symbol, &ptx::Function::name);
    if (original == module.functions.end()) throw Refusal("is not in the PTX");
    const TracedKernel kernel = trace(flatten(module, *original), request);
    const Skeleton skeleton = skeleton_of(kernel);
    const SharedPlacement shared = place_shared(kernel, ptx::shared_layout_of(module, *original));
    const int architecture = request.program->architecture;
    const std::vector<ptx::Function>& functions = runtime_functions(request);
    CodeWriter code(kernel, skeleton.traits, functions);
    write_body(kernel, skeleton, shared, code);

    const std::size_t most_objects = kernel.objects.size() + request.other_objects;
    const std::size_t table_bytes =
        sizeof(TableHead) + most_objects * sizeof(TableObject) + request.tensor_maps * sizeof(TableMap);
    if (table_bytes > most_table_bytes) throw Refusal("has too many buffers and variables");
    const Declarations declarations = declarations_of(kernel);

    // The kernel's own loops are unrolled already, and more would only take time.
    std::string text = ".pragma \"nounroll\";\n";
    text += fmt::format(".visible .const .align 8 .b8 {}[{}];\n", Screen::table, table_bytes);
    text += fmt::format(".extern .shared .align {} .b8 {}[];\n", shared.alignment, shared_array);
    text += declarations.in_module;
    for (const ptx::Function& function : functions)
        if (code.called().contains(function.name)) text += ptx::to_text(function);
    text += fmt::format(".visible .entry {}({})\n{{{}{}{}}}\n", Screen::entry, join(declarations.parameters, ", "),
                        screen_registers, declarations.in_body, with_registers(kernel.flat, code.text()));
    return {
        assemble_own_ptx(text, architecture, module.is_architecture_specific, most_registers(request, skeleton.traits)),
        skeleton.traits,
        table_objects(kernel, skeleton),
        most_objects,
        shared.plan,
        loads_pointers(kernel)};
}

}  // namespace runner::screen
