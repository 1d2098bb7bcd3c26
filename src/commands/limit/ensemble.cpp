#include "commands/limit/ensemble.hpp"

#include <algorithm>

#include "commands/limit/refiner.hpp"

namespace rhoflow {

Ensemble::Ensemble(Index size, bool may_branch, double fall)
    : may_branch_(may_branch),
      fastest_fall_(fall),
      fall_(fall),
      whole_(size),
      doubling_(size),
      largest_(Vector::Zero(size)),
      time_change_(largest_),
      probe_change_(largest_) {}

void Ensemble::add(const Vector& whole) {
  largest_ = count() == 0 ? whole : larger_of(largest_, whole);
  whole_.add(whole);
}

void Ensemble::add(const Vector& whole, const Vector& halves) {
  add(whole);
  doubling_.add(whole - halves);
}

void Ensemble::limit_fall(double factor) {
  fall_ = std::clamp(factor, slowest_fall, fastest_fall_);
}

void Ensemble::add_time_check(const Vector& change) {
  time_change_ = time_change_.cwiseMax(change.cwiseAbs());
}

void Ensemble::add_probe_check(const Vector& change) {
  probe_change_ = probe_change_.cwiseMax(change.cwiseAbs());
}

// The quadrature errors of the halves average to the whole's, so Δ has no term of first order in them: it is
// the change in the bias over one doubling. The bias is the sum of that change over all further doublings,
// Δ/(q − 1). What the whole and the halves both miss is the probes' to find.
//
// Where runs take different branches their mean is none of them, however many there are. The quadrature
// errors then do not cancel, and the deviation of Δ counts in full.
Vector Ensemble::bias() const {
  Vector of_width = doubling_.mean().cwiseAbs() / (fall_ - 1);
  if (may_branch_) of_width = of_width.cwiseMax(branching_margin * doubling_.deviation());
  return of_width + probing_margin * probe_change_;
}

Vector Ensemble::stepping() const {
  return stepping_margin * time_change_;
}

void Ensemble::serialise(Archive& archive) {
  const Index size = largest_.size();
  whole_.serialise(archive, "");
  doubling_.serialise(archive, "doubling_");
  if (count() < doubling_.count()) throw std::out_of_range("count");
  exchange_sized(archive, "largest", largest_, size);
  archive("fall", fall_);
  if (!(fall_ >= slowest_fall)) throw std::out_of_range("fall");
  exchange_sized(archive, "time_change", time_change_, size);
  exchange_sized(archive, "probe_change", probe_change_, size);
}

}  // namespace rhoflow
