#include "job/plan/constants.hpp"

#include <algorithm>

namespace runner::planning {

using namespace manifest;

namespace {

Constant constant_of(const std::string& name, const Value& value) {
    const Scalar scalar = !value.is_integer() ? Scalar::f64 : value.integer() > INT64_MAX ? Scalar::u64 : Scalar::i64;
    Constant constant{name, {scalar}, std::vector<std::byte>(8)};
    store(value, scalar, constant.bytes.data(), {}, name, Code::manifest);
    return constant;
}

bool is_same_whole_number(const Constant& a, const Constant& b) {
    const Number first = decode(a.type.scalar, a.bytes.data());
    return a.type.lanes == 1 && b.type.lanes == 1 && std::holds_alternative<Integer>(first) &&
           first == decode(b.type.scalar, b.bytes.data());
}

/// A global with a `value` that the kernel leaves alone is as good as a scalar argument.
void add_globals(const Bindings& bindings, std::vector<Constant>& constants) {
    for (const Draft& draft : bindings.drafts) {
        const Buffer& buffer = draft.buffer;
        if (!buffer.symbol || buffer.access != Access::in || buffer.elements() != 1) continue;
        if (!draft.written.value && !draft.written.fields) continue;
        for (const Field& field : buffer.fields)
            if (const auto* list = field.init ? std::get_if<Recipe::List>(&field.init->form) : nullptr)
                constants.push_back(
                    {buffer.name + (field.name.empty() ? "" : ".") + field.name, field.type, list->bytes});
    }
}

}  // namespace

std::vector<Constant> constants_of(const SettingValues& settings, const Bindings& bindings,
                                   const std::vector<Step>& steps) {
    const bool has_steps = steps.size() > 1;
    std::vector<Constant> constants;
    for (int axis = 0; axis < 3 && !has_steps; ++axis) {
        constants.push_back(constant_of(std::string("gridDim.") + "xyz" [axis], {
            Integer { steps[0].launch.grid[axis] }
        }));
        constants.push_back(constant_of(std::string("blockDim.") + "xyz" [axis], {
            Integer { steps[0].launch.block[axis] }
        }));
    }
    for (const auto& [name, value] : settings.scope.numbers) constants.push_back(constant_of(name, value));
    for (const Constant& scalar : bindings.scalars) {
        const bool differs_by_step = std::ranges::any_of(bindings.scalars, [&](const Constant& other) {
            return other.name == scalar.name && other.bytes != scalar.bytes;
        });
        if (differs_by_step) continue;
        const auto known = std::ranges::find(constants, scalar.name, &Constant::name);
        if (known == constants.end())
            constants.push_back(scalar);
        else if (!has_steps && !is_same_whole_number(*known, scalar))
            *known = scalar;
    }
    for (const Draft& draft : bindings.drafts)
        std::erase_if(constants, [&](const Constant& constant) { return constant.name == draft.buffer.name; });
    add_globals(bindings, constants);
    return constants;
}

}  // namespace runner::planning
