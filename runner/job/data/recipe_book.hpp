#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "job/plan/plan.hpp"
#include "plugin/generate.hpp"

namespace runner {

/// A recipe made ready to run: how one column of an image gets its values.
struct Formula {
    enum class Kind { pattern, list, file, element, whole_buffer, host, reference };

    Kind kind = Kind::element;
    Location location;
    std::int64_t offset = 0;
    FormulaShape shape;
    std::uint64_t stream = 0;  ///< Of random numbers.

    std::uint32_t pattern = 0;
    const Recipe* recipe = nullptr;  ///< For a list, a file, a reference, or a plugin's own launch.
    Translation translation;
    int team = 0;  ///< The threads that share an element, with FormulaShape::teams.
    std::shared_ptr<const Program> program;
    std::shared_ptr<const HostLibrary> library;
};

/// The description of some device memory's contents. Images with the same key have the same bytes.
struct Image {
    std::string name;  ///< For messages: "the `init` of `a`".
    std::size_t buffer = 0;
    std::vector<std::int64_t> shape;
    std::int64_t elements = 0, stride = 0;
    const Image* base = nullptr;   ///< What it holds where no formula writes; poison without one.
    const Image* where = nullptr;  ///< The elements that its formulas write.
    bool after_launch = false;     ///< Its names mean the buffers after the launch, so it has no key.
    std::vector<Formula> formulas;
    std::string key;

    std::int64_t bytes() const { return elements * stride; }
    /// One formula writes all of it.
    bool is_plain() const { return formulas.size() == 1 && !where && formulas[0].shape.type.bytes() == stride; }
    bool has_noise() const { return formulas[0].shape.noise; }
};

/// The images that belong to one buffer. Null where the manifest has no such key.
struct BufferImages {
    struct OfField {
        const Image *check = nullptr, *total = nullptr;
    };

    const Image *initial = nullptr, *expected = nullptr, *where = nullptr;
    std::vector<OfField> fields;
};

/// Every `init`, `expect`, `check` and `where` of a plan, translated and compiled. It needs no device.
class RecipeBook {
public:
    /// Throws Error. The plan must outlive the book. Adds the plugins and data files to `inputs`, also when it throws.
    RecipeBook(const Plan& plan, std::uint64_t seed, bool wants_cubin, int threads, std::vector<std::string>& inputs);
    RecipeBook(const RecipeBook&) = delete;
    RecipeBook& operator=(const RecipeBook&) = delete;

    const Plan& plan() const { return plan_; }
    const BufferImages& of(std::size_t buffer) const { return buffers_[buffer]; }
    const std::deque<Image>& images() const { return images_; }
    /// What a name in a formula stands for. Null for a buffer as the launch left it.
    const Image* resolve(const Image& user, Translation::Use use) const;
    /// Changes with the code, the data or the seed.
    std::string fingerprint() const;

    /// The host code that does the work of the first buffer with an `expect`. Throws Error if there is none.
    Image baseline();

private:
    Image& add_image(std::size_t buffer, std::string_view key_name, std::int64_t stride);
    void add_buffer(std::size_t index);
    const Image* add_condition(std::size_t buffer, std::string_view key_name, const Expression& condition);
    void add_formula(Image& image, const Recipe& recipe, Type type, std::int64_t offset, bool for_expect);
    Formula expression_formula(const Image& image, const std::string& text, Type type, const Location& location,
                               bool for_expect);
    void compile(Formula& formula, bool wants_cubin) const;
    void compile_all(bool wants_cubin, int threads);
    void assign_key(Image& image, std::set<const Image*>& in_progress);

    const Plan& plan_;
    std::uint64_t seed_;
    ExpressionScope scope_;
    PluginSearch search_;
    std::deque<Image> images_;
    std::vector<BufferImages> buffers_;
};

}  // namespace runner
