#include "support/random_keys.hpp"

#include <fmt/format.h>

#include <sstream>

#include "rhoflow/config.hpp"
#include "support/random.hpp"

namespace rhoflow::testing {
namespace {

// Settings that exclude each other. Each may have several keys, with a space between them.
struct Choice {
  double chance;  // That any of them is made.
  std::vector<std::string> settings;
};

const std::vector<Choice> of_data{
    {1,
     {"data.samples=1", "data.samples=3", "data.samples=7", "data.samples=12", "data.samples=33",
      "data.samples=inf", "data.file=TABLE data.ignore=class", "data.file=TABLE data.target=[\"y\",\"x2\"]",
      "data.file=TABLE data.target=class data.rows=9"}},
    {0.8, {"data.dim=1", "data.dim=2", "data.dim=3", "data.dim=9", "data.dim=40"}},
    {0.3,
     {"data.inputs=sphere", "data.inputs=cube", "data.inputs=boolean", "data.inputs=zero", "data.variances=4",
      "data.inputs=mixture data.mixture.means=[1,-1,0] data.mixture.labels=[1,2,3]"}},
    {0.5, {"data.labels=random", "data.noise=0.3", "data.formula=x1*x1", "teacher.hermite=[1,2]"}},
    {0.3, {"teacher.count=1", "teacher.kind=axes", "teacher.kind=radial", "teacher.activation=tanh"}},
    {0.3, {"data.bias=true", "data.bias=true teacher.bias=0.5", "data.bias=false"}},
    {0.2, {"data.standardize=true", "data.input_scale=10"}},
    {1, {"data.test_samples=0", "data.test_samples=5", "data.test_fraction=0.3"}}};

const std::vector<Choice> of_model{
    {1,
     {"particles.count=1", "particles.count=2", "particles.count=4", "particles.count=10",
      "particles.count=17"}},
    {0.3,
     {"network.hidden=[1]", "network.hidden=[5,3]", "network.hidden=[9,4,4] network.bias=0.5",
      "network.kind=resnet network.blocks=1", "network.kind=resnet network.blocks=5"}},
    {0.5,
     {"network.parameterisation=standard", "network.parameterisation=ntk",
      "network.parameterisation=mean-field"}},
    {0.4, {"particles.scale=1e-6", "particles.scale=0.01", "particles.scale=5"}},
    {0.2, {"particles.init=sphere", "particles.init=quadrature", "particles.init=teacher"}},
    {0.2, {"particles.outer=sign", "particles.outer=positive", "particles.outer=gaussian"}},
    {0.2, {"particles.paired=true", "particles.scaling=conventional", "particles.output_scale=10"}}};

const std::vector<Choice> of_flow{
    {0.5,
     {"flow.activation=leaky-relu", "flow.activation=tanh", "flow.activation=erf", "flow.activation=gelu",
      "flow.activation=sigmoid", "flow.activation=softplus", "flow.activation=blob", "flow.activation=abs",
      "flow.activation=linear", "flow.activation=silu", "flow.activation=z/(1+abs(z))",
      "flow.activation=min(max(z,0),1)"}},
    {0.5, {"flow.weight_decay=0.01", "flow.weight_decay=0.3"}},
    {0.4, {"flow.loss=logistic", "flow.loss=softmax", "flow.loss=log(cosh(r))", "flow.loss=max(0,1-margin)"}},
    {0.3,
     {"flow.train=inner", "flow.train=outer", "flow.inner_rate=3", "flow.outer_rate=0.2",
      "flow.spherical=true"}},
    {0.2,
     {"flow.temperature=0.01 solver.step=0.05", "flow.temperature=0.01/(1+t) solver.step=0.05",
      "solver.schedule=1/(1+t) solver.step=0.05", "flow.path_penalty=0.01 solver.step=0.05"}}};

const std::vector<Choice> of_run{
    {1,
     {"solver.until=0", "solver.until=0.7", "solver.until=5", "solver.until=40", "solver.until=stationary",
      "solver.until=stationary"}},
    {0.5,
     {"solver.method=characteristics", "solver.method=dopri5", "solver.method=bosh3", "solver.method=rkc",
      "solver.method=implicit", "solver.method=exponential flow.train=outer",
      "solver.method=euler solver.step=0.1", "solver.method=euler solver.step=0.03 solver.momentum=0.5",
      "solver.method=sgd solver.step=0.05 solver.batch=2",
      "solver.method=sgd solver.step=0.05 solver.sampling=fresh", "solver.method=adam solver.step=0.02"}},
    {0.8, {"solver.tolerance=0.1", "solver.tolerance=1e-2", "solver.tolerance=1e-3"}},
    {0.1, {"solver.check=false"}},
    {1, {"output.frames=2", "output.frames=7", "output.times=[0.1,0.5]"}},
    {1, {"output.kernel_points=0", "output.kernel_points=1", "output.kernel_points=5"}},
    {0.5, {"output.kernel_frames=0", "output.kernel_frames=1", "output.kernel_frames=100"}},
    {0.2, {"output.linearised=true", "output.sharpness=true"}}};

std::string random_table(Random& random) {
  std::string text = "x1,x2,class,y\n";
  for (int row = 0; row < 14; ++row) {
    const Vector cells = random.normal_vector(3);
    text += fmt::format("{},{},{},{}\n", cells[0], cells[1], row % 2, cells[2]);
  }
  return text;
}

}  // namespace

std::vector<std::string> random_keys(Index seed, const Scratch& scratch) {
  Random random(seed, Purpose::replicates);
  const std::string table = scratch.write("table.csv", random_table(random));
  std::vector<std::string> keys{fmt::format("seed={}", seed), fmt::format("data.seed={}", seed)};
  // The end and the method come first, so that they are not the ones to give way in a conflict.
  for (const auto* choices : {&of_run, &of_model, &of_data, &of_flow}) {
    for (const Choice& choice : *choices) {
      if (random.uniform() >= choice.chance) continue;
      std::vector<std::string> more = keys;
      std::istringstream words(choice.settings[random.bits() % choice.settings.size()]);
      for (std::string word; words >> word;)
        more.push_back(word == "data.file=TABLE" ? "data.file=" + table : word);
      if (error_of([&] { check(parse_config("", more)); }).empty()) keys = std::move(more);
    }
  }
  return keys;
}

}  // namespace rhoflow::testing
