#include "job/init/kernel_drafter.hpp"

#include <fmt/core.h>

#include "job/init/draft.hpp"
#include "job/init/guesses.hpp"
#include "job/init/search.hpp"
#include "job/init/source_hints.hpp"
#include "manifest/manifest.hpp"
#include "manifest/yaml_writer.hpp"

namespace runner::drafting {
namespace {

/// A comment that a message cannot break out of.
std::string comment_on(const Finding& finding) {
    std::string text = fmt::format("{} at {}:{}", name_of(finding.code),
                                   Path(finding.location.file).filename().string(), finding.location.line);
    std::erase_if(text, [](unsigned char c) { return c < ' '; });
    return text;
}

class KernelDrafter {
public:
    KernelDrafter(const InitRequest& request, DraftSubject subject, JobRunner& runner, Clock::time_point start)
        : request_(request),
          subject_(std::move(subject)),
          runner_(runner),
          start_(start),
          inputs_(subject_.program, subject_.body, known_values()) {}

    DraftedManifest run(double seconds_to_search) {
        const FitSearch search = find_fits(seconds_to_search);
        std::optional<DraftedManifest> first;
        for (DraftFit fit : std::span(search.fits).first(std::min<std::size_t>(search.fits.size(), 3))) {
            DraftOptions options = options_for(fit);
            const std::optional<Finding> failure = run_and_mend(fit, options);
            if (!failure) guess_expect(fit, options);
            options.set = subject_.params;
            DraftedManifest draft{heading(search, fit, failure) + text_of(fit, options, false), failure, fit.flaws};
            if (!failure) return draft;
            if (!first) first = std::move(draft);
            if (seconds_since(start_) > seconds_to_draft) break;
        }
        return *first;
    }

private:
    const Kernel& kernel() const { return subject_.program.kernels[0]; }

    Settings known_values() const {
        Settings known = subject_.own.arguments;
        // Counts of iterations are chosen for a GPU.
        std::erase_if(known, [](const auto& setting) { return whole_number(setting.second) > 16; });
        for (const auto& setting : subject_.params)
            if (finite_number(setting.second)) put_setting(known, setting);
        return known;
    }

    /// The sizes from the command line that are small enough to try.
    Settings small_settings() const {
        Settings small = subject_.params;
        std::erase_if(small, [&](const auto& setting) {
            return std::ranges::count(inputs_.sizes, setting.first, &SizeInput::name) > 0 &&
                   whole_number(setting.second).value_or(-1) > 512;
        });
        return small;
    }

    FitSearch find_fits(double seconds) {
        std::vector<Dim3> hints;
        if (subject_.own.block) hints.push_back(*subject_.own.block);
        if (const auto written = block_in_body()) hints.push_back(*written);
        const std::vector<Dim3> blocks = block_candidates(kernel(), hints);
        FitSearch search;
        try {
            TrialRig rig(subject_.program, inputs_);
            if (!inputs_.has_tensor_map) search = search_for_fit(rig, blocks, subject_.own, small_settings(), seconds);
        } catch (const Error&) {
            search = {};  // The draft's own run says what the CPU device cannot do.
        }
        if (search.fits.empty()) search.fits = {untried_fit(inputs_, blocks[0])};
        expose_missing_guard(search.fits[0]);
        if (search.fits[0].error) search.fits.resize(1);
        return search;
    }

    /// A kernel that takes one size, has a thread for each element, and never reads the size, has lost its `if (i <
    /// n)`.
    void expose_missing_guard(DraftFit& fit) const {
        if (inputs_.sizes.size() != 1 || inputs_.sizes[0].is_read || fit.multiples.size() != 1 ||
            fit.multiples[0].second != fit.setup.block.x || !kernel().facts.reads_block_size[0] ||
            kernel().facts.barriers > 0)
            return;
        fit.setup.sizes = {10007};
        fit.multiples.clear();
        fit.error = Finding{Code::out_of_bounds};
    }

    std::optional<Dim3> block_in_body() const {
        const std::vector<const Token*> sizes = block_size_in_body(subject_.body, kernel().facts);
        Dim3 block;
        for (int axis = 0; axis < std::ssize(sizes); ++axis)
            block[axis] = static_cast<std::int64_t>(*whole_number(sizes[axis]->text));
        return sizes.empty() ? std::nullopt : std::optional(block);
    }

    DraftOptions options_for(const DraftFit& fit) {
        DraftOptions options{.set = small_settings()};
        if (block_in_body() != fit.setup.block) return options;
        // By its macro's name where the manifest can set that, so that the launch follows it.
        const Unit& unit = *subject_.source->unit;
        Settings& defines = subject_.compile.defines;
        for (const Token* size : block_size_in_body(subject_.body, kernel().facts)) {
            const std::string written = unit.files[size->file].text.substr(size->begin, size->end - size->begin);
            if (std::ranges::count(unit.defaults, written, &Settings::value_type::first) > 0)
                put_setting(defines, {written, std::string(size->text)});
            options.block.emplace_back(std::ranges::count(defines, written, &Settings::value_type::first) > 0
                                           ? written
                                           : std::string(size->text));
        }
        return options;
    }

    /// For a trial, paths stay as they were given, so that the compile cache has the kernel.
    std::string text_of(const DraftFit& fit, const DraftOptions& options, bool is_trial) const {
        const auto path_in_manifest = [&](const Path& path) -> std::string {
            if (is_trial) return path;
            return request_.folder ? std::filesystem::proximate(path, *request_.folder)
                                   : std::filesystem::weakly_canonical(std::filesystem::absolute(path));
        };
        const SourceRequest& compile = subject_.compile;
        std::string text =
            fmt::format("source: {}\nkernel: {}\n", manifest::yaml_scalar(path_in_manifest(compile.source)),
                        manifest::yaml_scalar(subject_.kernel));
        std::vector<std::string> folders;
        for (const Path& folder : compile.include_folders) folders.push_back(path_in_manifest(folder));
        if (!folders.empty()) text += fmt::format("include: {}\n", manifest::yaml_list(folders));
        if (!compile.options.empty()) text += fmt::format("options: {}\n", manifest::yaml_list(compile.options));
        if (!compile.defines.empty())
            text += fmt::format("defines: {}  # macros for the source\n", manifest::yaml_mapping(compile.defines));
        return text + write_draft(subject_.program, subject_.body, inputs_, fit, options);
    }

    Result run_draft(const DraftFit& fit, const DraftOptions& options) {
        Job job{.timeout_seconds = 2, .propose_fixes = false};
        job.manifest.path = "draft.yaml";
        try {
            job.manifest.parsed = std::make_shared<const manifest::Manifest>(
                manifest::parse_manifest(text_of(fit, options, true), job.manifest.path));
        } catch (const Error& error) {
            job.manifest.refusal = finding_of(error);
        }
        return runner_.run(job, {});
    }

    std::optional<Finding> failure_of(const DraftFit& fit, const DraftOptions& options) {
        for (const Finding& finding : run_draft(fit, options).findings)
            if (is_error(finding)) return finding;
        return std::nullopt;
    }

    /// What a kernel touches may depend on its data, and the trials had other data than the draft has.
    std::optional<Finding> run_and_mend(DraftFit& fit, DraftOptions& options) {
        std::optional<Finding> failure = failure_of(fit, options);
        for (int round = 0; round < 4 && failure && !fit.error && seconds_since(start_) < seconds_to_draft; ++round) {
            const BufferInput* buffer = inputs_.buffer_at(failure->argument);
            if (failure->code == Code::unwritten_output && !options.fills_outputs)
                options.fills_outputs = true;
            else if (failure->code == Code::out_of_bounds && buffer && failure->index > 0)
                enlarge_buffer(fit, buffer - inputs_.buffers.data());
            else
                break;
            failure = failure_of(fit, options);
        }
        return failure;
    }

    void guess_expect(const DraftFit& fit, DraftOptions& options) {
        for (const ExpectGuess& guess : expect_guesses(subject_.program, inputs_, fit)) {
            if (seconds_since(start_) > seconds_to_draft) return;
            DraftOptions trial = options;
            trial.guesses[guess.buffer] = guess.expression;
            trial.applies_guesses = true;
            if (run_draft(fit, trial).status != Status::pass) continue;
            options.guesses = trial.guesses;
            return;
        }
    }

    /// The source's own launch may be the very bug that the user is after, and a draft that runs would hide it.
    std::string departure_from_source(const DraftFit& fit) const {
        const OwnLaunch& own = subject_.own;
        if (!own.block) return {};
        if (const Dim3& block = *own.block; block != fit.setup.block)
            return fmt::format("# The source launches blocks of {}. To try those, run with --block {},{},{}.\n",
                               to_string(block), block.x, block.y, block.z);
        const bool needs_shared = subject_.program.kernels[0].facts.uses_dynamic_shared && fit.shared_bytes.is_exact;
        // With a size in it, the source's own sizes may need less than the draft's.
        if (!needs_shared || !fit.shared_bytes.factors.empty() || !own.shared_bytes) return {};
        const std::int64_t touched = fit.shared_bytes.at(fit.setup.sizes);
        if (*own.shared_bytes >= touched) return {};
        return fmt::format(
            "# The source gives {0} bytes of dynamic shared memory, and the kernel touched {1}. To try that, run with "
            "--shared {0}.\n",
            *own.shared_bytes, touched);
    }

    std::string heading(const FitSearch& search, const DraftFit& fit, const std::optional<Finding>& failure) const {
        if (failure && failure->code == Code::unsupported_instruction)
            return fmt::format("# The shapes and the launch are guesses: the CPU device stopped with {}.\n",
                               comment_on(*failure));
        if (failure)
            return fmt::format("# This draft fails, with {}. That is a bug of the kernel, or a wrong guess here.\n",
                               comment_on(*failure));
        if (!fit.is_tried)
            return "# The shapes and the launch are guesses. This draft ran on the CPU device with no error.\n";
        std::string text =
            "# The shapes and the launch fit what the kernel touched on the CPU device, where this draft ran with no "
            "error";
        text += small_settings() == subject_.params ? ".\n" : " at small sizes.\n";
        text +=
            "# Hold them against what you mean, and give each output an `expect`: until then a run is `unverified`.\n";
        if (search.first_failure) {
            const auto& [setup, error] = *search.first_failure;
            std::vector<std::string> guess;
            if (setup.block != fit.setup.block) guess.push_back("a block of " + to_string(setup.block));
            for (std::size_t k = 0; k < setup.sizes.size(); ++k)
                if (!inputs_.sizes[k].is_stride && setup.sizes[k] != fit.setup.sizes[k])
                    guess.push_back(fmt::format("{} = {}", inputs_.sizes[k].name, setup.sizes[k]));
            if (setup.data != fit.setup.data) guess.emplace_back("other data");
            if (guess.empty()) guess.emplace_back("another grid");
            text += fmt::format("# With {} the kernel raised {}.\n", join(guess, ", "), comment_on(error));
        }
        return text + departure_from_source(fit);
    }

    const InitRequest& request_;
    DraftSubject subject_;
    JobRunner& runner_;
    Clock::time_point start_;
    KernelInputs inputs_;
};

}  // namespace

DraftedManifest draft_kernel(const InitRequest& request, DraftSubject subject, JobRunner& runner,
                             Clock::time_point start, double seconds) {
    return KernelDrafter(request, std::move(subject), runner, start).run(seconds);
}

void put_setting(Settings& settings, const Settings::value_type& setting) {
    const auto found = std::ranges::find(settings, setting.first, &Settings::value_type::first);
    if (found == settings.end())
        settings.push_back(setting);
    else
        found->second = setting.second;
}

}  // namespace runner::drafting
