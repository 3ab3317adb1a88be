// The arguments and results of the kernels in compare.cuh and survey.cuh, shared with the runner.
#pragma once

#include "plugin/device/frame.hpp"

namespace runner::verify {

/// What is wrong with an element. A later one hides an earlier one.
enum Mark : unsigned char { fine, fails_check, wrong, touched, unwritten, mark_count };

struct Format {
    int bytes, is_signed;
    int exponent_bits, mantissa_bits;  ///< 0 for integers.
};

/// An element may differ from its right value by atol + rtol * |right|, and by the larger of its bound and the
/// estimate.
struct Rule {
    double rtol, atol;
    /// The estimate stands in for roundings that the reference does not show. It is the larger of a share of the right
    /// value and a floor. An element gets it if it has no whole bound, or if `always_estimates`.
    double estimated_share, estimated_floor;
    int always_estimates;
    /// In place, the share is of the update and of a quarter of the value, which each rounding can touch only once. A
    /// small update must not get lost in what is allowed for the maths functions that lead to it.
    int estimates_update;
    /// The estimate may cover a value or an update that is lost, or one whole number for another, unless this is set.
    int lost_is_wrong;
    double residue;  ///< Up to this, a right value is the reference's own rounding of zero, and cannot be lost.
    double spacing;  ///< Of the type's numbers near 1.
    /// Rounding, even in a lower precision, cannot explain an error above this share of the right value, or of the
    /// typical one if that is larger.
    double rounding_share, typical_value;
};

/// One column of a buffer. Addresses are those of element 0; 0 leaves a test out.
struct ColumnComparison {
    Word actual, expected, before;
    Word earlier;       ///< `actual` after a run with the other poison.
    Word where, check;  ///< A bool for each element.
    Word bounds;        ///< A frame::Bound for each element.
    Word marks;         ///< Gets a Mark for each element from `begin` on.
    long long stride, actual_stride, begin, end;
    int lanes;
    int read_only;  ///< As if `where` were false everywhere.
    int poisoned;   ///< It had no `init`.
    unsigned poison, earlier_poison;
    Format format;
    Rule rule;
    Word worst_error;  ///< With `marks`: find the first wrong element whose error has these bits.
};

/// What a comparison found. Errors are the bits of doubles, which order as integers do.
struct Tally {
    Word counts[mark_count];
    Word unchanged;  ///< Wrong elements that still hold their value from before the launch.
    /// Among the values that pass only by the estimate: the largest error of a lost one, and of any other.
    Word largest_loss, noise_floor;
    Word largest_error, largest_relative_error, worst_error;
    Word largest_bound;  ///< A frame::Bound.
    Word largest_passing_error;
    Word worst_index_complement;
    // These are 0 or 1.
    Word selected_any;  ///< `where` selects some element.
    Word saw_number;    ///< Some selected value is not NaN.
    Word saw_finite;    ///< Nor is it infinite.
    Word saw_partial_bound;
    Word beyond_rounding;  ///< Some wrong value is too far off for rounding, or is another element's.
};

/// The bytes of a range that differ from a pattern.
struct Damage {
    Word count, first_complement, last;
};

}  // namespace runner::verify
