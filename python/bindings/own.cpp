// The user's model, starting law, observables and loss, which rhoflow/_own.py carries out.
#include <nanobind/eigen/dense.h>
#include <nanobind/ndarray.h>

#include <new>

#include "bindings.hpp"
#include "model/model.hpp"
#include "rhoflow/extend.hpp"

namespace rhoflow::python {
namespace {

using Result = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

// Python gets copies, since a traceback or JAX may keep an array. They are aligned to 64 bytes, or JAX would
// copy them again.
template <class View>
nb::object copy_of(const View& view) {
  constexpr std::align_val_t alignment{64};
  auto* numbers = static_cast<double*>(operator new(sizeof(double) * view.size(), alignment));
  const nb::capsule owner(numbers, [](void* held) noexcept { operator delete(held, alignment); });
  std::copy_n(view.data(), view.size(), numbers);
  const std::array shape{static_cast<std::size_t>(view.rows()), static_cast<std::size_t>(view.cols())};
  return nb::cast(
      nb::ndarray<nb::numpy, double>(numbers, View::IsVectorAtCompileTime ? 1 : 2, shape.data(), owner));
}

template <class Span>
void take(nb::handle result, Span& out) {
  const auto array = nb::cast<Result>(result);
  if (static_cast<Index>(array.size()) != out.size())
    throw std::runtime_error("it gave an array of the wrong size");
  std::copy_n(array.data(), out.size(), out.data());
}

// A `Code` of rhoflow/_own.py. The reference is weak, and the Python objects that use it hold it: an output
// in memory would otherwise close a cycle that the collector cannot see.
class Code {
 public:
  explicit Code(nb::handle code)
      : reference_(new nb::weakref(code), [](nb::weakref* held) {
          if (!nb::is_alive()) return;
          const nb::gil_scoped_acquire gil;
          delete held;
        }) {}

  /// Calls `work` on the object, under the GIL. A Python exception is kept in the object, and its message is
  /// thrown.
  template <class Work>
  auto use(const Work& work) const {
    const nb::gil_scoped_acquire gil;
    const nb::object code = (*reference_)();
    try {
      return work(code);
    } catch (const nb::python_error& error) {
      throw std::runtime_error(nb::cast<std::string>(code.attr("keep_failure")(error.value())));
    }
  }

 private:
  std::shared_ptr<nb::weakref> reference_;
};

template <class Kind>
class PythonModel : public Kind {
 public:
  explicit PythonModel(nb::handle code)
      : code_(code),
        name_(nb::cast<std::string>(code.attr("model").attr("name"))),
        size_(nb::cast<Index>(code.attr("model").attr("size"))) {}

  std::string name() const override { return name_; }
  Index size() const override { return size_; }
  bool has_threads() const override { return true; }

  Matrix start(const Matrix& uniforms) const override {
    return code_.use([&](nb::handle code) { return nb::cast<Matrix>(code.attr("draw")(copy_of(uniforms))); });
  }

 protected:
  /// Gives `work` the model's derivatives, from rhoflow/_derivatives.py.
  template <class Work>
  void with_derivatives(const Work& work) const {
    code_.use([&](nb::handle code) { work(nb::object(code.attr("model").attr("_derivatives"))); });
  }

 private:
  Code code_;
  std::string name_;
  Index size_;
};

class PythonNeuron : public PythonModel<Neuron> {
 public:
  using PythonModel::PythonModel;

  void outputs(MatrixView particles, VectorView mass, MatrixView inputs, VectorSpan function) const override {
    with_derivatives([&](const nb::object& own) {
      take(own.attr("outputs")(copy_of(particles), copy_of(mass), copy_of(inputs),
                               function.size() / inputs.rows()),
           function);
    });
  }

  void gradients(MatrixView particles, MatrixView inputs, VectorView weights,
                 MatrixSpan gradient) const override {
    with_derivatives([&](const nb::object& own) {
      take(own.attr("gradients")(copy_of(particles), copy_of(inputs), copy_of(weights)), gradient);
    });
  }

  void backpropagate(MatrixView particles, VectorView mass, MatrixView inputs, const Residuals& residuals,
                     VectorSpan function, MatrixSpan gradient) const override {
    with_derivatives([&](const nb::object& own) {
      const nb::object both = own.attr("forward")(copy_of(particles), copy_of(mass), copy_of(inputs),
                                                  function.size() / inputs.rows());
      take(both[0], function);
      take(both[1](copy_of(residuals(function))), gradient);
    });
  }

  void jacobian(MatrixView particles, MatrixView inputs, VectorView seed, MatrixSpan rows) const override {
    with_derivatives([&](const nb::object& own) {
      take(own.attr("jacobian")(copy_of(particles), copy_of(inputs), copy_of(seed)), rows);
    });
  }
};

class PythonMeanField : public PythonModel<MeanField> {
 public:
  explicit PythonMeanField(nb::handle code)
      : PythonModel(code),
        has_self_interaction_(nb::cast<bool>(code.attr("model").attr("self_interaction"))) {}

  bool has_self_interaction() const override { return has_self_interaction_; }

  void potential(MatrixView at, VectorSpan value, MatrixSpan gradient) const override {
    fill("potential", value, gradient, at);
  }
  void interaction(MatrixView at, MatrixView from, VectorView mass, VectorSpan value,
                   MatrixSpan gradient) const override {
    fill("interaction", value, gradient, at, from, mass);
  }
  void interaction_with_others(MatrixView at, VectorView mass, VectorSpan value,
                               MatrixSpan gradient) const override {
    if (at.rows() > 1) fill("interaction_with_others", value, gradient, at, mass);
  }

 private:
  template <class... Views>
  void fill(const char* method, VectorSpan& value, MatrixSpan& gradient, const Views&... views) const {
    with_derivatives([&](const nb::object& own) {
      const nb::object both = own.attr(method)(copy_of(views)...);
      take(both[0], value);
      take(both[1], gradient);
    });
  }

  bool has_self_interaction_;
};

Own own_of(nb::handle object, const std::string& kind, bool has_start,
           const std::vector<std::string>& observed) {
  const Code code(object);
  Own own;
  if (kind == "neuron") own.model = std::make_shared<PythonNeuron>(object);
  if (kind == "mean-field") own.model = std::make_shared<PythonMeanField>(object);
  if (has_start) {
    own.start = [code](const Matrix& uniforms) {
      return code.use(
          [&](nb::handle held) { return nb::cast<Matrix>(held.attr("draw")(copy_of(uniforms))); });
    };
  }
  for (const std::string& name : observed) {
    own.observables[name] = [code, name](MatrixView particles, VectorView mass) {
      return code.use([&](nb::handle held) {
        const auto array = nb::cast<Result>(held.attr("measure")(name, copy_of(particles), copy_of(mass)));
        return Measurement(VectorView(array.data(), static_cast<Index>(array.size())),
                           {array.shape_ptr(), array.shape_ptr() + array.ndim()});
      });
    };
  }
  return own;
}

struct PythonLoss : OwnLoss {
  std::string label;
  bool takes_margin = false;
  std::function<Vector(const Vector&)> sampler;

  std::string name() const override { return label; }
  bool is_of_margin() const override { return takes_margin; }
  Vector values(const Vector& arguments) const override { return sampler(arguments); }
};

}  // namespace

void bind_own(nb::module_& module) {
  nb::class_<Own>(module, "Own").def(nb::init<>());
  nb::class_<WithCode>(module, "WithCode").def(nb::init<std::filesystem::path, Own>());
  module.def("own", own_of);
  module.def(
      "require_same_model", [](const Where& where) { require_same_model(open(where)); }, WithoutGil());
  module.def("name_loss",
             [](std::string label, bool takes_margin, std::function<Vector(const Vector&)> sampler) {
               PythonLoss loss;
               loss.label = std::move(label);
               loss.takes_margin = takes_margin;
               loss.sampler = std::move(sampler);
               return loss_key(loss);
             });
}

}  // namespace rhoflow::python
