#pragma once

#include "activation/gaussian/neuron.hpp"
#include "activation/gaussian/sphere_law.hpp"

namespace rhoflow {

/// Expands σ(h) and σ′(h), at heights h = centre + spread · η, in the orthonormal polynomials p_n of η.
class Averager {
 public:
  /// All the centres and spreads that it will be given lie within these.
  struct Range {
    double least_centre, most_centre, most_spread;

    static Range of(const Eigen::ArrayXd& centres, const Eigen::ArrayXd& spreads);
  };
  /// How a break of σ is integrated, where there is no closed form.
  enum class Breaks {
    cut,      ///< On panels that end at it. The result is smooth, and takes some microseconds.
    ignored,  ///< On a fixed fine rule. Its error changes sign from one height to the next, so it suits sums.
    ignored_finely,  ///< The same on a finer rule, whose difference from that shows its error.
  };

  /// Of some function F of the height: row n of `terms` is E[F p_n], with a column for each centre.
  struct Expansion {
    Matrix terms;
    Eigen::RowVectorXd squares;  ///< E F²
  };
  struct Expansions {
    Expansion value, slope, radial;  ///< Of σ, σ′ and h σ′.
  };
  /// Which series are computed. Each includes those before it, and the first includes the mean of σ.
  enum class Wanted { slope, value, radial };

  /// `precision` is relative to the size of σ. The law and the integrand must outlive this.
  Averager(const SphereLaw& law, const Integrand& integrand, Index terms, double precision,
           const Range& range, Breaks breaks = Breaks::cut);

  /// E σ(h). No spread may be negative, here or below.
  Eigen::ArrayXd means(const Eigen::ArrayXd& centres, const Eigen::ArrayXd& spreads) const;
  Expansions expand(const Eigen::ArrayXd& centres, const Eigen::ArrayXd& spreads,
                    Wanted wanted = Wanted::value) const;

 private:
  /// A rule for η, with its weights times each p_n as the rows of `basis`.
  struct Projection {
    Eigen::ArrayXd nodes;
    Matrix basis;
  };

  std::optional<double> wave_number(double precision, const Range& range) const;
  Projection projection(NormalRule of_normal, Index terms) const;
  Projection cut_projection(double centre, double spread) const;
  void project(const Projection& rule, const Eigen::ArrayXd& centres, const Eigen::ArrayXd& spreads,
               Index first, Expansions& out) const;
  void expand_ramp(const Eigen::ArrayXd& centres, const Eigen::ArrayXd& spreads, Expansions& out) const;

  const SphereLaw& law_;
  const Integrand& integrand_;
  Index terms_;
  double reach_;
  bool is_sum_of_ramps_ = false, is_homogeneous_ = false;
  std::optional<Projection> shared_;  ///< If one rule serves every height.
};

}  // namespace rhoflow
