#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"
#include "activation/table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/table_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// Each lane finds its piece by bisection, and then σ and σ′ by Horner's rule.
struct Tabulated {
  ActivationTable::Window window;

  HWY_INLINE Vec operator()(Vec& value, Vec /*spread*/) const {
    const hn::RebindToSigned<Tag> places;
    constexpr Size width = ActivationTable::width;
    const double* rows = window.rows;
    auto piece = hn::Zero(places);
    for (Size count = window.count; count > 1; count -= count / 2) {
      const Vec end =
          hn::GatherIndex(tag, rows + (count / 2 - 1) * width + ActivationTable::end_column, piece);
      const auto is_further = hn::RebindMask(places, hn::Gt(value, end));
      piece = hn::Add(piece, hn::IfThenElseZero(is_further, hn::Set(places, count / 2 * width)));
    }
    const Vec offset = hn::Sub(value, hn::GatherIndex(tag, rows + ActivationTable::anchor_column, piece));
    const double* coefficients = rows + ActivationTable::first_coefficient;
    Vec sum = hn::GatherIndex(tag, coefficients + window.degree, piece), slope = hn::Zero(tag);
    for (Size k = window.degree - 1; k >= 0; --k) {
      slope = hn::MulAdd(slope, offset, sum);
      sum = hn::MulAdd(sum, offset, hn::GatherIndex(tag, coefficients + k, piece));
    }
    const auto is_inside = hn::And(hn::Ge(value, splat(window.least)), hn::Le(value, splat(window.most)));
    value = hn::IfThenElse(is_inside, sum, splat(std::nan("")));
    return hn::IfThenElse(is_inside, slope, splat(std::nan("")));
  }
};

void apply_table(const Heights& any) {
  const auto window_of = [](const auto& heights) {
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (Size row = 0; row < heights.rows; ++row) {
      const auto* values = heights.values + row * heights.value_stride;
      for (Size column = 0; column < heights.columns; ++column) {
        least = std::min<double>(least, values[column]);
        most = std::max<double>(most, values[column]);
      }
    }
    return heights.activation.table->window(least, most);
  };
  activate(any, Tabulated{std::visit(window_of, any)});
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_table);

extern constinit const ActivationFunction table_activation{
    .name = "",
    .apply = simd::apply_table,
    .second_derivative = [](const Activated& at) { return at.activation.table->derivative(2, at.height); },
    .is_tabulated = true};

}  // namespace rhoflow
#endif
