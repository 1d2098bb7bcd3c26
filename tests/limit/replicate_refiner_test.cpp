#include "commands/limit/replicate_refiner.hpp"

#include <doctest/doctest.h>

#include <atomic>

#include "support/random.hpp"
#include "support/toy_model.hpp"

namespace rhoflow::testing {
namespace {

// Its f is a noise of the replicate's own at every point, plus a bias.
class NoisyModel : public LinearFit {
 public:
  NoisyModel(Data data, Index index, double bias) : data_(std::move(data)), index_(index), bias_(bias) {}

  const Data& data() const override { return data_; }
  Vector function(const Vector& /*weights*/, const Matrix& inputs) const override {
    return Random(0, Purpose::replicates, index_).normal_vector(inputs.rows()).array() + bias_;
  }

 private:
  Data data_;
  Index index_;
  double bias_;
};

// The bias falls as 1/m, so the limit is 0.
class KnownFamily : public Family {
 public:
  KnownFamily(const Config& config, double bias) : config_(config), data_(LinearFit().data()), bias_(bias) {
    data_.points = Matrix::Zero(256, 2);
  }

  const Data& data() const override { return data_; }
  Curves curves() const override { return {config_, data_, {}, {.has_objective = false}}; }
  Scaling scaling(double /*accuracy*/) const override { return {.least_width = 32, .first_tolerance = 1e-3}; }
  bool fit(const LimitLevel& /*level*/, Index /*runs*/, const Communicator& /*ranks*/) const override {
    return true;
  }

  std::vector<Member> members(const Study& /*study*/, const Draw& draw) const override {
    std::vector<Member> members;
    if (draw.role == Role::probe_check) return members;
    const bool is_half = draw.role == Role::first_half || draw.role == Role::second_half;
    halves += is_half ? 1 : 0;
    members.push_back({std::make_unique<NoisyModel>(
        data_, draw.index, (is_half ? 2 : 1) * bias_ / static_cast<double>(draw.width))});
    return members;
  }

  mutable std::atomic<int> halves = 0;

 private:
  const Config& config_;
  Data data_;
  double bias_;
};

TEST_CASE("only a slight bias spares the later replicates their halves, and the bars hold either way") {
  const Config config = parse_config("", {"solver.method=dopri5", "solver.until=1", "output.frames=2"});
  for (const double bias : {0.01, 3.0}) {
    std::vector<Vector> errors;
    for (const std::vector<Index>& parts : {std::vector<Index>{40}, {2, 4, 8, 40}}) {
      const KnownFamily family(config, 64 * bias);
      Study study{config, family.data(), family.curves(), 1, {}, nullptr};
      const auto refiner = family.refiner(study);
      for (const Index count : parts) {
        LimitLevel level{.width = 64, .replicates = count, .tolerance = 1e-3};
        refiner->measure(level);
      }
      CHECK_EQ(family.halves, bias < 0.1 ? 4 : 80);
      const auto [value, error] = refiner->estimate();
      const Part& function = *study.curves.parts().named("function");
      CHECK_GT((function.of(value).array().abs() <= function.of(error).array()).cast<double>().mean(), 0.93);
      errors.push_back(error);
    }
    CHECK(errors[0] == errors[1]);
  }
}

TEST_CASE("an error that rises with the width is no success, however many replicates then lower it") {
  const LimitLevel first{.width = 128, .replicates = 8, .error = 1e-3, .scatter = 1e-3};
  CHECK(is_rising({first, {.width = 256, .replicates = 8, .error = 2e-3, .scatter = 2e-3}}));
  CHECK(is_rising({first, {.width = 256, .replicates = 128, .error = 5e-4, .scatter = 5e-4}}));
  CHECK_FALSE(is_rising({first, {.width = 256, .replicates = 8, .error = 6e-4, .scatter = 6e-4}}));
}

}  // namespace
}  // namespace rhoflow::testing
