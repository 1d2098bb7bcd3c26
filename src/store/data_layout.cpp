#include "store/data_layout.hpp"

#include "data/encoding.hpp"
#include "store/activation_tables.hpp"
#include "store/stored_arrays.hpp"

namespace rhoflow {
namespace {

using Axes = std::vector<std::string>;

void declare_sample(Layout& layout, const Sample& sample, const std::string& prefix,
                    const std::string& axis) {
  layout.set_axis(axis, sample.size());
  layout.refer(prefix + "inputs", {axis, "component"},
               "Each row's inputs x as the flow sees them: (x - shift) / scale, followed by any bias input 1",
               numbers_of(sample.inputs));
  layout.refer(prefix + "targets", sample.outputs() > 1 ? Axes{axis, "output"} : Axes{axis},
               "Each row's target y as the flow sees it: (y - target_shift) / target_scale",
               numbers_of(sample.targets));
  layout.refer(prefix + "rows", {axis}, "Each row's place among the data rows of its file, from 0",
               numbers_of(sample.rows), Layout::Kind::integer);
}

void declare_encoding(Layout& layout, const Encoding& encoding) {
  layout.set_axis("column", std::ssize(encoding.columns));
  layout.hold_text("/data/columns", {"column"}, "The names of the inputs, without the bias",
                   encoding.columns);
  const Axes outputs = encoding.outputs() > 1 ? Axes{"output"} : Axes{};
  layout.set_axis("output", encoding.outputs());
  std::vector<std::string> names;
  Vector shifts(encoding.outputs()), scales(encoding.outputs());
  for (const auto& [name, shift, scale] : all_targets(encoding)) {
    shifts[std::ssize(names)] = shift;
    scales[std::ssize(names)] = scale;
    names.push_back(name);
  }
  layout.hold_text("/data/target", outputs, "The name of each target's column", names);
  layout.hold("/data/named", {},
              "1 if /data/columns holds names, and 0 if it holds positions in a file without a header",
              Vector::Constant(1, encoding.named ? 1 : 0));
  if (!encoding.delimiter.empty())
    layout.hold_text("/data/delimiter", {}, "The delimiter of the training file, if the file showed one",
                     {encoding.delimiter});
  if (!encoding.decimal.empty())
    layout.hold_text("/data/decimal", {}, "The decimal mark of the training file, if the file showed one",
                     {encoding.decimal});
  layout.refer("/data/shift", {"column"}, "What is subtracted from each input", numbers_of(encoding.shift));
  layout.refer("/data/scale", {"column"}, "What each input is divided by, after the shift",
               numbers_of(encoding.scale));
  layout.hold("/data/target_shift", outputs, "What is subtracted from each target", shifts);
  layout.hold("/data/target_scale", outputs, "What each target is divided by, after the shift", scales);
  if (encoding.classes.empty()) return;
  layout.set_axis("class", std::ssize(encoding.classes));
  layout.hold_text("/data/classes", {"class"},
                   outputs.empty() ? "The labels that became -1 and +1, in that order"
                                   : "The label of each output's class",
                   encoding.classes);
}

void declare_teacher(Layout& layout, const Particles& teacher, const std::vector<Index>& degrees) {
  layout.set_axis("neuron", teacher.count());
  layout.refer("/teacher/inner", {"neuron", "component"}, "The teacher's inner weights",
               numbers_of(teacher.inner()));
  layout.refer("/teacher/outer", {"neuron"}, "The teacher's outer weights", numbers_of(teacher.outer()));
  layout.refer("/teacher/mass", {"neuron"}, "The teacher's masses", numbers_of(teacher.mass()));
  if (degrees.empty()) return;
  layout.hold("/teacher/degree", {"neuron"}, "The degree k of each neuron's Hermite polynomial He_k",
              Eigen::VectorX<Index>::Map(degrees.data(), std::ssize(degrees)).cast<double>());
}

}  // namespace

void declare_data(Layout& layout, const Config& config, const Data& data) {
  layout.set_axis("component", data.input_dim());
  layout.hold_text("/config", {},
                   "The keys that applied, as a run file with its defaults and absolute paths filled in",
                   {to_toml(config)});
  if (!data.has_inputs()) return;
  declare_activation_tables(layout, config);
  declare_arrays(layout, config);
  declare_encoding(layout, data.encoding);
  if (data.train) declare_sample(layout, *data.train, "/data/", "row");
  if (data.test) declare_sample(layout, *data.test, "/data/test_", "test_row");
  if (data.teacher) declare_teacher(layout, *data.teacher, data.hermite_degrees);
}

}  // namespace rhoflow
