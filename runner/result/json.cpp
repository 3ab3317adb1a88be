#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "result/json_fields.hpp"
#include "result/utf8.hpp"

namespace runner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int deepest_nesting = 64;

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;
template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;

// JSON holds only Unicode, while paths and a kernel's output are any bytes. A stray byte travels as a private-use
// character; so do the bytes of those characters themselves, which keeps the mapping one to one.
constexpr char32_t stray_bytes = 0xEF00;
bool stands_for_byte(char32_t point) { return point >= stray_bytes + 0x80 && point <= stray_bytes + 0xFF; }

std::string to_unicode(std::string_view raw) {
    std::string text;
    for_each_character(raw, [&](std::optional<char32_t> point, std::string_view bytes) {
        if (point && !stands_for_byte(*point))
            text += bytes;
        else
            for (const unsigned char byte : bytes) append_character(text, stray_bytes + byte);
    });
    return text;
}

std::string from_unicode(std::string_view text) {
    std::string raw;
    for_each_character(text, [&](std::optional<char32_t> point, std::string_view bytes) {
        if (point && stands_for_byte(*point))
            raw += static_cast<char>(*point - stray_bytes);
        else
            raw += bytes;
    });
    return raw;
}

/// Settings that are numbers stand as numbers. Where that loses the spelling ("0.50"), a second object keeps it.
std::string spellings_key(std::string_view key) { return fmt::format("{}_as_written", key); }

/// A check stands as its name, with this after it if it covered only a sample of the blocks.
constexpr std::string_view sample_suffix = ":sample";

std::string spelling_of(const Check& check) {
    if (check.blocks == Check::Blocks::all) return check.name;
    return check.name + std::string(sample_suffix);
}

Check check_spelled(std::string_view text) {
    if (!text.ends_with(sample_suffix)) return Check(text);
    text.remove_suffix(sample_suffix.size());
    return Check(text, Check::Blocks::sample);
}

class Writer {
public:
    template <class T>
    static Json write(const T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            return to_unicode(value);
        } else if constexpr (std::is_enum_v<T>) {
            return std::string(name_of(value));
        } else if constexpr (std::is_floating_point_v<T>) {
            return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
        } else if constexpr (std::is_integral_v<T>) {
            return value;
        } else if constexpr (std::is_same_v<T, Check>) {
            return write(spelling_of(value));
        } else if constexpr (std::is_same_v<T, Dim3>) {
            return write(std::vector{value.x, value.y, value.z});
        } else if constexpr (is_optional<T>) {
            return write(*value);
        } else if constexpr (is_list<T>) {
            Json list = Json::array();
            for (const auto& each : value) list.push_back(write(each));
            return list;
        } else {
            Writer writer;
            json_format::fields(writer, const_cast<T&>(value));  // The lists are shared with Reader; we only read.
            return std::move(writer.object_);
        }
    }

    void always(const char* key, const auto& value) { put(key, write(value)); }
    void required(const char* key, const auto& value) { always(key, value); }
    void derived(const char* key, Json value) { put(key, std::move(value)); }

    template <class T>
    void optional(const char* key, const T& value) {
        if constexpr (is_optional<T>) {
            if (value) always(key, value);
        } else if constexpr (is_list<T>) {
            if (!value.empty()) always(key, value);
        } else {
            if (value != T{}) always(key, value);
        }
    }

    void always(const char* key, const Settings& settings) {
        Json values = Json::object(), spellings = Json::object();
        for (const auto& [name, text] : settings) {
            const bool may_be_number = text.find_first_not_of("0123456789+-.eE") == std::string::npos;
            const Json number = may_be_number ? Json::parse(text, nullptr, false) : Json();
            values[to_unicode(name)] = number.is_number() ? number : write(text);
            if (number.is_number() && number.dump() != text) spellings[to_unicode(name)] = text;
        }
        put(key, std::move(values));
        if (!spellings.empty()) put(spellings_key(key), std::move(spellings));
    }

private:
    // An ordered object copies its members whenever it grows.
    Writer() { object_.get_ref<Json::object_t&>().reserve(32); }

    void put(const std::string& key, Json value) { object_[key] = std::move(value); }

    Json object_ = Json::object();
};

/// `path` is put together as this unwinds, so that reading a good text builds none.
struct Malformed {
    std::string problem, path;
};

void expect(bool holds, const char* what) {
    if (!holds) throw Malformed{fmt::format("is not {}", what), ""};
}

class Reader {
public:
    template <class T>
    static void read(const Json& json, T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            expect(json.is_string(), "text");
            value = from_unicode(json.get_ref<const std::string&>());
        } else if constexpr (std::is_same_v<T, bool>) {
            expect(json.is_boolean(), "true or false");
            value = json.get<bool>();
        } else if constexpr (std::is_same_v<T, Code>) {
            const std::optional<Code> code = code_named(get<std::string>(json));
            expect(code.has_value(), "a finding's code that this version knows");
            value = *code;
        } else if constexpr (std::is_same_v<T, Status>) {
            const std::optional<Status> status = status_named(get<std::string>(json));
            expect(status.has_value(), "a status");
            value = *status;
        } else if constexpr (std::is_floating_point_v<T>) {
            expect(json.is_number() || json == "nan" || json == "inf" || json == "-inf", "a number");
            value = json.is_number() ? json.get<double>() : std::stod(get<std::string>(json));
        } else if constexpr (std::is_integral_v<T>) {
            expect(json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                             : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
                   "a whole number in range");
            value = json.get<T>();
        } else if constexpr (std::is_same_v<T, Check>) {
            value = check_spelled(get<std::string>(json));
        } else if constexpr (std::is_same_v<T, Dim3>) {
            const auto axes = get<std::vector<std::int64_t>>(json);
            expect(axes.size() == 3, "a list of three numbers");
            value = {axes[0], axes[1], axes[2]};
        } else if constexpr (is_optional<T>) {
            value = get<typename T::value_type>(json);
        } else if constexpr (is_list<T>) {
            expect(json.is_array(), "a list");
            value.resize(json.size());
            for (std::size_t i = 0; i < value.size(); ++i) within(i, [&] { read(json[i], value[i]); });
        } else {
            expect(json.is_object(), "an object");
            Reader reader(json);
            json_format::fields(reader, value);
        }
    }

    static void read(const Json& json, Settings& settings) {
        expect(json.is_object(), "an object");
        for (auto each = json.begin(); each != json.end(); ++each)
            settings.emplace_back(from_unicode(each.key()), each->is_string() ? get<std::string>(*each) : each->dump());
    }

    void optional(const char* key, auto& value) { always(key, value); }
    void derived(const char* /*key*/, const auto& /*value*/) {}

    void required(const char* key, auto& value) {
        if (!find(key)) throw Malformed{fmt::format("has no \"{}\"", key), ""};
        always(key, value);
    }

    template <class T>
    void always(const char* key, T& value) {
        if (const Json* member = find(key)) within(key, [&] { read(*member, value); });
        if constexpr (std::is_same_v<T, Settings>) {
            if (const Json* spellings = find(spellings_key(key)))
                for (const auto& [spelled, spelling] : get<Settings>(*spellings))
                    for (auto& [name, text] : value)
                        if (name == spelled) text = spelling;
        }
    }

private:
    explicit Reader(const Json& object) : object_(object) {}

    template <class T>
    static T get(const Json& json) {
        T value{};
        read(json, value);
        return value;
    }

    static void within(const auto& step, const auto& body) {
        try {
            body();
        } catch (Malformed& malformed) {
            malformed.path = fmt::format("/{}{}", step, malformed.path);
            throw;
        }
    }

    const Json* find(const std::string& key) const {
        const auto found = object_.find(key);
        return found == object_.end() || found->is_null() ? nullptr : &*found;
    }

    const Json& object_;
};

/// The library copies values recursively, so depth is bounded before it sees the text.
bool nests_too_deeply(std::string_view text) {
    int depth = 0;
    bool quoted = false;
    for (std::size_t i = 0; i < text.size() && depth <= deepest_nesting; ++i) {
        if (text[i] == '\\')
            ++i;
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted && (text[i] == '[' || text[i] == '{'))
            ++depth;
        else if (!quoted && (text[i] == ']' || text[i] == '}'))
            --depth;
    }
    return depth > deepest_nesting;
}

Error not_a_report(const std::string& file, std::string_view why, int line = 0) {
    return {Code::usage,
            fmt::format("{} is not a report: {}", file.empty() ? "the text" : file, why),
            {file, line},
            "`runner MANIFEST --json FILE` writes one"};
}

Json parse(std::string_view text, const std::string& file) {
    if (nests_too_deeply(text)) throw not_a_report(file, "it is nested too deeply");
    try {
        return Json::parse(text.begin(), text.end());
    } catch (const Json::parse_error& error) {
        const std::string_view before = text.substr(0, error.byte - 1);
        const char* why = text.empty() ? "it is empty" : before == text ? "it is cut short" : "it is not JSON";
        throw not_a_report(file, why, 1 + static_cast<int>(std::ranges::count(before, '\n')));
    } catch (const Json::out_of_range&) {
        throw not_a_report(file, "a number is too large");
    }
}

template <class T>
T read_as(const Json& json, const std::string& file) {
    T value;
    try {
        Reader::read(json, value);
    } catch (const Malformed& malformed) {
        const std::string place = malformed.path.empty() ? "it" : malformed.path;
        throw not_a_report(file, fmt::format("{} {}", place, malformed.problem));
    }
    return value;
}

}  // namespace

std::string to_json(const Report& report) { return Writer::write(report).dump(2) + '\n'; }
std::string to_json(const Result& result) { return Writer::write(result).dump(); }
std::string to_json(const Progress& progress) { return Writer::write(progress).dump(); }

Report report_from_json(std::string_view text, const std::string& file) {
    const Json json = parse(text, file);
    const auto format = json.find("format");
    if (format == json.end() || !format->is_number_unsigned() || *format == 0)
        throw not_a_report(file, "it has no \"format\" number");
    if (format->get<std::uint64_t>() > json_format::version)
        throw Error(Code::usage,
                    fmt::format("{} is a report of format {}; this runner reads format {}", file, format->dump(),
                                json_format::version),
                    {file}, "open it with the newer runner that wrote it");
    Report report = read_as<Report>(json, file);
    for (const std::vector<int>& ranking : report.rankings)
        for (const int run : ranking)
            if (run < 0 || run >= std::ssize(report.runs)) throw not_a_report(file, "it ranks a run that it lacks");
    return report;
}

Result result_from_json(std::string_view text, const std::string& file) {
    return read_as<Result>(parse(text, file), file);
}
Progress progress_from_json(std::string_view text) { return read_as<Progress>(parse(text, {}), {}); }

std::optional<std::vector<std::string>> strings_from_json(std::string_view text) {
    const Json json = Json::parse(text, nullptr, false);
    if (!json.is_array() || !std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_string))) return std::nullopt;
    return json.get<std::vector<std::string>>();
}

}  // namespace runner
