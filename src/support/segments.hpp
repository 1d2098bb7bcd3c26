#pragma once

#include "support/parallel.hpp"

// Threaded loops over a long array that are limited by memory bandwidth. They cannot be cancelled, so a
// stepper may use them while it accepts a step.
namespace rhoflow {

inline constexpr Index segment_size = 8192, cost_of_passing = 12;

/// `task(first, length)` on each segment of `size` numbers.
template <class Task>
void for_each_segment(Index size, const Task& task) {
  if (size <= segment_size) return task(0, size);
  const CancelScope unwatched(nullptr);
  for_each_block({size, segment_size}, product(size, cost_of_passing), task);
}

/// The sum of `term(first, length)` over segments of `rows` rows, each of `width` numbers.
template <class Term>
double sum_over_segments(Index rows, Index width, const Term& term) {
  if (rows * width <= segment_size) return term(0, rows);
  const CancelScope unwatched(nullptr);
  return sum_over_blocks({rows, std::max<Index>(1, segment_size / width)}, 1,
                         product(rows, width, cost_of_passing),
                         [&](Index first, Index length, VectorSpan sum) { sum[0] = term(first, length); })[0];
}

}  // namespace rhoflow
