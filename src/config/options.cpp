// Every key of the run file, in the order of the reference page.
#include <cmath>

#include "activation/activation.hpp"
#include "config/activation_keys.hpp"
#include "config/conflicts.hpp"
#include "config/generated_keys.hpp"
#include "config/limit_kind.hpp"
#include "config/method.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "loss/loss.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

using namespace std::string_literals;

constexpr Range whole(Index least, Index most, std::string_view infinity = {}) {
  return {.least = static_cast<double>(least),
          .most = static_cast<double>(most),
          .whole = true,
          .infinity = infinity};
}

constexpr Range positive{.above_least = true};
constexpr Range positive_or_infinite{.above_least = true, .infinity = "inf"};
constexpr Range moderate{.least = 1e-12, .most = 1e12};
constexpr Range moderate_or_zero{.most = 1e12};
constexpr Range either_sign{.least = -1e12, .most = 1e12};
constexpr Range below_one{.most = 0.999999};
constexpr Range any_seed = whole(0, 9'000'000'000'000'000'000);

const char* needs_file(const Config& config) {
  return config.data.file.empty() ? "there is no data.file" : nullptr;
}

const char* needs_generated(const Config& config) {
  return config.data.file.empty() ? nullptr : "the data comes from a file";
}

const char* needs_sample(const Config& config) {
  return config.is_population() ? "the population has no rows" : nullptr;
}

const char* needs_no_other_labels(const Config& config) {
  if (!config.data.file.empty()) return needs_generated(config);
  const Labeller labeller = labeller_of(config.data);
  if (labeller == Labeller::formula) return "data.formula gives the targets";
  return labeller == Labeller::components ? "data.mixture.labels gives the targets" : nullptr;
}

const char* needs_teacher(const Config& config) {
  return labeller_of(config.data) == Labeller::chance ? "the labels are random"
                                                      : needs_no_other_labels(config);
}

const char* needs_mixture(const Config& config) {
  return config.data.inputs == "mixture" ? needs_generated(config) : "data.inputs is not \"mixture\"";
}

const char* needs_generated_start(const Config& config) {
  return config.particles.file.empty() ? nullptr : "the particles come from a file";
}

const char* needs_usual_law(const Config& config) {
  return has_own_start(config) ? "the starting law is your own" : needs_generated_start(config);
}

const char* needs_choice_of_law(const Config& config) {
  const bool has_choice = kind_of(config).has.particle_starts || has_own_start(config);
  return has_choice ? needs_generated_start(config) : "it is for another network.kind";
}

const char* needs_fixed_step(const Config& config) {
  return config.has_fixed_step() ? nullptr : "the method is adaptive";
}

const char* needs_one_width(const Config& config) {
  if (!config.network.hidden.empty() && find_option("network.hidden").applies(config))
    return "network.hidden gives the widths";
  return config.limit.is_sought ? "limit chooses the widths" : needs_generated_start(config);
}

const char* needs_limit(const Config& config) {
  return config.limit.is_sought ? nullptr : "only the limit command reads it";
}

// A limit has its own defaults for some keys. Its file omits them, so that its /config reproduces it.
const char* left_to_limit(const Config& config, std::string_view key) {
  return config.limit.is_sought && !is_given(config, key) ? "the limit chooses it" : nullptr;
}

const char* needs_replicates(const Config& config) {
  if (has_lazy_closed_form(config)) return "that limit is a closed form";
  return method_named(config.solver.method).solves_density ? "the spectral solver has no particles"
                                                           : needs_limit(config);
}

const char* needs_runs(const Config& config) {
  return config.limit.is_sought ? needs_replicates(config) : nullptr;
}

const char* needs_any_table(const Config& config) {
  const bool reads_table = !config.data.file.empty() || !config.data.test_file.empty();
  return reads_table ? nullptr : "there is no data.file";
}

const char* needs_generated_teacher(const Config& config) {
  return config.teacher.file.empty() ? needs_teacher(config) : "it has a file";
}

const char* needs_drawn_start(const Config& config) {
  return config.particles.init == "teacher" ? "the particles are drawn from the teacher"
                                            : needs_usual_law(config);
}

const char* needs_batches(const Config& config) {
  return method_named(config.solver.method).takes_batches ? nullptr : "only sgd and adam take batches";
}

const char* needs_adam(const Config& config) {
  return method_named(config.solver.method).has_moments ? nullptr : "the method is not adam";
}

const char* needs_descent(const Config& config) {
  if (method_named(config.solver.method).has_moments) return "adam has solver.beta1 instead";
  return needs_fixed_step(config);
}

const char* needs_chance(const Config& config) {
  return config.flow.temperature > 0 || needs_batches(config) == nullptr ? nullptr
                                                                         : needs_generated_start(config);
}

std::vector<std::string_view> listed_methods() {
  std::vector<std::string_view> names;
  for (const Method& method : methods()) names.push_back(method.name);
  return names;
}

#define KEY(name) .key = #name, .slot = [](Config& config) -> Slot { return &config.name; }

std::vector<Option> general_options() {
  return {{KEY(seed), .preset = Index{0}, .range = any_seed, .idle = needs_chance,
           .help = "Seeds the start, the batches and the thermal noise. A wider start of one seed contains a "
                   "narrower one."}};
}

std::vector<Option> data_file_options() {
  return {
      {KEY(data.seed), .preset = Index{0}, .range = any_seed,
       .help = "Seeds the problem: the generated rows, the label noise, the teacher, the test split and the "
               "kernel points."},
      {KEY(data.file), .otherwise = "none: generated",
       .excludes = {"data.inputs", "data.dim", "data.samples", "data.labels", "data.noise", "data.formula"},
       .help = "The training table: CSV, TSV, ARFF, LIBSVM, NumPy .npy or IDX, gzipped or not."},
      {.key = "data.target",
       .slot = [](Config& config) -> Slot { return &config.data; },
       .otherwise = "the last column",
       .takes = "a column's name or position, or a list of different ones",
       .excludes = {"data.target_file"},
       .idle = needs_any_table,
       .help = "The column that holds the target y. A list of columns gives the network an output for each. "
               "A name may be in any letter case, and positions count from 1."},
      {KEY(data.target_file), .idle = needs_file,
       .help = "A separate file of targets, as MNIST has, with a column for each output."},
      {KEY(data.ignore), .idle = needs_any_table,
       .help =
           "Columns to leave out. They may hold text. Each is a name or a position, as in `data.target`."},
      {KEY(data.missing), .preset = "refuse"s, .choices = {"refuse", "drop"}, .idle = needs_any_table,
       .help = "Whether a row with a missing value (an empty cell, NA, ? or the like) is an error, or is "
               "dropped. A note counts the dropped rows."},
      {KEY(data.classes), .otherwise = "for the logistic and softmax losses, the labels in ascending order",
       .takes = "a list of two or more names or whole numbers, or of lists of them", .idle = needs_file,
       .help = "The labels to learn, for any loss. Two become −1 and +1 in this order; more, or the softmax "
               "loss, get an output each. An inner list joins labels into one class. Rows with other labels "
               "are left out."},
      {KEY(data.rows), .otherwise = "all", .range = whole(1, max_rows), .idle = needs_file,
       .help = "Use a seeded subset of this many rows, in the file's order. The test fraction is taken from "
               "them."},
      {KEY(data.input_scale), .otherwise = "1/255 for byte images, else 1", .range = positive,
       .help = "Multiplies every input, after any standardising."},
      {KEY(data.standardize), .preset = false,
       .help = "Give each input and each target mean 0 and variance 1 over the training rows. Class labels "
               "are left alone, and a constant column becomes 0."},
      {KEY(data.bias),
       .otherwise =
           "true for a table, else false; with a particle file, what fits its width; false for a `Neuron`",
       .help = "Append a constant input of 1, so that the last component of Θ is a bias."},
      {KEY(data.test_file), .excludes = {"data.test_fraction", "data.test_samples"}, .idle = needs_sample,
       .help = "A table of test rows, with the columns of `data.file`."},
      {KEY(data.test_target_file),
       .idle =
           [](const Config& c) { return c.data.test_file.empty() ? "there is no data.test_file" : nullptr; },
       .help = "A separate file of targets for `data.test_file`."},
      {KEY(data.test_fraction), .range = {.most = 1}, .excludes = {"data.test_samples"}, .idle = needs_sample,
       .help = "Hold out this share of the rows as the test set. Generated data gets that many fresh rows "
               "instead."},
      {KEY(data.delimiter), .otherwise = "inferred", .choices = {",", ";", "|", "tab", "space"},
       .idle = needs_any_table, .help = "What separates the cells of a text file."},
      {KEY(data.decimal), .otherwise = "inferred", .choices = {".", ","}, .idle = needs_any_table,
       .help = "The decimal mark of a text file."},
      {KEY(data.header), .otherwise = "inferred", .idle = needs_any_table,
       .help = "Whether the first row of a text file names its columns."},
      {KEY(data.skip_lines), .otherwise = "inferred", .range = whole(0, max_rows), .idle = needs_any_table,
       .help = "The number of lines above a text file's header, or above its first row if it has no header."},
  };
}

std::vector<Option> generated_data_options() {
  constexpr std::string_view for_each_gaussian =
      "a list with an item for each Gaussian: a list of d numbers, or one number for all d";
  return {
      {KEY(data.inputs), .preset = "gaussian"s,
       .choices = {"gaussian", "sphere", "cube", "boolean", "mixture", "zero"}, .idle = needs_generated,
       .help = "The law of generated inputs: Gaussian, uniform on the unit sphere, uniform on [−1, 1]ᵈ, ±1 "
               "in each coordinate, a mixture of Gaussians, or all 0."},
      {KEY(data.variances), .otherwise = "all 1", .range = moderate_or_zero,
       .idle =
           [](const Config& c) {
             return c.data.inputs == "gaussian" ? needs_generated(c) : "data.inputs is not \"gaussian\"";
           },
       .help = "The variance of each Gaussian input, or one variance for all of them."},
      {KEY(data.mixture.weights), .otherwise = "equal", .range = moderate_or_zero, .idle = needs_mixture,
       .help = "The probability of each Gaussian of the mixture. The weights need not add up to 1."},
      {KEY(data.mixture.means), .otherwise = "all 0", .range = either_sign, .takes = for_each_gaussian,
       .idle = needs_mixture,
       .help = "The mean of each Gaussian. A mixture needs its means or its variances."},
      {KEY(data.mixture.variances), .otherwise = "all 1", .range = moderate_or_zero,
       .takes = for_each_gaussian, .idle = needs_mixture,
       .help = "The diagonal of each Gaussian's covariance. A variance may be 0."},
      {KEY(data.mixture.labels), .range = either_sign, .excludes = {"data.labels", "data.formula"},
       .idle = needs_mixture, .help = "The target of the rows of each Gaussian, in place of a teacher's."},
      {KEY(data.dim), .otherwise = "that of `teacher.file` or of a list of means or variances, else 5",
       .range = whole(1, max_dimension, "inf"), .idle = needs_generated,
       .help = "The dimension d of generated inputs, without the bias. `inf` gives the dimension-free flow, "
               "for `limit` on the population."},
      {KEY(data.samples), .preset = 50.0, .range = whole(1, max_rows, "inf"), .idle = needs_generated,
       .help = "The number n of generated training rows. `inf` trains on the population itself, with exact "
               "expectations: N(0, I), or with `data.dim = inf` Boolean inputs too."},
      {KEY(data.labels), .preset = "teacher"s, .choices = {"teacher", "random"},
       .idle = needs_no_other_labels, .help = "Generated targets are the teacher's output, or ±1 at random."},
      {KEY(data.formula), .takes = "a formula in x1 … xd", .excludes = {"data.labels"},
       .idle = needs_generated,
       .help = "The target as a formula, such as `\"x1 + x1*x2\"`, in place of a teacher's. It sees the "
               "inputs before any scaling."},
      {KEY(data.noise), .preset = 0.0, .idle = needs_generated,
       .help = "The standard deviation of Gaussian noise that is added to generated targets."},
      {KEY(data.test_samples), .preset = Index{1000}, .range = whole(0, max_rows),
       .idle =
           [](const Config& c) {
             if (c.data.test_fraction || !c.data.test_file.empty()) return "another key gives the test set";
             return c.is_population() ? needs_sample(c) : needs_generated(c);
           },
       .help = "The number of test rows that are generated, from the law of the training rows."},
  };
}

std::vector<Option> teacher_options() {
  return {
      {KEY(teacher.count), .preset = Index{4}, .range = whole(1, max_particles),
       .idle = needs_generated_teacher,
       .help = "The number of neurons of the teacher, the two-layer network that labels generated rows."},
      {KEY(teacher.kind), .preset = "random"s, .choices = {"random", "axes", "radial"},
       .idle = needs_generated_teacher,
       .help = "The teacher's inner weights are unit vectors, at random or along the axes. A radial teacher "
               "is the mean of evenly spread neurons, which tends to a multiple of ‖x‖."},
      {KEY(teacher.outer), .preset = "sign"s, .choices = {"sign", "positive"},
       .idle =
           [](const Config& c) {
             return c.teacher.kind == "radial" ? "a radial teacher is a mean" : needs_generated_teacher(c);
           },
       .help = "The teacher's outer weights are +1 and −1 in turn, or all +1."},
      {KEY(teacher.bias), .preset = 0.0, .range = moderate_or_zero, .idle = needs_generated_teacher,
       .help = "The standard deviation of the teacher's Gaussian biases. Needs `data.bias`."},
      {KEY(teacher.activation), .preset = "relu"s, .takes = activation_rule(true), .idle = needs_teacher,
       .help = "The teacher's activation, which may differ from `flow.activation`."},
      {KEY(teacher.file), .excludes = {"teacher.count"}, .idle = needs_teacher,
       .help = "The teacher's neurons, as a table like `particles.file`. Their masses are 1 by default."},
      {KEY(teacher.hermite), .otherwise = "none: ReLU", .range = whole(0, max_hermite_degree),
       .idle = needs_teacher,
       .help = "Makes each neuron a Hermite ridge He_k(x·Θ), with E He_k² = k!. The neurons take the listed "
               "degrees k in turn."},
  };
}

std::vector<Option> network_options() {
  std::vector<std::string_view> kinds;
  for (const ModelKind& kind : model_kinds()) kinds.push_back(kind.name);
  return {
      {KEY(network.kind),
       .otherwise = "two-layer; perceptron with `network.hidden`, `network.file` or several outputs",
       .choices = kinds,
       .help =
           "The model: the mean-field network of two layers, a perceptron of any depth, a mean-field "
           "ResNet, or a [`Neuron` or `MeanField` of your own](../guides/own-model.md), which sets this."},
      {KEY(network.hidden), .otherwise = "one layer of `particles.count`", .range = whole(1, max_dimension),
       .help = "The widths of a perceptron's hidden layers."},
      {KEY(network.parameterisation), .preset = "maximal-update"s,
       .choices = {"standard", "ntk", "maximal-update", "mean-field"},
       .help = "How a perceptron's starting weights, multipliers and learning rates scale with its widths."},
      {KEY(network.bias), .preset = 0.0, .range = moderate_or_zero,
       .help = "The factor β on the biases of every layer of a perceptron. With 0 it has no biases."},
      {KEY(network.unbiased), .range = whole(1, max_dimension),
       .idle = [](const Config& c) { return c.network.bias > 0 ? nullptr : "network.bias is 0"; },
       .help =
           "The layers of a perceptron that have no biases, counted from 1. The output layer is the last."},
      {KEY(network.gain), .otherwise = "√2 for ReLU, else 1", .range = moderate,
       .idle =
           [](const Config& c) {
             return c.network.parameterisation == "mean-field" ? "that parameterisation has none" : nullptr;
           },
       .help = "The factor g on every layer of a perceptron."},
      {KEY(network.richness), .preset = 1.0, .range = {.least = 1e-6, .most = 1e6},
       .idle =
           [](const Config& c) {
             return c.network.parameterisation == "maximal-update"
                        ? nullptr
                        : "the parameterisation is not maximal-update";
           },
       .help = "The factor γ of the maximal-update parameterisation, which divides the output and multiplies "
               "the rates by γ². A small γ makes the flow lazy."},
      {KEY(network.blocks), .preset = Index{16}, .range = whole(1, 100'000),
       .help = "A ResNet's depth L. Each block has `particles.count` particles."},
      {KEY(network.state_dim), .otherwise = "inputs plus outputs", .range = whole(1, max_dimension),
       .help = "The number D of components of a ResNet's state."},
      {KEY(network.file), .help = "The starting weights of a perceptron or a ResNet, in the one column that "
                                  "`export` writes. The keys of its shape are needed too."},
      {KEY(network.flatten), .otherwise = "false",
       .help = "Whether the module that Python's `to_torch` gives begins with a `Flatten`, as a start from "
               "PyTorch may. It changes no result, since every row is flattened anyway."},
  };
}

std::vector<Option> start_options() {
  return {
      {KEY(particles.count), .preset = Index{500}, .range = whole(1, max_particles), .idle = needs_one_width,
       .help =
           "The width m: the number of particles, which are the neurons. `limit` chooses its own widths."},
      {KEY(particles.init), .preset = "gaussian"s,
       .choices = {"gaussian", "sphere", "quadrature", "teacher", "own", "own-quadrature"},
       .idle = needs_choice_of_law,
       .help = "The inner weights Θ start Gaussian, uniform on a sphere, evenly spread on it (a quadrature), "
               "or as a draw from the teacher's neurons. With a [starting law of your own]"
               "(../guides/own-model.md) it becomes `own`, for independent draws, or from `quadrature` "
               "`own-quadrature`, for scrambled Sobol points."},
      {KEY(particles.scale), .preset = 1.0, .range = {.least = 1e-100, .most = 1e50},
       .idle = needs_drawn_start,
       .help = "The root mean square of ‖Θ‖ at the start; in a ResNet, that of ‖w‖ and of ‖a‖."},
      {KEY(particles.scaling), .preset = "mean-field"s, .choices = {"mean-field", "conventional"},
       .idle = needs_generated_start,
       .help = "Each particle's mass μ is 1/m in the mean-field scaling, and 1 in the conventional one."},
      {KEY(particles.outer), .otherwise = "balanced; gaussian in the conventional scaling",
       .choices = {"balanced", "sign", "positive", "gaussian"}, .idle = needs_usual_law,
       .help =
           "The outer weights θ start as ±‖Θ‖ in turn, as ±c in turn, as +c, or from N(0, c²), where c is "
           "`particles.outer_scale`."},
      {KEY(particles.outer_scale), .otherwise = "1; 1/√m in the conventional scaling",
       .range = {.most = 1e50},
       .idle =
           [](const Config& c) { return starts_balanced(c) ? "the start is balanced" : needs_usual_law(c); },
       .help = "The size of the outer weights in a start that is not balanced."},
      {KEY(particles.paired), .preset = false, .idle = needs_usual_law,
       .help = "Each second particle is the one before with θ negated, so that f starts at 0."},
      {KEY(particles.output_scale), .preset = 1.0, .range = moderate,
       .help = "Multiplies every mass, and so f and the kernels. A large value makes the flow lazy."},
      {KEY(particles.file),
       .excludes = {"particles.count", "particles.init", "particles.scale", "particles.scaling",
                    "particles.outer", "particles.outer_scale", "particles.paired"},
       .help = "The start, as a table with the columns `inner_1` … `inner_d`, `outer` and optionally `mass`, "
               "such as `export` writes. The masses are 1/m by default."},
  };
}

std::vector<Option> flow_options() {
  static const std::string loss_rule =
      fmt::format("one of \"{}\", or a formula in r or in margin", fmt::join(loss_names(), "\", \""));
  return {
      {KEY(flow.weight_decay), .preset = 0.0,
       .help = "The weight decay κ. With two layers it adds (κ/2) Σ μ (θ² + ‖Θ‖²) to the objective J."},
      {KEY(flow.train), .preset = "both"s, .choices = {"both", "inner", "outer"},
       .help =
           "The layers that move. A frozen layer does not count in the penalty. In a perceptron the outer "
           "layer is the last, and all the others are inner.",
       .needs = &Capabilities::layers},
      {KEY(flow.inner_rate), .preset = 1.0, .range = moderate,
       .idle = [](const Config& c) { return c.flow.train == "outer" ? "that layer is frozen" : nullptr; },
       .help = "The learning rate of the inner layer. It multiplies dΘ/dt, weight decay included.",
       .needs = &Capabilities::layers},
      {KEY(flow.outer_rate), .preset = 1.0, .range = moderate,
       .idle = [](const Config& c) { return c.flow.train == "inner" ? "that layer is frozen" : nullptr; },
       .help = "The learning rate of the outer layer. It multiplies dθ/dt, weight decay included.",
       .needs = &Capabilities::layers},
      {KEY(flow.spherical), .preset = false,
       .idle =
           [](const Config& c) { return c.flow.train == "outer" ? "the inner layer is frozen" : nullptr; },
       .help = "Keep each ‖Θ‖ as it starts, by projecting dΘ/dt on the sphere. Weight decay then acts on θ "
               "alone."},
      {KEY(flow.loss), .preset = "squared"s, .takes = loss_rule,
       .help =
           "The loss of a row: ½ (y − f)², log(1 + exp(−y f)) for two classes, or the cross-entropy for "
           "any number of classes. Or a [formula](formulas.md) in r = y − f, such as `\"log(cosh(r))\"`, or "
           "for two classes in the margin y f, such as `\"exp(-margin)\"`.",
       .needs = &Capabilities::data},
      {KEY(flow.activation), .preset = "relu"s, .takes = activation_rule(false), .help = "The activation σ.",
       .needs = &Capabilities::layers},
      {KEY(flow.leak), .preset = 0.01, .range = {.least = -1, .most = 1},
       .idle =
           [](const Config& c) {
             const bool of_teacher =
                 needs_teacher(c) == nullptr && function_named(c.teacher.activation).has_leak;
             return of_teacher || function_named(c.flow.activation).has_leak ? nullptr
                                                                             : "no activation is leaky-relu";
           },
       .help = "The slope of `leaky-relu` for z < 0, in the particles and in the teacher."},
      {KEY(flow.blob_width), .preset = 0.1, .range = moderate,
       .idle =
           [](const Config& c) {
             return function_named(c.flow.activation).has_width ? nullptr : "the activation is not blob";
           },
       .help = "The standard deviation, in each component, of the Gaussian activation `blob`."},
      {.key = "flow.temperature",
       .slot = [](Config& config) -> Slot { return &config.flow; },
       .preset = 0.0,
       .range = moderate_or_zero,
       .takes = "a number from 0 to 1e+12, or a formula in t",
       .help = "The temperature T of mean-field Langevin dynamics, which adds √(2T · rate) dB to each "
               "trained weight. Needs `solver.step`."},
      {KEY(flow.path_penalty), .preset = 0.0, .range = moderate_or_zero,
       .help = "Adds this multiple of the path norm √(Σ μ · Σ μ θ² ‖Θ‖₁²) to the objective J. Needs "
               "`solver.step`."},
  };
}

const char* takes_no_steps(const Config& config) {
  return seeks_gibbs_state(config) ? "the Gibbs state is that of infinitely short steps"
                                   : needs_fixed_step(config);
}

std::vector<Option> solver_options() {
  return {
      {KEY(solver.method), .preset = "auto"s, .choices = listed_methods(),
       .help = "How the flow is integrated. `auto` chooses from the problem's kind and size. `euler`, `sgd` "
               "and `adam` take fixed steps, and so are discrete training."},
      {KEY(solver.device), .preset = "cpu"s, .choices = {"cpu", "gpu"},
       .help = "Where the run is computed. `gpu` needs an NVIDIA GPU and a build with CUDA."},
      {KEY(solver.precision), .preset = "auto"s, .choices = {"auto", "single", "double"},
       .idle =
           [](const Config& c) { return c.is_population() ? "the population is always in double" : nullptr; },
       .help =
           "The precision of the products and activations in a solver's steps. The state, the sums over "
           "rows and the frames are always in double, as are the GPU and the methods that only two layers "
           "have. `auto` takes single for a large adaptive run whose tolerance and data allow it.",
       .needs = &Capabilities::layers},
      {KEY(solver.step), .range = positive, .idle = takes_no_steps,
       .help = "The step, or learning rate, of `euler`, `sgd` and `adam`, which need one. Each step adds it "
               "to the time."},
      {KEY(solver.schedule), .takes = "a formula in t", .idle = takes_no_steps,
       .help =
           "Multiplies the step that starts at the time t, as a scheduler does PyTorch's learning rate. The "
           "clock still advances by `solver.step`, so step k starts at t = k · `solver.step`."},
      {KEY(solver.steps), .range = whole(0, 10'000'000'000'000), .excludes = {"solver.until"},
       .help =
           "The number of steps of discrete training, which then ends at that multiple of `solver.step`."},
      {KEY(solver.batch), .otherwise = "32; for `adam`, no batches", .range = whole(1, max_rows),
       .idle = needs_batches,
       .help = "The number of rows in each step's batch. `adam` takes batches only if this or "
               "`solver.sampling` is given."},
      {KEY(solver.sampling), .otherwise = "shuffle; fresh for the population",
       .choices = {"shuffle", "replacement", "fresh"}, .idle = needs_batches,
       .help = "Batches pass through the rows in a new order each epoch, are drawn from them with "
               "replacement, or are newly generated."},
      {KEY(solver.momentum), .preset = 0.0, .range = below_one, .idle = needs_descent,
       .help = "Polyak's momentum, for `euler` and `sgd`: the share of each step that the next one repeats."},
      {KEY(solver.beta1), .preset = 0.9, .range = below_one, .idle = needs_adam,
       .help = "The share of its running mean of the gradient that `adam` keeps at each step."},
      {KEY(solver.beta2), .preset = 0.999, .range = below_one, .idle = needs_adam,
       .help = "The share of its running mean of the squared gradient that `adam` keeps at each step."},
      {KEY(solver.epsilon), .preset = 1e-8, .range = positive, .idle = needs_adam,
       .help = "What `adam` adds to the root of that mean square before it divides by it."},
      {KEY(solver.tolerance), .preset = 1e-5, .range = {.least = 1e-14, .most = 0.1},
       .idle =
           [](const Config& c) {
             return c.has_fixed_step() ? "the step is fixed" : left_to_limit(c, "solver.tolerance");
           },
       .help = "The relative error that an adaptive method aims at. A run that would take too long "
               "has a looser default; the output's `/config` records it. In a limit it is the first "
               "tolerance, whose default follows the accuracy."},
      {KEY(solver.check), .preset = true,
       .idle =
           [](const Config& c) {
             if (c.limit.is_sought) return "limit measures its own error";
             return c.has_fixed_step() ? "the step is fixed" : nullptr;
           },
       .help = "Measure the error of f in every frame, by a second integration, and repeat the run at a "
               "tighter tolerance until that error is within 10 times `solver.tolerance`."},
      {KEY(solver.until), .preset = 100.0, .range = {.infinity = "stationary"},
       .idle = [](const Config& c) { return c.solver.steps ? "solver.steps gives the end" : nullptr; },
       .help = "The time at which the run ends. `\"stationary\"` runs until the weights are at rest. At a "
               "temperature, `limit` then gives the Gibbs state."},
      {KEY(solver.stationary_tolerance), .preset = 1e-7, .range = {.least = 1e-14, .most = 0.1},
       .idle = [](const Config& c) { return c.until_stationary() ? nullptr : "the run ends at a set time"; },
       .help = "The threshold ε on the speed, growth and turning of the particles, each in the problem's own "
               "units, below which a run is tested for rest."},
      {KEY(solver.max_seconds), .preset = HUGE_VAL, .range = positive_or_infinite,
       .help = "Stop after this much wall time in one invocation, leaving a run that `resume` can finish. It "
               "also limits `optimum`."},
  };
}

std::vector<Option> output_options() {
  return {
      {KEY(output.frames), .otherwise = "50", .range = whole(2, max_frames), .excludes = {"output.times"},
       .idle =
           [](const Config& c) {
             return c.until_stationary() ? "a run to stationarity stores five frames a decade" : nullptr;
           },
       .help = "The number of stored frames: t = 0, then evenly in log t from 0.01/ω to the end. ω = rms y · "
               "rms ‖x‖ is the problem's own rate. A run to rest stores five a decade."},
      {KEY(output.times), .help = "The times of the frames. t = 0 and the end are always stored."},
      {KEY(output.kernel_points), .preset = Index{256}, .range = whole(0, max_kernel_points),
       .idle =
           [](const Config& c) { return c.output.points_file.empty() ? nullptr : "the points have a file"; },
       .help = "The kernels are evaluated on all the rows if there are at most this many, and else on a "
               "seeded subset. The population has this many Gaussian points."},
      {KEY(output.points_file), .excludes = {"output.kernel_points"},
       .help = "Your own points for the kernels, with the columns and units of your inputs."},
      {KEY(output.kernel_frames), .preset = Index{5}, .range = whole(0, max_frames),
       .help = "The number of frames that hold the kernel matrices, the first and last among them. Every "
               "frame holds their spectra. A limit has all that needs a kernel in only this many frames."},
      {KEY(output.linearised), .preset = false, .idle = needs_runs,
       .help = "Also record the flow of the network's first-order expansion about its start, which keeps the "
               "first kernel K. That has no batches, noise or path penalty, and takes up to 4096 rows, or on "
               "the population 4096 weights."},
      {KEY(output.sharpness), .preset = false, .idle = needs_runs,
       .help = "Also record the sharpness, the greatest eigenvalue of the Hessian of J, in every frame."},
      {KEY(output.max_gigabytes), .preset = 1.0, .range = positive_or_infinite,
       .help = "The largest size of the output. The default frames are thinned to fit it, and otherwise a "
               "larger run is refused."},
      {KEY(output.checkpoint_seconds), .preset = 60.0, .range = {.infinity = "inf"},
       .help = "The longest wall time between checkpoints, which is the most work that a killed run loses."},
  };
}

std::vector<Option> limit_options() {
  return {
      {KEY(limit.max_seconds), .preset = 600.0, .range = positive_or_infinite, .idle = needs_limit,
       .help = "Stop `limit`, with the accuracy reached so far, after this much wall time."},
      {KEY(limit.symmetry), .preset = true,
       .idle = [](const Config& c) { return c.is_population() ? needs_replicates(c) : "a sample has none"; },
       .help = "On the population, let each particle stand for a whole orbit of the rotations that keep the "
               "target. `false` runs networks of neurons instead, as a cross-check."},
      {KEY(limit.first_width), .preset = Index{128}, .range = whole(32, max_particles),
       .idle =
           [](const Config& c) {
             return needs_replicates(c) != nullptr ? needs_replicates(c)
                                                   : left_to_limit(c, "limit.first_width");
           },
       .help =
           "The first width that `limit` tries, rounded up to a power of two. Unless it is given, orbits "
           "with few coordinates begin lower. A ResNet's counts the particles of all its blocks, and a "
           "perceptron's is that of its narrowest layer. Most deep limits need at least 256, and take that."},
      {KEY(limit.replicates), .preset = Index{8}, .range = whole(4, 4096),
       .idle =
           [](const Config& c) {
             return needs_replicates(c) != nullptr ? needs_replicates(c)
                                                   : left_to_limit(c, "limit.replicates");
           },
       .help = "The fewest replicates, which are runs from independent starts, at each width. Unless it is "
               "given, orbits with few coordinates take 4."},
      {KEY(limit.max_grid), .preset = Index{4096}, .range = whole(128, 1 << 20),
       .idle =
           [](const Config& c) {
             return method_named(c.solver.method).solves_density ? needs_limit(c)
                                                                 : "the method is not spectral";
           },
       .help = "The most angles that the spectral solver's grid may have."},
  };
}

#undef KEY

}  // namespace

const std::vector<Option>& options() {
  static const std::vector<Option> all = [] {
    std::vector<Option> joined;
    for (const auto& part : {general_options(), data_file_options(), generated_data_options(),
                             teacher_options(), network_options(), start_options(), flow_options(),
                             solver_options(), output_options(), limit_options()}) {
      joined.insert(joined.end(), part.begin(), part.end());
    }
    for (Option& option : joined) {
      const bool is_of_points =
          option.key.starts_with("output.kernel_") || option.key == "output.points_file";
      if (option.section() == "data" || option.section() == "teacher" || is_of_points)
        option.needs = &Capabilities::data;
    }
    return joined;
  }();
  return all;
}

}  // namespace rhoflow
