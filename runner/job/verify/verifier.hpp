#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "job/data/workspace.hpp"
#include "job/verify/column.hpp"

namespace runner {

struct Verdict {
    std::vector<Finding> findings;
    std::vector<Check> checks;
    std::vector<OutputSummary> outputs;
    std::vector<std::string> remarks;
    /// Each `expect` whose mismatch looks like rounding that the manifest's own `tolerance` does not allow.
    std::vector<Location> near_misses;

    /// There is an output, and every output was compared with something.
    bool is_complete() const;
};

/// Judges a workspace after its launch. Make it before the launch: it computes the references, and a kernel that
/// changes an input must not change them.
class Verifier {
public:
    explicit Verifier(Workspace& workspace);

    /// Compares all outputs and inputs with what they should hold. `run_again` launches the kernel once more, which is
    /// needed where a poison is also a legal value.
    Verdict judge(const std::function<Outcome()>& run_again);
    /// Warns of each output for which zeros, a copy or no change would pass too. Call it last: it overwrites outputs.
    std::vector<Finding> find_weak_checks();
    /// Whether these values, in place of a buffer's, would pass its `expect`.
    bool would_pass(std::size_t buffer, Address values);

private:
    struct OutputField {
        std::size_t buffer = 0, field = 0;
        Column column;
        bool verified = false;
        const Formula* reference = nullptr;  ///< Of its `expect`.
    };

    Column column_of(std::size_t buffer, const Field& field) const;
    void add_output(std::size_t buffer, std::size_t field);
    void use_reference(OutputField& output, const ArraySpec& spec);
    /// False if its reference has no bounds that are yet to be computed.
    bool use_deferred_bounds(OutputField& output);
    verify::Rule rule_of(const OutputField& output, const verify::ColumnComparison& comparison);
    std::vector<Finding> findings_with_precision(const OutputField& output, const Column& column);
    /// What the default tolerance allows for beyond the output's type, if anything.
    std::optional<std::string> precision_remark(const OutputField& output) const;
    void require_written(Column reference);
    void tally_outputs(Verdict& verdict);
    bool poison_is_in_doubt() const;
    Column total_column(const OutputField& output);
    /// Why an output's `expect` and `check` say nothing about the kernel. Empty if they do. `judged` is the output's
    /// column, or that of its sum.
    std::string why_unverified(const OutputField& output, const Column& judged) const;
    void judge_inputs(Verdict& verdict);
    bool passes_with(const OutputField& output, Address values, std::int64_t stride);
    std::string weakness_of(const OutputField& output);
    Address hold(std::shared_ptr<DeviceArray> contents);

    Workspace& workspace_;
    Producer& producer_;
    UtilityKernels& utilities_;
    const Plan& plan_;
    std::vector<OutputField> outputs_;
    std::vector<std::shared_ptr<DeviceArray>> held_;
};

}  // namespace runner
