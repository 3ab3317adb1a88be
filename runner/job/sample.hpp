#pragma once

#include "job/data/recipe_book.hpp"

namespace runner {

/// Before every GPU launch: cheap enough to hide behind the driver's start.
constexpr Sample quick_sample{.warp_instructions = 1'000'000, .max_blocks = 6, .enough_instructions = 100'000};
/// After a failure on a GPU, to name its line and thread.
constexpr Sample replay_sample{.warp_instructions = 40'000'000, .max_blocks = 1 << 16};

/// Runs some blocks on the CPU under its checkers, over buffers that are computed only where they are touched. Adds
/// what it finds, the checks that ran (as "race:sample") or the reason why none did, to `result`. Throws nothing.
void run_sample(const RecipeBook& book, const Sample& sample, int threads, const ProgressCallback& progress,
                Result& result);

}  // namespace runner
