#include "models/two_layer/kinks/gate_problem.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// The least squared sine between a new plane and the span of the sliding ones. A plane that is only guessed
// to be sliding must be clearly independent, to keep the factor well conditioned. One that the force is
// pushing the particle through must join if rounding allows it at all.
constexpr double guessed_pivot = 1e-8;
constexpr double needed_pivot = 1e-14;

}  // namespace

GateProblem::GateProblem(const Planes& planes) : planes_(&planes), force_(planes.width()), set_(planes) {}

void GateProblem::reset(const double* force, double gross, const Pulls& pulls) {
  std::copy_n(force, force_.size(), force_.data());
  if (pulls.everywhere.size() > 0) force_ += pulls.everywhere;
  gross_ = gross + pulls.gross_everywhere;
  pulls_ = &pulls;
  set_.clear();
  sliding_.clear();
  resting_.clear();
  is_shortest_ = true;
}

void GateProblem::set_pull(Contact& contact, double pull) {
  const double change = pull - contact.pull;
  simd::add_listed(planes_->normals(), &contact.plane, 1, &change, force_.data());
  gross_ += std::abs(change);
  contact.pull = pull;
  is_shortest_ = false;
}

// A particle is seldom on an attracting plane unless it slides there, so that is the guess.
void GateProblem::start_on(Index plane) {
  Contact contact{plane, pulls_->above[plane], pulls_->below[plane], 0};
  const double shut = std::min(std::max(0.0, contact.above), contact.below);
  if (contact.attracts() && shut != 0) set_pull(contact, shut);
  (contact.attracts() && set_.add(plane, guessed_pivot) ? sliding_ : resting_).push_back(contact);
  is_shortest_ = false;
}

void GateProblem::arrive_on(Index plane, double side) {
  const double above = pulls_->above[plane], below = pulls_->below[plane];
  resting_.push_back({plane, above, below, side > 0 ? above : below});
}

// The active-set step: moves the sliding pulls in a straight line towards their least-squares values. A pull
// that reaches a bound on the way leaves the sliding set, and the rest are solved again.
void GateProblem::shorten_force() {
  while (!sliding_.empty()) {
    const double* changes = set_.cancelling(force_.data());
    double share = 1;
    Index blocker = -1;
    for (Index k = 0; k < set_.size(); ++k) {
      const Contact& contact = sliding_[k];
      const double room = (changes[k] > 0 ? contact.below : contact.above) - contact.pull;
      if (std::abs(room) < share * std::abs(changes[k])) {
        share = std::abs(room / changes[k]);
        blocker = k;
      }
    }
    numbers_.resize(sliding_.size());
    for (Index k = 0; k < set_.size(); ++k) {
      Contact& contact = sliding_[k];
      const double pull = k == blocker
                              ? (changes[k] > 0 ? contact.below : contact.above)
                              : std::clamp(contact.pull + share * changes[k], contact.above, contact.below);
      numbers_[k] = pull - contact.pull;
      gross_ += std::abs(numbers_[k]);
      contact.pull = pull;
    }
    simd::add_listed(planes_->normals(), set_.members().data(), set_.size(), numbers_.data(), force_.data());
    if (blocker < 0) break;
    resting_.push_back(sliding_[blocker]);
    sliding_.erase(sliding_.begin() + blocker);
    set_.remove(blocker);
  }
  is_shortest_ = true;
}

void GateProblem::measure_rates() {
  listed_.clear();
  for (const Contact& contact : resting_) listed_.push_back(contact.plane);
  numbers_.resize(listed_.size());
  simd::listed_dots(planes_->normals(), listed_.data(), std::ssize(listed_), force_.data(), numbers_.data());
  for (std::size_t k = 0; k < resting_.size(); ++k) {
    resting_[k].rate = std::abs(numbers_[k]) > noise() ? numbers_[k] : 0;
  }
}

namespace {

// The speed at which the force takes the particle to a side whose pull it does not include; 0 if consistent.
double violation(const Contact& contact) {
  return contact.pull == (contact.rate > 0 ? contact.above : contact.below) ? 0 : std::abs(contact.rate);
}

template <class Filter>
auto worst_of(std::vector<Contact>& contacts, const Filter& counts) {
  auto worst = contacts.end();
  for (auto contact = contacts.begin(); contact != contacts.end(); ++contact) {
    if (counts(*contact) && violation(*contact) > (worst == contacts.end() ? 0 : violation(*worst)))
      worst = contact;
  }
  return worst;
}

}  // namespace

// Frees the attracting contact with the largest violation. In exact arithmetic that shortens the force. If it
// does not, the violation was rounding, and the plane is barred until another is freed.
bool GateProblem::free_worst() {
  const auto worst = worst_of(resting_, [](const Contact& c) { return c.attracts() && !c.barred; });
  if (worst == resting_.end()) return false;
  if (!set_.add(worst->plane, needed_pivot)) {
    worst->barred = true;
    return true;
  }
  const Contact freed = *worst;
  sliding_.push_back(freed);
  resting_.erase(worst);
  const std::size_t others = resting_.size();
  shorten_force();
  const bool bounced =
      resting_.size() > others && resting_.back().plane == freed.plane && resting_.back().pull == freed.pull;
  if (bounced) {
    resting_.back().barred = true;
  } else {
    for (Contact& contact : resting_) contact.barred = false;
  }
  return true;
}

bool GateProblem::settle_attracting() {
  if (!is_shortest_) shorten_force();
  for (Contact& contact : resting_) contact.barred = false;
  for (Index budget = 100 + 30 * std::ssize(resting_) + 30 * set_.size(); budget > 0; --budget) {
    if (resting_.empty()) return true;
    measure_rates();
    if (!free_worst()) return true;
  }
  return false;
}

// Gives the most violated repelling contact the pull of the side that the force leads to. Each such switch
// lengthens the least force, so the method cannot cycle.
bool GateProblem::follow_worst() {
  const auto worst = worst_of(resting_, [](const Contact& c) { return !c.attracts(); });
  if (worst == resting_.end()) return false;
  set_pull(*worst, worst->rate > 0 ? worst->above : worst->below);
  return true;
}

// A repelling plane in the span of the sliding ones has rate 0 whatever its pull, since their pulls
// compensate. With the pull of its other side they may reach their bounds, and the particle then escapes.
// Tries each such side.
bool GateProblem::escape_hidden() {
  for (std::size_t k = 0; k < resting_.size(); ++k) {
    const Contact& contact = resting_[k];
    if (contact.attracts() || contact.rate != 0 || set_.size() < 2) continue;
    if (set_.add(contact.plane, guessed_pivot)) {
      set_.remove(set_.size() - 1);
      continue;
    }
    for (const double pull : {contact.above, contact.below}) {
      if (pull == contact.pull) continue;
      GateProblem trial = *this;
      trial.set_pull(trial.resting_[k], pull);
      if (!trial.settle_attracting() || trial.force_.norm() <= force_.norm() + 100 * trial.noise()) continue;
      *this = std::move(trial);
      return true;
    }
  }
  return false;
}

bool GateProblem::settle() {
  for (Index budget = 100 + 10 * std::ssize(resting_); budget > 0; --budget) {
    if (!settle_attracting()) return false;
    if (follow_worst() || escape_hidden()) continue;
    for (Contact& contact : resting_) {
      if (violation(contact) > 0) contact.rate = 0;
    }
    return true;
  }
  return false;
}

}  // namespace rhoflow
