#include "store/replicate_file.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "store/datasets.hpp"
#include "store/memory_output.hpp"

namespace rhoflow {
namespace {

using namespace std::string_view_literals;

constexpr const char *times_dataset = "/limit/replicates/time", *steps_dataset = "/limit/replicates/steps";
constexpr const char *method_dataset = "/limit/replicates/method",
                     *tolerance_dataset = "/limit/replicates/tolerance";

// The groups that hold the limit's averages, or describe the whole measure.
constexpr std::array hidden{"/limit"sv,     "/diagnostics"sv,    "/function"sv,       "/kernels"sv,
                            "/field"sv,     "/representation"sv, "/stationarity"sv,   "/density"sv,
                            "/latest"sv,    "/overlaps"sv,       "/classification"sv, "/linearised"sv,
                            "/curvature"sv, "/terms"sv,          "/integrity"sv,      "/observed"sv};

class Replicate : public Datasets {
 public:
  Replicate(const OutputFile& limit, Index index) : whole_(limit.datasets()) {
    const Matrix times = limit.matrix(times_dataset), steps = limit.matrix(steps_dataset);
    const Vector mass = limit.values("/measure/mass");
    if (times.size() == 0 || mass.size() % times.cols() != 0 || steps.rows() != times.rows() ||
        steps.cols() != times.cols()) {
      limit.damaged("/limit/replicates");
    }
    count_ = mass.size() / times.cols();
    first_ = index * count_;
    while (frames_ < times.rows() && times(frames_, index) > times(frames_ - 1, index)) ++frames_;
    numbers_ = {{"/time", times.col(index).head(frames_)},
                {"/solver/steps", steps.col(index).head(frames_)},
                {"/solver/evaluations", Vector::Zero(frames_)},
                {"/kernels/time", Vector()},
                {"/measure/mass", mass.segment(first_, count_) * times.cols()}};
    if (limit.has("/measure/sign"))
      numbers_["/measure/sign"] = limit.part("/measure/sign", std::nullopt, first_, count_);
    Config keys = limit.config();
    keys.solver.tolerance = limit.values(tolerance_dataset).sum();
    texts_ = {{"/config", to_toml(keys)},
              {"/status", std::string(name(keys.until_stationary() ? Status::stationary : Status::finished))},
              {"/solver/method", limit.text(method_dataset)}};
  }

  bool has(const std::string& path) override {
    if (numbers_.contains(path) || texts_.contains(path) || path == "/kernels/points") return true;
    const std::string_view group = std::string_view(path).substr(0, path.find('/', 1));
    return std::ranges::count(hidden, group) == 0 && whole_->has(path);
  }

  std::vector<std::string> members(const std::string& group) override { return whole_->members(group); }

  std::vector<Index> shape(const std::string& dataset) override {
    if (numbers_.contains(dataset)) return {numbers_.at(dataset).size()};
    std::vector<Index> lengths = whole_->shape(dataset);
    if (is_state(dataset)) {
      if (lengths.size() < 2) throw Unreadable();
      lengths[0] = frames_;
      lengths[1] = count_;
    }
    return lengths;
  }

  void read(const std::string& dataset, const Box& box, double* values) override {
    if (numbers_.contains(dataset)) return copy_box(numbers_.at(dataset), shape(dataset), box, values);
    Box own = box;
    if (is_state(dataset)) own.firsts[1] += first_;
    whole_->read(dataset, own, values);
  }

  std::vector<std::string> texts(const std::string& dataset) override {
    return texts_.contains(dataset) ? std::vector{texts_.at(dataset)} : whole_->texts(dataset);
  }

  void save(const std::filesystem::path& path) override { whole_->save(path); }

 private:
  static bool is_state(const std::string& dataset) { return dataset.starts_with("/measure/"); }

  std::shared_ptr<Datasets> whole_;
  Index frames_ = 1, first_ = 0, count_ = 0;
  std::map<std::string, Vector> numbers_;
  std::map<std::string, std::string> texts_;
};

}  // namespace

void declare_replicates(Layout& layout, const Matrix& times, const Matrix& steps, const std::string& method,
                        double tolerance) {
  layout.set_axis("replicate", times.cols());
  layout.refer(
      times_dataset, {"time", "replicate"},
      "The time of each replicate in the measure, which holds their particles in turn. It is /time until "
      "the replicate comes to rest",
      numbers_of(times));
  layout.refer(steps_dataset, {"time", "replicate"}, "The number of steps that each has taken",
               numbers_of(steps));
  layout.hold_text(method_dataset, {}, "The method that made them", {method});
  layout.hold(tolerance_dataset, {}, "Its tolerance", Vector::Constant(1, tolerance));
}

Index count_replicates(const OutputFile& limit) {
  const std::vector<Index> shape = limit.shape(times_dataset);
  if (shape.size() != 2 || shape[1] < 2) limit.damaged(times_dataset);
  return shape[1];
}

RunFile replicate_of(const OutputFile& limit, Index index) {
  return RunFile(OutputFile(std::make_shared<Replicate>(limit, index), limit.path()).with(limit.own()));
}

Vector pooled_state(const std::vector<Vector>& states, const StateLayout& pool) {
  const Index count = std::ssize(states);
  Vector pooled(pool.size());
  Index offset = 0;
  for (const Block& block : pool.blocks) {
    const Index size = block.size() / count;
    for (Index k = 0; k < count; ++k)
      pooled.segment(offset + k * size, size) = states[k].segment(offset / count, size);
    offset += block.size();
  }
  return pooled;
}

}  // namespace rhoflow
