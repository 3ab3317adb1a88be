#include "ptx/facts.hpp"
#include "target.hpp"

void try_input(std::string_view input) try {
    const runner::ptx::Module module = runner::ptx::parse(input);
    for (const runner::ptx::Function& function : module.functions) facts_of(module, function);
} catch (const runner::Error&) {
}
