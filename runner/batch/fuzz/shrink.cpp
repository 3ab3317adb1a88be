#include "batch/fuzz/shrink.hpp"

#include <algorithm>

#include "batch/fuzz/case_schedule.hpp"

namespace runner::fuzzing {
namespace {

class Shrinker {
public:
    Shrinker(CaseRunner& runner, const Subject& subject, const FuzzCase& background, FuzzCase failing, Symptom symptom)
        : runner_(runner),
          subject_(subject),
          background_(background),
          best_(std::move(failing)),
          symptom_(std::move(symptom)) {}

    ShrunkFailure run() {
        undo_needless_changes();
        for (std::size_t setting = 0; setting < best_.sizes.size(); ++setting)
            if (best_.sizes[setting] != background_.sizes[setting]) blamed_.push_back(setting);

        const bool has_one_cause = blamed_.size() == 1 && !blames_data();
        const SizeEvidence evidence = has_one_cause ? survey(blamed_[0]) : SizeEvidence();
        if (has_one_cause) best_.sizes[blamed_[0]] = *evidence.failed.begin();
        for (std::size_t setting = 0; setting < best_.sizes.size(); ++setting)
            if (!subject_.settings()[setting].needs_compile) lower(setting);
        if (!has_one_cause) return {best_};
        return {best_, confirmed_rule_, std::ssize(evidence.passed) + std::ssize(evidence.failed) + other_failures_};
    }

private:
    bool fails(const FuzzCase& inputs) {
        const CaseVerdict* verdict = runner_.verdict_of(inputs);
        return verdict && verdict->fails_with(symptom_);
    }

    bool passes(const FuzzCase& inputs) {
        const CaseVerdict* verdict = runner_.verdict_of(inputs);
        return verdict && verdict->kind == CaseVerdict::Kind::passed;
    }

    bool blames_data() const { return !best_.data.empty() || best_.seed != background_.seed; }

    void undo_needless_changes() {
        const auto attempt = [&](const FuzzCase& plainer) {
            if (plainer != best_ && fails(plainer)) best_ = plainer;
        };
        attempt({best_.sizes, {}, background_.seed});
        for (std::size_t entry = best_.data.size(); entry-- > 0;) {
            FuzzCase plainer = best_;
            plainer.data.erase(plainer.data.begin() + static_cast<std::ptrdiff_t>(entry));
            attempt(plainer);
        }
        attempt({best_.sizes, best_.data, background_.seed});
        for (std::size_t setting = 0; setting < best_.sizes.size(); ++setting)
            attempt(best_.with_size(setting, background_.sizes[setting]));
    }

    /// False if the time has run out.
    bool add_evidence(std::size_t setting, std::int64_t value, SizeEvidence& evidence) {
        if (value < 1) return true;
        const CaseVerdict* verdict = runner_.verdict_of(best_.with_size(setting, value));
        if (!verdict) return false;
        if (verdict->kind == CaseVerdict::Kind::passed)
            evidence.passed.insert(value);
        else if (verdict->fails_with(symptom_))
            evidence.failed.insert(value);
        else if (evidence.others.insert(value).second && verdict->kind == CaseVerdict::Kind::failed)
            ++other_failures_;
        return true;
    }

    /// A fault that needs a rare value seems to begin at the size at which that value is first drawn.
    bool holds_for_other_data(std::size_t setting, const SizeEvidence& evidence) {
        const std::int64_t failing = *evidence.failed.begin();
        const std::int64_t passing =
            std::ranges::min(evidence.passed, {}, [&](std::int64_t value) { return std::abs(value - failing); });
        FuzzCase other = best_;
        ++other.seed;
        return fails(other.with_size(setting, failing)) && passes(other.with_size(setting, passing));
    }

    /// Tries the setting's cheaper values, and then those that put a rule to the test.
    SizeEvidence survey(std::size_t setting) {
        constexpr int most_rounds = 32;
        SizeEvidence evidence{.passed = {background_.sizes[setting]}, .failed = {best_.sizes[setting]}};
        const std::int64_t reach = 2 * std::max(best_.sizes[setting], background_.sizes[setting]) + 1;
        for (const std::int64_t value : values_to_try(subject_, best_.sizes, setting))
            if (value <= reach && !add_evidence(setting, value, evidence)) return evidence;

        for (int round = 0; round < most_rounds; ++round) {
            const std::optional<SizeRule> rule = infer_rule(subject_.settings()[setting].name, evidence);
            if (!rule) break;
            const SizeEvidence before = evidence;
            for (const std::int64_t value : rule->probes)
                if (!add_evidence(setting, value, evidence)) return evidence;
            if (evidence != before) continue;
            if (holds_for_other_data(setting, evidence)) confirmed_rule_ = rule;
            break;
        }
        return evidence;
    }

    /// Whether these smaller inputs still fail because of what is blamed: they show nothing new, and without that they
    /// pass.
    bool fails_for_same_reason(const FuzzCase& inputs, std::size_t lowered) {
        if (!subject_.allows(inputs.sizes) || !fails(inputs)) return false;
        const CaseVerdict* present = runner_.verdict_of(best_);
        if (!present || runner_.verdict_of(inputs)->kinds_of_error > present->kinds_of_error) return false;
        FuzzCase control{inputs.sizes, {}, background_.seed};
        if (!blames_data()) {
            for (const std::size_t setting : blamed_)
                if (setting != lowered) control.sizes[setting] = background_.sizes[setting];
            if (control == inputs) return true;
        }
        return passes(control);
    }

    /// Climbs from 1 by doubling to the first value that fails, and then bisects the last step.
    void lower(std::size_t setting) {
        const auto attempt = [&](std::int64_t value) {
            FuzzCase smaller = best_.with_size(setting, value);
            if (!subject_.allows(smaller.sizes))
                smaller.sizes[setting] = subject_.nearest_allowed(smaller.sizes, setting, 1).value_or(value);
            if (smaller.sizes[setting] >= best_.sizes[setting] || !fails_for_same_reason(smaller, setting))
                return false;
            best_ = std::move(smaller);
            return true;
        };
        std::int64_t too_low = 0;
        for (std::int64_t value = 1; value < best_.sizes[setting] && !attempt(value); value *= 2) too_low = value;
        while (best_.sizes[setting] - too_low > 1) {
            const std::int64_t middle = too_low + (best_.sizes[setting] - too_low) / 2;
            if (!attempt(middle)) too_low = middle;
        }
    }

    CaseRunner& runner_;
    const Subject& subject_;
    const FuzzCase& background_;
    FuzzCase best_;
    const Symptom symptom_;
    std::vector<std::size_t> blamed_;  ///< The settings that must differ from the background.
    std::optional<SizeRule> confirmed_rule_;
    std::int64_t other_failures_ = 0;  ///< Among the values behind the rule.
};

}  // namespace

ShrunkFailure shrink(CaseRunner& runner, const Subject& subject, const FuzzCase& background, const FuzzCase& failing,
                     const Symptom& symptom) {
    return Shrinker(runner, subject, background, failing, symptom).run();
}

}  // namespace runner::fuzzing
