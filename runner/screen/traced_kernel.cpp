#include "screen/traced_kernel.hpp"

#include <algorithm>

#include "ptx/effects.hpp"
#include "screen/origins.hpp"
#include "screen/unset_marks.hpp"

namespace runner::screen {
namespace {

using ptx::Space;
using Home = KernelObject::Home;
using Route = Access::Route;

KernelObject object_for(const FlatVariable& variable) {
    const ptx::Variable& declared = *variable.declared;
    KernelObject object{.home = Home::own, .space = declared.space, .variable = variable};
    if (declared.space == Space::shared) object.home = Home::shared;
    if (declared.space != Space::global && declared.space != Space::constant) return object;
    object.space = Space::global;  // A constant has an address there too.
    // The driver may not know the compiler's own by their names. They never change, so a copy serves.
    if (!ptx::is_compiler_made(declared) || !declared.relocations.empty()) object.home = Home::table;
    return object;
}

bool can_reach(Space named, const KernelObject& object) {
    if (named == Space::cluster_shared) return object.space == Space::shared;
    if (named == Space::constant) return object.space == Space::global;
    return named == Space::generic || named == object.space;
}

Route route_without_object(const TracedKernel& kernel, const Access& access, const Origin& origin) {
    const auto all_are = [&](Home home) {
        const auto is_there = [&](std::size_t object) { return kernel.objects[object].home == home; };
        return !origin.objects.empty() && !origin.is_untraced && std::ranges::all_of(origin.objects, is_there);
    };
    if (access.space == Space::shared || access.space == Space::cluster_shared) return Route::hashed;
    if (access.space == Space::global || access.space == Space::constant) return Route::looked_up;
    if (access.space != Space::generic) return Route::unknown;
    if (all_are(Home::table)) return Route::looked_up;
    return all_are(Home::shared) ? Route::hashed : Route::generic;
}

void find_route(const TracedKernel& kernel, const ScreenRequest& request, Access& access, Origin origin) {
    if (access.shape == Access::Shape::box) {
        access.route = Route::looked_up;
        for (std::size_t buffer = 0; buffer < request.buffers.size(); ++buffer) {
            const ScreenRequest::BufferRole& role = request.buffers[buffer];
            if (role.has_tensor_map && !(access.writes && role.is_input)) access.objects.push_back(buffer);
        }
        return;
    }
    if (access.shape == Access::Shape::opaque) origin = {};
    std::erase_if(origin.objects, [&](std::size_t object) { return !can_reach(access.space, kernel.objects[object]); });
    access.objects = origin.objects;
    // Such as a pointer that was put together from two halves. What it writes may still decide a wait or an address.
    if (origin.objects.empty() && access.shape != Access::Shape::opaque) origin.is_untraced = true;
    const auto is_the_toolkits = [&](std::size_t object) {
        return object == kernel.workspace() || object == kernel.reserved_shared();
    };
    if (origin.objects.size() == 1 && is_the_toolkits(origin.objects[0])) {
        access.route = Route::unchecked;
        return;
    }
    if (origin.objects.size() == 1 && !origin.is_untraced) {
        access.route = Route::traced;
        return;
    }
    access.route = route_without_object(kernel, access, origin);
    if (!origin.is_untraced && access.route != Route::hashed) return;
    for (std::size_t index = 0; index < kernel.objects.size(); ++index) {
        const KernelObject& object = kernel.objects[index];
        // The screen stops a thread that writes one of these through such a pointer.
        const bool is_read_only = index < request.buffers.size()
                                      ? request.buffers[index].is_input
                                      : object.variable && object.variable->declared->space == Space::constant;
        const bool may_be_target =
            object.space == Space::shared || (object.home == Home::table && access.route != Route::hashed);
        if (may_be_target && can_reach(access.space, object) && !(access.writes && is_read_only))
            access.objects.push_back(index);
    }
}

void note_uses(TracedKernel& kernel) {
    std::vector<int> atomic_bytes(kernel.objects.size());
    for (const Statement& statement : kernel.statements) {
        for (const Access& access : statement.accesses) {
            for (const std::size_t index : access.objects) {
                KernelObject& object = kernel.objects[index];
                object.is_read |= access.reads;
                object.is_written |= access.writes;
                object.granule = std::min(object.granule, access.alignment);
                const int earlier_bytes = std::exchange(atomic_bytes[index], access.bytes);
                object.may_race |= !is_atomic_for_all(statement, object.space);
                object.may_race |= earlier_bytes != 0 && earlier_bytes != access.bytes;
                // Only a cell can tell that an atomic store has come before a read.
                object.may_race |= object.may_be_undefined && !access.reads;
            }
        }
    }
}

void choose_tallied(TracedKernel& kernel) {
    for (KernelObject& buffer : std::span(kernel.objects).first(kernel.first_variable))
        buffer.is_tallied = buffer.has_cells() && !buffer.is_read;
    for (const Statement& statement : kernel.statements) {
        for (const Access& access : statement.accesses) {
            if (access.route == Route::traced && access.shape != Access::Shape::sized) continue;
            for (const std::size_t object : access.objects) kernel.objects[object].is_tallied = false;
        }
    }
}

}  // namespace

std::optional<std::int64_t> TracedKernel::constant_in(const ptx::Operand& operand) const {
    const auto is_literal = [](const ptx::Operand& each) { return each.name.empty() && each.parts.empty(); };
    if (is_literal(operand)) return operand.bits;
    const std::optional<std::size_t> number = register_number(operand);
    if (!number || writers[*number].size() != 1) return std::nullopt;
    const Statement& writer = statements[writers[*number][0]];
    const std::vector<ptx::Operand>& operands = writer.instruction.operands;
    if (writer.meaning.operation != ptx::Operation::move || writer.results.size() != 1) return std::nullopt;
    return is_literal(operands[1]) ? std::optional(operands[1].bits) : std::nullopt;
}

bool is_atomic_for_all(const Statement& statement, Space space) {
    const ptx::Semantics& meaning = statement.meaning;
    if (meaning.order <= ptx::MemoryOrder::is_volatile) return false;
    return space == Space::shared || meaning.scope >= ptx::MemoryScope::gpu;
}

TracedKernel trace(FlatKernel flat, const ScreenRequest& request) {
    TracedKernel kernel{.flat = std::move(flat), .first_variable = request.buffers.size()};
    kernel.statements = statements_of(kernel.flat);
    if (add_unset_marks(kernel.flat, kernel.statements)) kernel.statements = statements_of(kernel.flat);
    for (const ScreenRequest::BufferRole& role : request.buffers)
        kernel.objects.push_back({.may_be_undefined = role.may_be_undefined});
    for (const FlatVariable& variable : kernel.flat.variables) kernel.objects.push_back(object_for(variable));
    kernel.objects.push_back({.home = Home::workspace});
    kernel.objects.push_back({.home = Home::reserved, .space = Space::shared});

    kernel.writers.resize(kernel.flat.register_bits.size() + 1);
    for (std::size_t index = 0; index < kernel.statements.size(); ++index)
        for (const std::size_t result : kernel.statements[index].results) kernel.writers[result].push_back(index);

    const std::vector<Origin> origins = origins_of_registers(kernel, request);
    for (Statement& statement : kernel.statements) {
        for (Access& access : statement.accesses) {
            const std::optional<std::size_t> address = register_number(statement.instruction.operands[access.operand]);
            find_route(kernel, request, access, address ? origins[*address] : Origin{});
        }
    }
    note_uses(kernel);
    if (request.tallies) choose_tallied(kernel);
    return kernel;
}

}  // namespace runner::screen
