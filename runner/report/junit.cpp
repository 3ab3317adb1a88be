#include <fmt/core.h>

#include <algorithm>

#include "report/escape.hpp"
#include "report/facts.hpp"
#include "report/report.hpp"
#include "report/sweep.hpp"

namespace runner {
namespace {

class Suite {
public:
    /// `outcome` is the element that tells a case from a pass: "failure", "error", "skipped", or empty.
    void add(const std::string& group, const std::string& name, double seconds, std::string_view outcome,
             std::string_view type, const std::string& message, const std::string& account,
             const std::string& output = {}) {
        ++tests_;
        failures_ += outcome == "failure";
        errors_ += outcome == "error";
        skipped_ += outcome == "skipped";
        seconds_ += seconds;
        cases_ += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n", attribute(group),
                              attribute(name), seconds);
        if (outcome == "skipped") cases_ += fmt::format("      <skipped message=\"{}\"/>\n", attribute(message));
        if (outcome == "failure" || outcome == "error")
            cases_ += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", outcome, type,
                                  attribute(message), escape_markup(account));
        else
            cases_ += fmt::format("      <system-out>{}</system-out>\n", escape_markup(account));
        if (!output.empty()) cases_ += fmt::format("      <system-err>{}</system-err>\n", escape_markup(output));
        cases_ += "    </testcase>\n";
    }

    std::string xml() const {
        const std::string counts =
            fmt::format(R"(name="runner" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")", tests_,
                        failures_, errors_, skipped_, seconds_);
        return fmt::format(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
            "</testsuite>\n</testsuites>\n",
            counts, cases_);
    }

private:
    static std::string attribute(const std::string& text) { return escape_markup(one_line(text)); }

    std::string cases_;
    int tests_ = 0, failures_ = 0, errors_ = 0, skipped_ = 0;
    double seconds_ = 0;
};

std::string_view element_for(const Result& run, const Report& report) {
    switch (run.status) {
        case Status::unverified: return "skipped";  // JUnit's only word for neither passed nor failed.
        case Status::fail: return "failure";
        case Status::rejected: return report.command == "tune" ? "skipped" : "failure";
        case Status::error: return "error";
        default: return "";
    }
}

/// Settings are part of the name, so that the sizes of a manifest and the configurations of a sweep stay apart.
std::string case_name(const Result& run, const std::vector<std::string>& axes) {
    Settings settings = run.settings;
    for (const std::string& axis : axes)
        if (std::ranges::count(settings, axis, &Settings::value_type::first) == 0)
            settings.emplace_back(axis, value_on(run, axis));
    return settings.empty() ? run.manifest : fmt::format("{} ({})", run.manifest, describe(settings));
}

}  // namespace

std::string to_junit(const Report& report) {
    Suite suite;
    const std::string group = "runner." + report.command;
    const std::vector<std::string> axes = report.command == "tune" ? axes_of(report) : report.varied;
    for (const Result& run : report.runs) {
        const Finding* finding = decisive_finding(run);
        suite.add(group, case_name(run, axes), run.seconds, element_for(run, report),
                  finding ? name_of(finding->code) : name_of(run.status),
                  finding ? finding->message : fmt::format("{}: {}", name_of(run.status), verdict_of(run)),
                  format_result(run, {}), run.kernel_output);
    }
    // What went wrong with the command itself must turn a CI page red too.
    for (const Finding& finding : report.findings)
        if (is_error(finding.code))
            suite.add(group, "the report as a whole", 0, "error", name_of(finding.code), finding.message,
                      format_finding(finding, {}));
    if (!report.complete && !has_error(report.findings))
        suite.add(group, "the report as a whole", 0, "error", "incomplete", "some runs are missing", "");
    return suite.xml();
}

}  // namespace runner
