#pragma once

#include <unordered_set>

#include "device/cpu/decode/data_flow.hpp"

namespace runner::cpu {

/// Where a load's value goes among a warp's registers, up to the operations that use it.
struct ValueSpread {
    enum class Extent {
        /// A selection is a use, and so is an operation that may leave its output as another has set it.
        near,
        /// Only what has an effect is a use. The value goes through all else, and through shuffles.
        far,
    };

    std::unordered_set<Slot> values;  ///< The load's own, and those computed from them.
    std::vector<const Op*> uses;
    std::vector<Mask> sources;  ///< As in ConditionalUses.
    bool goes_back = false;     ///< To an operation before the load.
};

/// Nothing if the value goes too far to follow. If it is not `patient`, that is so once it goes back or to other lanes.
std::optional<ValueSpread> follow_value(const DataFlow& flow, const Op& load, ValueSpread::Extent extent, bool patient);

/// Whether one of the values may outlast the round of a loop in which it was loaded.
bool outlasts_round(const Executable& code, const DataFlow& flow, const Op& load, const ValueSpread& spread);

/// It does nothing but set registers that nothing else sets.
bool is_pure(const DataFlow& flow, const Op& op);

}  // namespace runner::cpu
