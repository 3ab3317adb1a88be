#include "job/diagnosis/diagnosis.hpp"

#include <fmt/core.h>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "job/diagnosis/line_notes.hpp"
#include "job/diagnosis/value_notes.hpp"
#include "job/diagnosis/writer_search.hpp"

namespace runner::diagnosis {
namespace {

constexpr double most_diagnosis_seconds = 5;
// The warp instructions up to which a whole run is replayed. Following values costs several times as much, so that is
// done for long only where a NaN or an infinity is known to be there.
constexpr double most_replayed = 30e6, most_followed_for_nan = 10e6, most_followed = 1e6;

Bytes read_bytes(Workspace& workspace, Address address, std::int64_t count) {
    Bytes bytes(count);
    workspace.producer().utilities().device().read(bytes, address);
    return bytes;
}

/// The search for the origin of one mismatch.
class Inquiry {
public:
    Inquiry(Workspace& workspace, Finding& mismatch, std::size_t buffer, WarpOrder order, Clock::time_point deadline)
        : workspace_(workspace),
          data_plan_(workspace.producer().data_plan()),
          plan_(data_plan_.plan()),
          mismatch_(mismatch),
          buffer_(plan_.buffers[buffer]),
          order_(order),
          deadline_(deadline),
          suspect_{buffer, mismatch.index.value_or(0)},
          field_(wrong_field()) {
        suspect_.offset = suspect_.element * buffer_.element_bytes + field_.offset;
        suspect_.bytes = field_.type.bytes();
    }

    /// Throws Error if it gets nowhere.
    void run() {
        instructions_ = Replay(workspace_, suspect_, order_, deadline_).estimate_instructions();
        if (instructions_ <= most_replayed) replay_whole_run();
        if (!mismatch_.index) return note_unread_inputs();  // It is a sum, which no thread writes.
        if (!run_reads_) search_for_writer();
        if (is_written_) follow_values();
        note_unread_inputs();
    }

    std::optional<Finding> float_exception;

private:
    /// Members may share their `expect`, so the finding's line alone does not tell them apart.
    const Field& wrong_field() const {
        const ArraySpec* expected = data_plan_.of(suspect_.buffer).expected;
        const Field* chosen = nullptr;
        for (const Field& field : buffer_.fields) {
            if (field.check && field.check->location == mismatch_.location) return field;
            if (!field.expect || field.expect->location != mismatch_.location) continue;
            if (!chosen) chosen = &field;
            if (!expected || buffer_.fields.size() == 1) break;
            const std::int64_t offset = suspect_.element * buffer_.element_bytes + field.offset;
            const Address right = workspace_.producer().get(*expected)->address();
            const Address actual = workspace_.slot(suspect_.buffer).contents->address();
            if (read_bytes(workspace_, right + offset, field.type.bytes()) !=
                read_bytes(workspace_, actual + offset, field.type.bytes()))
                return field;
        }
        return chosen ? *chosen : buffer_.fields[0];
    }

    std::string suspect_name() const {
        const std::string member = field_.name.empty() ? "" : "." + field_.name;
        return buffer_.name + format_coordinates(suspect_.element, buffer_.shape) + member;
    }

    bool is_one_launch() const { return plan_.steps.size() == 1 && plan_.steps[0].repeat == 1; }

    void replay_whole_run() {
        Replay replay(workspace_, suspect_, order_, deadline_);
        if (!replay.run_all()) return;
        if (mismatch_.index && replay.log().last_write) note_writer(replay, true);
        if (mismatch_.index && !is_written_) mismatch_.notes.push_back({"no thread writes " + suspect_name()});
        run_reads_ = std::move(replay.log().reads);
    }

    void search_for_writer() {
        Replay replay(workspace_, suspect_, order_, deadline_);
        const std::vector<Call> calls = replay.last_calls();
        for (std::size_t call = 0; call < calls.size(); ++call) {
            if (!find_writing_block(replay, calls[call], suspect_)) continue;
            writing_call_ = call;
            return note_writer(replay, false);
        }
        throw Error(Code::timeout, "the run is too long to replay, and no block that was tried writes it");
    }

    void note_writer(Replay& replay, bool saw_all) {
        const Occurrence& write = *replay.log().last_write;
        is_written_ = true;
        writing_block_ = static_cast<std::int64_t>(write.block);
        const ptx::Semantics& meaning = write.site->semantics;
        is_accumulated_ = meaning.update != ptx::AtomicUpdate::none;
        const std::string thread = replay.name_thread(write);
        std::string text = fmt::format("{} was last written here, by {}", suspect_name(), thread);
        // Which atomic comes last differs from run to run.
        if (is_accumulated_ && saw_all && replay.log().writes > 1)
            text = fmt::format("{} was written {} times; last in a replay, here, by {}", suspect_name(),
                               replay.log().writes, thread);
        else if (is_accumulated_ && !saw_all)
            text = fmt::format("{} is updated here, by {} and perhaps by others", suspect_name(), thread);
        mismatch_.notes.push_back({std::move(text), replay.locate(*write.site)});
    }

    /// Whether the writer's block alone decides the value.
    bool is_local() const {
        const auto is_scratch = [](const Buffer& buffer) { return buffer.access == Access::scratch; };
        return is_one_launch() && !is_accumulated_ && std::ranges::none_of(plan_.buffers, is_scratch);
    }

    bool is_about_expect() const { return field_.expect && field_.expect->location == mismatch_.location; }

    WrongValue wrong_value() const {
        const auto read_from = [&](Address buffer) {
            return read_bytes(workspace_, buffer + suspect_.offset, suspect_.bytes);
        };
        WrongValue value{suspect_name(), field_.type.scalar,
                         read_from(workspace_.slot(suspect_.buffer).contents->address())};
        const ArraySpec* expected = data_plan_.of(suspect_.buffer).expected;
        if (expected && is_about_expect()) value.right = read_from(workspace_.producer().get(*expected)->address());
        return value;
    }

    void follow_values() {
        const WrongValue value = wrong_value();
        const double most = value.is_finite() ? most_followed : most_followed_for_nan;
        ValueAnalyses analyses(value, writing_block_);
        Replay replay(workspace_, suspect_, order_, deadline_, analyses.observers());
        if (run_reads_ && !is_local() && instructions_ <= most) {
            if (!replay.run_all()) return;
        } else {
            const std::vector<Call> calls = replay.last_calls();
            if (writing_call_ >= calls.size() || writing_block_ >= blocks_of(calls[writing_call_]).volume()) return;
            if (!replay.run_block(calls[writing_call_], writing_block_) || !replay.log().last_write) return;
            if (is_local()) block_reads_ = std::move(replay.log().reads);
        }
        append(mismatch_.notes, analyses.notes(replay));
        float_exception = analyses.float_exception(replay);
        if (!float_exception) return;
        float_exception->argument = buffer_.name;
        float_exception->index = suspect_.element;
    }

    void note_unread_inputs() {
        const BufferSpecs& specs = data_plan_.of(suspect_.buffer);
        const ArraySpec* reference =
            mismatch_.index ? specs.expected : specs.fields[&field_ - buffer_.fields.data()].total;
        if (!reference || !is_about_expect() || (!run_reads_ && !block_reads_)) return;
        Replay replay(workspace_, suspect_, order_, deadline_);
        bool is_for_suspect = false;
        try {
            is_for_suspect = replay.run_reference(*reference, run_reads_ && instructions_ <= most_followed);
        } catch (const Error&) {
            return;  // The notes so far stand.
        }
        const std::string reader =
            is_for_suspect && mismatch_.index ? fmt::format("for {}, the reference", suspect_name()) : "the reference";
        for (std::size_t index = 0; index < plan_.buffers.size(); ++index) {
            const Buffer& input = plan_.buffers[index];
            if (input.texture || input.symbol) continue;  // The kernel's reads of these give no event.
            const auto note_unread = [&](const std::vector<ElementSet>& reads, std::string_view by) {
                const ElementSet unread = replay.log().reads[index].without(reads[index]);
                if (unread.empty()) return false;
                mismatch_.notes.push_back(
                    {fmt::format("{} reads {}, which {} never reads", reader, unread.describe(input), by)});
                return true;
            };
            if (run_reads_ && note_unread(*run_reads_, "the kernel")) continue;
            if (block_reads_ && is_for_suspect) note_unread(*block_reads_, "the block that writes it");
        }
    }

    Workspace& workspace_;
    const DataPlan& data_plan_;
    const Plan& plan_;
    Finding& mismatch_;
    const Buffer& buffer_;
    const WarpOrder order_;
    const Clock::time_point deadline_;
    Suspect suspect_;
    const Field& field_;

    double instructions_ = 0;
    bool is_written_ = false, is_accumulated_ = false;
    std::size_t writing_call_ = 0;  ///< Among Replay::last_calls.
    std::int64_t writing_block_ = 0;
    /// For each buffer: what the whole run reads, and what the writer's block does, where those are known.
    std::optional<std::vector<ElementSet>> run_reads_, block_reads_;
};

}  // namespace
}  // namespace runner::diagnosis

void runner::diagnose_mismatches(Workspace& workspace, std::vector<Finding>& findings,
                                 std::vector<std::string>& remarks, WarpOrder order) {
    const std::vector<Buffer>& buffers = workspace.producer().data_plan().plan().buffers;
    const Clock::time_point deadline = seconds_from_now(diagnosis::most_diagnosis_seconds);
    std::vector<Finding> exceptions;
    for (Finding& finding : findings) {
        const auto buffer = std::ranges::find(buffers, finding.argument, &Buffer::name);
        if (finding.code != Code::mismatch || buffer == buffers.end()) continue;
        diagnosis::note_whole_lines(finding);
        try {
            diagnosis::Inquiry inquiry(workspace, finding, buffer - buffers.begin(), order, deadline);
            inquiry.run();
            if (!inquiry.float_exception) continue;
            if (std::ranges::count(exceptions, inquiry.float_exception->location, &Finding::location) == 0)
                exceptions.push_back(std::move(*inquiry.float_exception));
        } catch (const Error& error) {
            remarks.push_back(
                fmt::format("The first wrong value of `{}` was not traced: {}.", buffer->name, error.what()));
        }
    }
    append(findings, std::move(exceptions));
}
