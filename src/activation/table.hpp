#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "activation/function.hpp"

namespace rhoflow {

/// A user's σ as polynomial pieces, with what they show of its smoothness. The vector code reads it, so it
/// has no Eigen.
class ActivationTable {
 public:
  /// A piece is a row of numbers: σ(z) = Σ c_k (z − anchor)ᵏ for start < z ≤ end.
  static constexpr simd::Size start_column = 0, end_column = 1, anchor_column = 2, first_coefficient = 3;
  static constexpr simd::Size terms = 16, width = first_coefficient + terms;

  /// `rows` holds at least one piece, and each starts where the last ends.
  ActivationTable(std::string name, std::vector<double> rows);

  /// As a run file has it.
  const std::string& name() const { return name_; }
  const std::vector<double>& rows() const { return rows_; }

  /// The pieces that some heights need.
  struct Window {
    const double* rows;
    simd::Size count, degree;
    double least, most;  ///< Of the whole table. Outside them σ has overflowed, and is NaN.
  };
  /// Throws SolverFailure for a height beyond the table. If the table ends where σ overflows it does not
  /// throw, and σ is NaN there, so that a diverging trial step is just rejected.
  Window window(double least, double most) const;

  double derivative(int order, double z) const;

  /// Where the pieces meet.
  const std::vector<double>& knots() const { return knots_; }
  /// Those of them at which σ or one of its first derivatives may jump.
  const std::vector<double>& breaks() const { return breaks_; }
  bool has_kink() const { return has_kink_; }
  /// A place where σ itself jumps.
  std::optional<double> jump() const { return jump_; }
  /// If σ is linear between a few breaks.
  std::optional<SumOfRamps> as_ramps() const;

 private:
  const double* row(simd::Size piece) const { return rows_.data() + piece * width; }
  simd::Size piece_of(double z) const;
  void classify_knot(simd::Size knot, double unit);

  std::string name_;
  std::vector<double> rows_, knots_, breaks_;
  std::vector<simd::Size> degrees_;
  std::vector<Ramp> ramps_;
  bool has_kink_ = false;
  std::optional<double> jump_;
};

/// The derivative of a piece's polynomial at z, over the factorial of its order.
double taylor_coefficient(const double* row, int order, double z);

/// σ counts as jumping where it does so by more than this share of its size. Some libraries' softplus jumps
/// by 1e-10 of it.
inline constexpr double least_jump = 1e-7;

}  // namespace rhoflow
