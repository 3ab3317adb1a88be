#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace runner::test {

/// Sets a variable of this process's environment, for as long as it lives.
class EnvironmentSetting {
public:
    EnvironmentSetting(const char* name, const std::string& value) : name_(name) {
        if (const char* was = std::getenv(name)) was_ = was;
        setenv(name, value.c_str(), 1);
    }
    EnvironmentSetting(const EnvironmentSetting&) = delete;
    EnvironmentSetting& operator=(const EnvironmentSetting&) = delete;
    ~EnvironmentSetting() { was_ ? setenv(name_, was_->c_str(), 1) : unsetenv(name_); }

private:
    const char* name_;
    std::optional<std::string> was_;
};

}  // namespace runner::test
