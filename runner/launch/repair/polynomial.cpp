#include "launch/repair/polynomial.hpp"

#include <algorithm>

namespace runner {

Polynomial::Polynomial(double factor, Variables variables) {
    if (factor != 0) terms_[variables] = factor;
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
    Polynomial sum = *this;
    for (const auto& [variables, factor] : other.terms_)
        if ((sum.terms_[variables] += factor) == 0) sum.terms_.erase(variables);
    return sum;
}

Polynomial Polynomial::operator*(double factor) const { return times(Polynomial(factor)).value(); }

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
    Polynomial product;
    for (const auto& [left, left_factor] : terms_)
        for (const auto& [right, right_factor] : other.terms_) {
            if ((left & right) || ((left & indices) && (right & indices))) return std::nullopt;
            product = product + Polynomial(left_factor * right_factor, left | right);
        }
    return product;
}

bool Polynomial::uses(Variables variables) const {
    return std::any_of(terms_.begin(), terms_.end(), [&](const auto& term) { return term.first & variables; });
}

Polynomial Polynomial::slope(Variables index) const {
    Polynomial slope;
    for (const auto& [variables, factor] : terms_)
        if (variables & index) slope.terms_[variables & ~index] = factor;
    return slope;
}

double Polynomial::at(const Launch& launch) const {
    double sum = 0;
    for (auto [variables, product] : terms_) {
        if (variables & indices) continue;
        for (int axis = 0; axis < 3; ++axis) {
            if (variables & block_size(axis)) product *= static_cast<double>(launch.block[axis]);
            if (variables & grid_size(axis)) product *= static_cast<double>(launch.grid[axis]);
        }
        sum += product;
    }
    return sum;
}

}  // namespace runner
