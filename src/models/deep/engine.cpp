#include "models/deep/engine.hpp"

#include <algorithm>
#include <new>

#include "activation/activation.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

constexpr std::align_val_t cache_line{64};
// Less is done at once, with no thought of threads.
constexpr double little_work = 1e6;

// Several tiles for each thread, but as large as that allows, since each copies parts of both factors. They
// change no bit, so they may depend on the number of threads.
std::pair<EvenCut, EvenCut> tiles_of(const simd::Product& product) {
  constexpr Index longest = 1024, shortest = 64, tiles_per_thread = 4;
  static_assert(shortest - 2 * simd::widest >= simd::shortest_side);
  EvenCut down{product.rows, Blocks{product.rows, longest}.count(), 6};
  EvenCut across{product.columns, Blocks{product.columns, longest}.count(), simd::widest};
  while (thread_count() > 1 && down.count * across.count < tiles_per_thread * thread_count()) {
    EvenCut& longer = down.length(0) >= across.length(0) ? down : across;
    if (longer.items < 2 * longer.count * shortest) break;
    longer.count *= 2;
  }
  return {down, across};
}

class HostEngine : public Engine {
 public:
  explicit HostEngine(Precision precision) : precision_(precision) {}

  Precision precision() const override { return precision_; }

  std::shared_ptr<double> allocate(Index count) const override {
    return {static_cast<double*>(::operator new(count * sizeof(double), cache_line)),
            [](double* numbers) { ::operator delete(numbers, cache_line); }};
  }
  void upload(const double* of_host, Index count, double* to) const override {
    std::copy_n(of_host, count, to);
  }
  void download(const double* from, Index count, double* of_host) const override {
    std::copy_n(from, count, of_host);
  }
  void fill(double value, Index count, double* to) const override { std::fill_n(to, count, value); }

  void transpose(const double* from, Index rows, Index columns, double* to) const override {
    if (rows == 1 || columns == 1) return upload(from, rows * columns, to);
    constexpr Index band = 8, cost = 8;
    const auto on_columns = [&](Index first, Index count) {
      Index i = 0;
      for (; i + band <= rows; i += band) {
        for (Index j = first; j < first + count; ++j) {
          for (Index k = i; k < i + band; ++k) to[j * rows + k] = from[k * columns + j];
        }
      }
      for (; i < rows; ++i) {
        for (Index j = first; j < first + count; ++j) to[j * rows + i] = from[i * columns + j];
      }
    };
    const double work = product(rows, columns, cost);
    work < little_work ? on_columns(0, columns) : for_each_block({columns, 64}, work, on_columns);
  }

  void multiply(const simd::Product& whole) const override {
    const double work = product(whole.rows, whole.columns, whole.depth + 4);
    // Rounding the factors and widening the result pay only if each number is used often.
    const Precision precision =
        std::min({whole.rows, whole.columns, whole.depth}) >= 24 ? precision_ : Precision::full;
    if (work < little_work) return simd::multiply(whole, precision);
    const auto tiles = tiles_of(whole);
    parallel_for(tiles.first.count * tiles.second.count, work, [&](Index tile) {
      const auto& [down, across] = tiles;
      const Index row = tile / across.count, column = tile % across.count;
      simd::multiply(
          whole.part(down.first(row), across.first(column), down.length(row), across.length(column)),
          precision);
    });
  }

  void activate(const Activation& activation, Index count, double* values, double* slopes) const override {
    constexpr Index block = 8192, cost = 30;
    const auto on_block = [&](Index first, Index length) {
      function_of(activation)
          .apply(HeightsOf<double>{values + first, slopes + first, nullptr, 1, length, 0, 0, activation,
                                   activation.is_homogeneous() ? Precision::full : precision_});
    };
    const double work = product(count, cost);
    work < little_work ? on_block(0, count) : for_each_block({count, block}, work, on_block);
  }

 private:
  Precision precision_;
};

}  // namespace

const Engine& Engine::host(Precision precision) {
  static const HostEngine full(Precision::full), single(Precision::single);
  return precision == Precision::single ? single : full;
}

std::shared_ptr<const double> Engine::place(const double* of_host, Index count) const {
  if (is_host()) return {std::shared_ptr<void>(), of_host};
  const std::shared_ptr<double> copy = allocate(count);
  upload(of_host, count, copy.get());
  return copy;
}

void Panel::resize(const Engine& engine, Index rows, Index columns) {
  if (&engine != engine_ || rows * columns > capacity_) {
    *this = {};
    numbers_ = engine.allocate(rows * columns);
    engine_ = &engine;
    capacity_ = rows * columns;
  }
  rows_ = rows;
  columns_ = columns;
}

void Panel::load_transposed(const Engine& engine, const double* of_host, Index rows, Index columns) {
  resize(engine, columns, rows);
  if (columns == 1) return engine.upload(of_host, rows, data());
  Matrix transposed(columns, rows);
  Engine::host().transpose(of_host, rows, columns, transposed.data());
  engine.upload(transposed.data(), size(), data());
}

Matrix Panel::fetch() const {
  Matrix matrix(rows_, columns_);
  engine_->download(data(), size(), matrix.data());
  return matrix;
}

Vector Panel::fetch_columns() const {
  Vector numbers(size());
  if (rows_ == 1) {
    engine_->download(data(), size(), numbers.data());
  } else {
    Engine::host().transpose(fetch().data(), rows_, columns_, numbers.data());
  }
  return numbers;
}

}  // namespace rhoflow::deep
