#pragma once

#include <memory>

#include "rhoflow/activation.hpp"
#include "rhoflow/arrays.hpp"
#include "support/products.hpp"

namespace rhoflow::deep {

/// Where a network's numbers are kept and worked on. Its pointers are into its own memory, unless they say
/// otherwise.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The processor, with its threads.
  static const Engine& host(Precision precision = Precision::full);
  static const Engine& gpu();
  /// The one that `solver.device` names, during a run or a limit; otherwise the host.
  static const Engine& in_use();
  bool is_host() const { return this == &host(precision()); }
  /// That of its products and activations. Its memory always holds doubles.
  virtual Precision precision() const { return Precision::full; }

  virtual std::shared_ptr<double> allocate(Index count) const = 0;
  virtual void upload(const double* of_host, Index count, double* to) const = 0;
  virtual void download(const double* from, Index count, double* of_host) const = 0;
  /// The host's numbers themselves, or a copy of them.
  std::shared_ptr<const double> place(const double* of_host, Index count) const;

  virtual void fill(double value, Index count, double* to) const = 0;
  /// `from` is rows × columns, and neither has gaps.
  virtual void transpose(const double* from, Index rows, Index columns, double* to) const = 0;
  virtual void multiply(const simd::Product& product) const = 0;
  /// Turns each height z of `values` into σ(z), and writes σ′(z).
  virtual void activate(const Activation& activation, Index count, double* values, double* slopes) const = 0;
};

/// A matrix without gaps in an engine's memory, which it keeps when it shrinks.
class Panel {
 public:
  Panel() = default;
  Panel(const Engine& engine, Index rows, Index columns) { resize(engine, rows, columns); }
  Panel(Panel&&) = default;
  Panel& operator=(Panel&&) = default;
  ~Panel() = default;

  /// The entries are then unknown.
  void resize(const Engine& engine, Index rows, Index columns);
  void clear() { rows_ = columns_ = 0; }
  /// Becomes the transpose of a matrix of the host's.
  void load_transposed(const Engine& engine, const double* of_host, Index rows, Index columns);

  const Engine& engine() const { return *engine_; }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index size() const { return rows_ * columns_; }
  double* row(Index row) const { return numbers_.get() + row * columns_; }
  double* data() const { return numbers_.get(); }
  simd::Strided strided() const { return {data(), columns_}; }

  /// Only in the host's engine.
  MatrixSpan in_place() const { return {data(), rows_, columns_}; }
  Matrix fetch() const;
  /// The columns, end to end.
  Vector fetch_columns() const;

 private:
  const Engine* engine_ = nullptr;
  std::shared_ptr<double> numbers_;
  Index rows_ = 0, columns_ = 0, capacity_ = 0;
};

/// Cuts `items` into `count` ranges that start at multiples of `grain`, and are as alike as that allows.
struct EvenCut {
  Index items = 0, count = 1, grain = 1;

  Index first(Index range) const {
    return std::min(items, range * ((items + grain - 1) / grain) / count * grain);
  }
  Index length(Index range) const { return first(range + 1) - first(range); }
};

}  // namespace rhoflow::deep
