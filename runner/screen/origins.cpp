#include "screen/origins.hpp"

#include <algorithm>

#include "ptx/effects.hpp"

namespace runner::screen {
namespace {

using ptx::Operand;
using ptx::Operation;

void add_objects(Origin& origin, const Origin& more) {
    for (const std::size_t object : more.objects) {
        const auto place = std::ranges::lower_bound(origin.objects, object);
        if (place == origin.objects.end() || *place != object) origin.objects.insert(place, object);
    }
}

/// A byte of the kernel's parameters. Without an offset, it is any of one parameter.
struct ParameterPlace {
    std::size_t parameter = 0;
    std::optional<std::int64_t> offset;
};

class OriginFinder {
public:
    OriginFinder(const TracedKernel& kernel, const ScreenRequest& request)
        : kernel_(kernel), request_(request), origins_(kernel.writers.size()) {}

    std::vector<Origin> find() && {
        // Which operand of a sum is the pointer is known only once the objects are.
        settle();
        for (Origin& origin : origins_) origin.is_untraced = false;
        settle();
        return std::move(origins_);
    }

private:
    void settle() {
        for (bool changed = true; std::exchange(changed, false);) {
            for (const Statement& statement : kernel_.statements) {
                for (std::size_t index = 0; index < statement.results.size(); ++index) {
                    const Origin result = origin_of_result(statement, index);
                    Origin& known = origins_[statement.results[index]];
                    const Origin before = known;
                    add_objects(known, result);
                    known.is_untraced |= result.is_untraced;
                    changed |= known != before;
                }
            }
        }
    }

    Origin origin_of(const Operand& operand) const {
        if (const auto number = register_number(operand)) return origins_[*number];
        if (const auto number = variable_number(operand)) return {{kernel_.first_variable + *number}};
        // The driver puts the halves of the workspace's address here.
        if (operand.name == "%envreg1" || operand.name == "%envreg2") return {{kernel_.workspace()}};
        if (operand.name.starts_with("%reserved_smem_offset")) return {{kernel_.reserved_shared()}};
        return sum_of(operand.parts);
    }

    /// What is added to a pointer is an index, even if it was loaded.
    Origin sum_of(std::span<const Operand> operands) const {
        Origin pointers, others;
        for (const Operand& operand : operands) {
            const Origin origin = origin_of(operand);
            add_objects(pointers, origin);
            (origin.objects.empty() ? others : pointers).is_untraced |= origin.is_untraced;
        }
        return pointers.objects.empty() ? others : pointers;
    }

    Origin one_of(std::span<const Operand> operands) const {
        Origin any;
        for (const Operand& operand : operands) {
            const Origin origin = origin_of(operand);
            add_objects(any, origin);
            any.is_untraced |= origin.is_untraced;
        }
        return any;
    }

    /// Follows copies and literal sums back to a parameter's name.
    std::optional<std::int64_t> offset_in_parameter(const Operand& address) const {
        if (variable_number(address)) return address.bits;
        const std::optional<std::size_t> number = register_number(address);
        if (!number || kernel_.writers[*number].size() != 1) return std::nullopt;
        const Statement& writer = kernel_.statements[kernel_.writers[*number][0]];
        const std::vector<Operand>& operands = writer.instruction.operands;
        std::optional<std::int64_t> added;
        if (writer.meaning.is({Operation::move, Operation::convert, Operation::convert_address})) added = 0;
        if (writer.meaning.operation == Operation::add) added = kernel_.constant_in(operands[2]);
        if (!added || operands[1].name == address.name) return std::nullopt;
        const std::optional<std::int64_t> before = offset_in_parameter(operands[1]);
        if (!before) return std::nullopt;
        return *before + *added + address.bits;
    }

    std::optional<ParameterPlace> parameter_at(const Operand& address) const {
        const Origin origin = origin_of(address);
        if (origin.objects.size() != 1 || origin.is_untraced) return std::nullopt;
        const std::optional<FlatVariable>& variable = kernel_.objects[origin.objects[0]].variable;
        if (!variable || !variable->parameter) return std::nullopt;
        return ParameterPlace{*variable->parameter, offset_in_parameter(address)};
    }

    Origin origin_of_load(const Statement& load, std::size_t index) const {
        const std::optional<ParameterPlace> place = parameter_at(load.instruction.operands[1]);
        if (!place) return {.is_untraced = true};
        Origin origin;
        if (load.meaning.element_bytes != sizeof(std::uint64_t)) return origin;
        const auto in_vector = static_cast<std::int64_t>(index * sizeof(std::uint64_t));
        for (const ScreenRequest::BoundPointer& pointer : request_.pointers)
            if (pointer.parameter == place->parameter &&
                (!place->offset || *place->offset + in_vector == pointer.offset))
                add_objects(origin, {{pointer.buffer}});
        return origin;
    }

    Origin origin_of_result(const Statement& statement, std::size_t index) const {
        using enum Operation;
        const ptx::Semantics& meaning = statement.meaning;
        const auto sources = std::span(statement.instruction.operands).subspan(1);
        if (meaning.operation == load) return origin_of_load(statement, index);
        if (meaning.operation == shuffle) return origin_of(sources[0]);
        if (meaning.operation == cluster_address || !ptx::only_computes(statement.instruction, meaning))
            return {.is_untraced = true};
        if (meaning.operation == compare || meaning.type.is_float()) return {};
        if (meaning.operation == select) return one_of(sources.first(2));
        if (meaning.operation == multiply_add) return origin_of(sources[2]);
        if (meaning.operation == subtract)
            return origin_of(sources[1]).objects.empty() ? origin_of(sources[0]) : Origin{};
        // A pointer that is scaled may become one again, as when it is rounded.
        if (meaning.is({multiply, multiply_24, divide, remainder, shift_left, shift_right}))
            return {.is_untraced = !origin_of(sources[0]).objects.empty()};
        return sum_of(sources);
    }

    const TracedKernel& kernel_;
    const ScreenRequest& request_;
    std::vector<Origin> origins_;
};

}  // namespace

std::vector<Origin> origins_of_registers(const TracedKernel& kernel, const ScreenRequest& request) {
    return OriginFinder(kernel, request).find();
}

}  // namespace runner::screen
