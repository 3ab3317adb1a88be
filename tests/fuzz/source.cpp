#include "compile/lookup.hpp"
#include "compile/selection.hpp"
#include "target.hpp"

void try_input(std::string_view input) try {
    using namespace runner;
    // Includes are to find the header below, never a file of this machine.
    if (input.find("\"/") != std::string_view::npos || input.find("</") != std::string_view::npos) return;
    const auto unit = load_unit({.name = "fuzz.cu",
                                 .text = std::string(input),
                                 .headers = {{"self.h", std::string(input.substr(input.size() / 2))}},
                                 .built_in_definitions = "#define __CUDA_ARCH__ 900\n"});
    const Declarations declarations = cut_declarations(unit->tokens);
    host_code_in(declarations.all);
    const Roots roots{.declarations = own_kernels(declarations)};
    for (const Declaration* kernel : roots.declarations) {
        label_of(*kernel, declarations);
        for (const Tokens parameter : split_list(kernel->parameters)) parameter_name(parameter);
    }
    const Selection selection = select_reached(*unit, declarations, roots);
    for (std::size_t i = 0; i < selection.texts.size(); ++i) apply_edits(selection.texts[i], selection.edits[i]);
    find_kernel(*unit, declarations, {std::string(input.substr(0, std::min<std::size_t>(input.find('\n'), 40))), {}});
} catch (const runner::Error&) {
}
