#pragma once

#include <boost/locale/utf.hpp>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

namespace runner {

/// Calls `visit(code_point, bytes)` for each character. A byte that is not UTF-8 comes alone, with no code point.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
    namespace utf = boost::locale::utf;
    while (!text.empty()) {
        const char* end = text.data();
        const utf::code_point point = utf::utf_traits<char>::decode(end, text.data() + text.size());
        const bool valid = point != utf::illegal && point != utf::incomplete;
        const std::string_view bytes = text.substr(0, valid ? end - text.data() : 1);
        visit(valid ? std::optional<char32_t>(point) : std::nullopt, bytes);
        text.remove_prefix(bytes.size());
    }
}

inline void append_character(std::string& text, char32_t point) {
    boost::locale::utf::utf_traits<char>::encode(point, std::back_inserter(text));
}

}  // namespace runner
