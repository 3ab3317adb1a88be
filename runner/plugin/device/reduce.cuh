// Reductions: by one thread, by a block, or once for all the elements that need the same one.
#pragma once

#include "runner/tensor.cuh"
#ifdef RUNNER_SHARES_LINES
#include "plugin/device/line_table.hpp"
#ifndef __CUDACC_RTC__
#include <unordered_map>
#endif
#endif

namespace runner {

/// What one thread remembers while it computes an element.
struct Scratchpad {
    Index index;   ///< Of the element.
    bool in_team;  ///< The whole block computes this element, and shares out its loops.
    bool in_term;  ///< Inside a term of a reduction, where a further reduction is the thread's alone.

    // What the current plugin call has said of its result.
    double sum;           ///< The value that it spoke of.
    double noise;         ///< Its error, in roundings of a number near 1. Negative if it has said nothing.
    double as_term;       ///< As in Bounded.
    double hidden_terms;  ///< As in SumBound.

    double most_hidden_terms;  ///< In any sum of this element.
    bool is_partial;           ///< A plugin said nothing of a result that went into this element.

    Word history;        ///< A hash of the current plugin call, and of the lines and reductions that it has asked for.
    Word varying_calls;  ///< The calls so far whose arguments may differ from one call to the next.
    bool line_is_private;  ///< The current call is about a line that no other element has.
#if defined(RUNNER_SHARES_LINES) && defined(__CUDACC_RTC__)
    frame::LineTable* table;
    frame::LineEntry* request;  ///< The one that this block serves. Null in a launch over the elements.
#elif defined(RUNNER_SHARES_LINES)
    std::unordered_map<Word, frame::LineResult> known;
#endif

    RUNNER_INLINE void start_element(Index element) {
        index = element;
        varying_calls = 0;
        most_hidden_terms = 0;
        is_partial = false;
    }
};

/// A hash of a hash and one more value.
RUNNER_INLINE Word hash_with(Word hash, Word value) { return scramble(hash + 0x9e3779b97f4a7c15ull * (value + 1)); }

/// Joins `start` with term(first), term(first + step) and so on, below term(count).
template <class T, class Term, class Join>
RUNNER_INLINE T join_terms(Index first, Index step, Index count, T start, Term term, Join join) {
#if defined(RUNNER_TEAMS) && !defined(RUNNER_SHARES_LINES)
#pragma unroll 8
#else  // Many threads hide its latency, and unrolling it is a third of the time that a sum takes to compile.
    RUNNER_ROLLED
#endif
    for (Index k = first; k < count; k += step) start = join(start, term(k));
    return start;
}

#ifdef __CUDACC_RTC__
/// Joins the values of all the threads of a block of whole warps. Each thread gets the result.
template <class T, class Join>
RUNNER_INLINE T join_block(T value, Join join) {
    __shared__ __align__(16) char storage[32 * sizeof(T)];
    T* of_warp = reinterpret_cast<T*>(storage);
    RUNNER_ROLLED
    for (int hop = 16; hop > 0; hop /= 2) {
        unsigned words[(sizeof(T) + 3) / 4] = {};
        memcpy(words, &value, sizeof value);
        for (unsigned& word : words) word = __shfl_xor_sync(~0u, word, hop);
        T other = value;
        memcpy(&other, words, sizeof other);
        value = join(value, other);
    }
    __syncthreads();  // An earlier reduction may still be reading the storage.
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
    RUNNER_ROLLED
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) value = join(value, of_warp[warp]);
    return value;
}
#endif

/// Joins term(0) to term(count - 1) for this element alone.
template <class T, class Term, class Join>
RUNNER_INLINE T reduce_privately(Scratchpad& pad, Index count, T start, Term term, Join join) {
    const bool was_in_term = pad.in_term;
    pad.in_term = true;
#ifdef RUNNER_TEAMS
    if (pad.in_team && !was_in_term)
        start = join_block(join_terms(threadIdx.x, blockDim.x, count, start, term, join), join);
    else
#endif
        start = join_terms(0, 1, count, start, term, join);
    pad.in_term = was_in_term;
    return start;
}

#if defined(RUNNER_SHARES_LINES) && defined(__CUDACC_RTC__)
RUNNER_INLINE void exit_thread() { asm volatile("exit;" ::: "memory"); }

/// The entry with this key. If there is none, it makes one and files a request for it. Null if the table is full.
RUNNER_INLINE frame::LineEntry* find_or_request(frame::LineTable* table, Word key, Index element, Index terms) {
    constexpr int most_probes = 32;
    RUNNER_ROLLED
    for (int probe = 0; probe < most_probes; ++probe) {
        frame::LineEntry* entry =
            pointer_from<frame::LineEntry>(table->entries) + ((key / 2 + probe) & (table->capacity - 1));
        Word found = entry->key;
        if (found == 0)
            found = *static_cast<volatile Word*>(&entry->key);  // Past the cache, which spares most atomics.
        if (found == 0) found = atomicCAS(&entry->key, 0ull, key);
        if (found == key) return entry;
        if (found != 0) continue;
        entry->element = element;
        pointer_from<Word>(table->requests)[atomicAdd(&table->requested, 1ull)] = reinterpret_cast<Word>(entry);
        atomicMax(&table->longest, Word(terms));
        return entry;
    }
    table->is_full = 1;
    return nullptr;
}

/// Does this block's share of its request, and stores the result.
template <class T, class Term, class Join>
RUNNER_INLINE void serve_request(Scratchpad& pad, Index count, T value, Term term, Join join) {
    frame::LineTable& table = *pad.table;
    const Index parts = frame::parts_for(count);
    const bool joins = table.pass == frame::LinePass::join;
    if (blockIdx.y >= parts || (joins && parts == 1)) return;
    frame::LineResult* partials = pointer_from<frame::LineResult>(table.partials) + blockIdx.x * table.most_parts;
    pad.in_term = true;
    if (joins) {
        RUNNER_ROLLED
        for (Index part = threadIdx.x; part < parts; part += blockDim.x) {
            T partial = value;
            memcpy(&partial, &partials[part], sizeof partial);
            value = join(value, partial);
        }
    } else {
        value = join_terms(Index(blockIdx.y) * blockDim.x + threadIdx.x, parts * blockDim.x, count, value, term, join);
    }
    value = join_block(value, join);
    if (threadIdx.x != 0) return;
    const bool is_whole = joins || parts == 1;
    memcpy(is_whole ? &pad.request->result : &partials[blockIdx.y], &value, sizeof value);
    if (!is_whole) return;
    pad.request->is_ready = 1;
    atomicAdd(&table.served, 1ull);
}
#endif

/// Joins term(0) to term(count - 1). With `is_common`, all elements with the same `pad.history` and `identity` need the
/// same result, and it is computed once for them all.
template <class T, class Term, class Join>
RUNNER_INLINE T reduce_once(Scratchpad& pad, bool is_common, Word identity, Index count, T start, Term term,
                            Join join) {
#ifdef RUNNER_SHARES_LINES
    if constexpr (sizeof(T) <= sizeof(frame::LineResult)) {
        if (is_common && !pad.in_term) {
            pad.history = hash_with(pad.history, identity);
            const Word key = pad.history | 1;
#ifdef __CUDACC_RTC__
            const frame::LineEntry* entry = find_or_request(pad.table, key, pad.index, count);
            if (entry && entry == pad.request) serve_request(pad, count, start, term, join);
            if (!entry || entry == pad.request || !entry->is_ready) exit_thread();
            memcpy(&start, &entry->result, sizeof start);
#else
            const auto [entry, is_new] = pad.known.try_emplace(key);
            if (is_new) {
                start = reduce_privately(pad, count, start, term, join);
                memcpy(&entry->second, &start, sizeof start);
            }
            memcpy(&start, &entry->second, sizeof start);
#endif
            return start;
        }
    }
#endif
    return reduce_privately(pad, count, start, term, join);
}

/// Up to this many terms, reducing them again for each element costs less than sharing the result.
enum { longest_private_line = 32 };

}  // namespace runner
