#pragma once

#include <cstdint>
#include <initializer_list>

#include "ptx/module.hpp"
#include "ptx/operand_type.hpp"

// What an instruction means, in the terms of the PTX ISA. Analyses and checkers ask here, and never read its spelling.
namespace runner::ptx {

enum class Operation : std::uint8_t {
    other,  ///< Arithmetic that no analysis follows, or an instruction that is not known here.

    load,
    store,
    atomic,          ///< atom
    reduction,       ///< red: an atomic that returns nothing.
    fragment_load,   ///< wmma.load
    fragment_store,  ///< wmma.store
    tile_load,       ///< ldmatrix
    tile_store,      ///< stmatrix
    texture,         ///< Any use of a texture or a surface.
    async_copy,      ///< cp.async
    bulk_copy,       ///< cp.async.bulk and cp.reduce.async.bulk, with or without a tensor map.
    async_store,     ///< st.async and red.async
    async_commit,    ///< Closes a group of copies or of wgmma products.
    async_wait,      ///< Waits for such groups.

    fence,
    warp_barrier,
    block_barrier,
    cluster_barrier,
    mbarrier,
    cluster_address,  ///< mapa and getctarank

    shuffle,
    vote,
    match,
    warp_reduction,
    matrix_product,
    matrix_transpose,

    branch,
    indexed_branch,
    call,
    leave,  ///< ret, exit and trap

    move,
    convert,
    convert_address,
    add,
    subtract,
    negate,
    multiply,
    multiply_24,
    multiply_add,
    fused_multiply_add,
    divide,
    remainder,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_not,
    compare,
    select,
};

enum class MemoryOrder : std::uint8_t { weak, is_volatile, relaxed, acquire, release, acq_rel, sc };
/// The threads that an operation can synchronise with, narrowest first. A weak access has only its own.
enum class MemoryScope : std::uint8_t { thread, block, cluster, gpu, system };
/// The path to memory. Accesses through two different ones are ordered only by a proxy fence.
enum class Proxy : std::uint8_t { generic, async, tensor_map, alias, texture };
enum class FenceKind : std::uint8_t { none, memory, proxy, mbarrier_init, wgmma };
enum class BarrierAction : std::uint8_t { none, arrive_and_wait, arrive, wait, reduce };
enum class AtomicUpdate : std::uint8_t { none, add, cas, exchange, bit_and, bit_or, bit_xor, min, max, inc, dec };
enum class Relation : std::uint8_t { none, equal, not_equal, less, less_equal, greater, greater_equal };

/// An order or a scope that the text leaves out has the ISA's default.
struct Semantics {
    Operation operation = Operation::other;
    Space space = Space::generic;         ///< For a copy, that of its destination.
    Space source_space = Space::generic;  ///< For a copy. Otherwise the same as `space`.
    MemoryOrder order = MemoryOrder::weak;
    MemoryScope scope = MemoryScope::thread;
    Proxy proxy = Proxy::generic;  ///< For a proxy fence, the one that it orders against the generic proxy.
    FenceKind fence = FenceKind::none;
    BarrierAction barrier = BarrierAction::none;
    AtomicUpdate update = AtomicUpdate::none;
    Relation relation = Relation::none;
    bool non_coherent = false;    ///< ld.global.nc
    bool bypasses_cache = false;  ///< ld.cv and st.wt
    bool high_half = false;       ///< mul.hi and mad.hi

    /// The first and the last type that it names. They differ in such as cvt. Without one, `bits` is 0.
    OperandType result_type, type;
    /// One thread accesses `elements` of `element_bytes` at a time. That is 0 bytes if the text does not fix it.
    int element_bytes = 0, elements = 1;

    bool is(std::initializer_list<Operation> operations) const {
        for (const Operation each : operations)
            if (each == operation) return true;
        return false;
    }
    bool is_atomic() const { return operation == Operation::atomic || operation == Operation::reduction; }
    bool releases() const { return order >= MemoryOrder::release; }
    bool acquires() const { return order == MemoryOrder::acquire || order >= MemoryOrder::acq_rel; }
    /// Going past the cache of the SM is how older code spells it.
    bool is_volatile() const { return order == MemoryOrder::is_volatile || bypasses_cache; }
    bool may_load_flag() const { return operation == Operation::load && (order != MemoryOrder::weak || is_volatile()); }
    /// One access that all the lanes of a warp make together.
    bool moves_matrix() const { return operation >= Operation::fragment_load && operation <= Operation::tile_store; }
    bool has_type(std::string_view name) const { return type.name == name || result_type.name == name; }
    int bytes() const { return element_bytes * elements; }
};

/// Never fails: what it does not know is Operation::other. The instruction's place in the text is Instruction::span.
Semantics semantics_of(const Instruction& instruction);

/// An instruction as a device runs it. Events and faults point to one.
struct Site {
    const Instruction* instruction = nullptr;
    Semantics semantics;
    std::uint32_t number = 0;  ///< From 0, among the kernel's sites that access memory.
};

}  // namespace runner::ptx
