#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "check/memory_object.hpp"
#include "check/protocols.hpp"
#include "device/cpu/code/addresses.hpp"
#include "ptx/module.hpp"

namespace runner::cpu {

/// Bytes among a kernel's parameters, or among those of a frame.
struct Extent {
    u32 offset = 0, bytes = 0;
};

/// An array or another variable in a frame, or all of the frame's parameters. Its `address` counts from the start of
/// the frame's local memory or parameters, and so does an address in its window.
struct LocalObject : check::MemoryObject {
    bool holds_parameters = false;
};

/// A kernel or a device function.
struct Routine {
    u32 number = 0;         ///< Its place in the module.
    bool callable = false;  ///< It was decoded, and is no kernel.
    u32 entry = 0;
    u32 local_bytes = 0;
    u32 parameter_bytes = 0;  ///< In its frame: its own, its results, and those of the calls that it makes.
    std::vector<Extent> parameters, results;
    std::vector<LocalObject> objects;  ///< In the order of their windows. The parameters come first.
    std::vector<Slot> registers;       ///< What a recursive call must save.
};

struct CallSite {
    std::vector<Extent> arguments, results;
};

struct SharedArray {
    std::string symbol;
    u32 bytes = 0;
    u32 offset = 0;  ///< From the middle of its window: its shared address on an H100, rounded down to 16 bytes.
};

/// The operands of one wgmma.mma_async.
struct WarpgroupProduct {
    int columns = 0;
    std::vector<Slot> accumulators;
    std::vector<Slot> a_registers;  ///< Empty if A is in shared memory.
    Slot a_descriptor = no_slot, b_descriptor = no_slot;
    Slot adds = no_slot;  ///< scale-d: a predicate.
    bool a_transposed = false, b_transposed = false;
    u32 flipped_signs = 0;  ///< In a register of A, to negate the product.
};

struct UseCondition {
    Slot predicate = no_slot;
    bool holds = true;
};

/// A thread uses a load's value only if all the conditions of one of these uses are met.
struct ConditionalUses {
    std::vector<const Op*> prelude;  ///< The operations that set the predicates.
    std::vector<std::vector<UseCondition>> uses;
    /// For each lane, those from which a shuffle may bring it the value. Empty if it stays in its own.
    std::vector<Mask> sources;
};

/// What an operation does with those registers that may be read before they are set.
struct UnsetUse {
    std::vector<Slot> reads, writes;
    std::vector<Slot> forgets;  ///< At the end of their function.
};

/// The handler of an operation that has moved to the prologue.
inline void do_nothing(const Op& /*op*/, Registers /*registers*/, Mask /*mask*/) {}

/// A kernel and the functions that it can call, decoded.
struct Executable {
    struct ConstantSlot {
        Slot slot;
        u64 bits;
    };

    const ptx::Module* module = nullptr;
    std::vector<Op> ops;
    std::deque<OpDetail> details;
    std::vector<const Op*> accesses;      ///< The operations that use memory.
    std::vector<const ptx::Site*> sites;  ///< Their details.
    std::vector<const ptx::Site*> steps;  ///< As in LaunchEvent.
    std::vector<Routine> routines;        ///< By their place in the module.
    std::size_t kernel = 0;
    std::vector<Extent> parameters;
    u32 parameter_bytes = 0;
    std::vector<CallSite> calls;
    std::vector<WarpgroupProduct> products;
    std::vector<Slot> product_scratch;  ///< Holds A and then B, while a product is computed.
    std::vector<std::vector<u32>> jump_tables;
    std::vector<std::string> refusals;  ///< Why each unsupported instruction is.
    bool uses_heap = false, uses_tensor_maps = false;
    bool maps_shared_addresses = false;  ///< It has a mapa.
    std::vector<SharedArray> shared;     ///< By window.

    std::vector<bool> wide_slots{false};  ///< One for every slot_bytes of the register file.
    std::vector<u8> value_bytes{0};       ///< The same. The rest of a narrow register's slot may hold anything.
    std::vector<ConstantSlot> constants;
    Slot carry = no_slot;
    /// Stands in for a collective's operands when its lanes are at different instructions.
    std::array<Slot, 6> staging{};

    // Found by analyse().
    std::vector<std::vector<const Op*>> writers;      ///< By slot index.
    std::vector<check::AccessReach> parameter_reach;  ///< For each 8 bytes of the parameters.
    std::vector<check::AccessReach> shared_reach;
    check::AccessReach other_reach;  ///< Of global memory, through pointers that are not traced to a parameter.
    check::Protocols protocols;
    /// By site. A thread drops a value if any one of them says so.
    std::vector<std::vector<ConditionalUses>> conditional_uses;
    bool has_polls = false;
    /// Operations with the same result for a warp all through a launch. A warp runs them once, and in `ops` they do
    /// nothing.
    std::vector<Op> prologue;
    bool steered_by_data = false;      ///< What it loads can change which accesses it makes.
    std::vector<UnsetUse> unset_uses;  ///< By operation. Empty if every register is set before it is read.

    static std::size_t index_of(Slot slot) { return slot / slot_bytes; }
    bool is_wide(Slot slot) const { return wide_slots[index_of(slot)]; }
    std::size_t register_bytes() const { return wide_slots.size() * slot_bytes; }
    u32 shared_address(u32 window) const { return small_window_middle(window) + shared[window].offset; }
    ClusterWindows cluster_windows() const { return {static_cast<u32>(shared.size())}; }
    u32 position_of(const Op& op) const { return &op - ops.data(); }
};

}  // namespace runner::cpu
