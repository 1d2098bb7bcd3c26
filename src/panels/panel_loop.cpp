#include "panels/panel_loop.hpp"

#include <algorithm>
#include <bit>

#include "support/simd/target.hpp"

namespace rhoflow {
namespace {

// In multiplications. Less work stays on one thread, and so is not cut into blocks.
constexpr double least_shared_work = 6e5;

// The number of blocks is a power of two, which divides among the usual numbers of cores.
Blocks even_blocks(Index items, Index least, Index most) {
  const auto count =
      static_cast<Index>(std::bit_floor<std::size_t>(std::clamp<Index>(items / least, 1, most)));
  return {items, std::max(simd::widest, simd::padded((items + count - 1) / count))};
}

// Each block has sums of its own, which cost memory and a pass to add up.
Blocks row_blocks(Index rows, Index sums) {
  constexpr Index cached_numbers = 2'000'000, most_numbers = 32'000'000;
  const Index size = std::max<Index>(sums, 1);
  return even_blocks(
      rows, 96, std::clamp<Index>(cached_numbers / size, std::clamp<Index>(most_numbers / size, 1, 16), 256));
}

}  // namespace

// Each block fills its own tables of row sums, so there are only enough blocks to keep several threads busy.
Blocks particle_blocks(ParticleView particles) {
  const Index count = particles.count;
  return even_blocks(count, count < 192 && particles.dim >= 64 ? 32 : (count < 2048 ? 96 : 192), 256);
}

double PanelLoop::run(ParticleView particles, const Matrix& inputs, Index most_rows, double pair_cost,
                      VectorSpan sums, const Task& task) {
  const auto run_block = [&](Index first, Index count, double* own_sums, bool is_shared) {
    const Index fewest = (count + most_rows - 1) / most_rows;
    const Blocks panels{count, simd::padded((count + fewest - 1) / fewest)};
    double total = 0;
    for (Index panel = 0; panel < panels.count(); ++panel) {
      const Index row = first + panels.first(panel);
      total += task({row,
                     {inputs.row(row).data(), panels.length(panel), inputs.cols()},
                     own_sums,
                     panel > 0,
                     is_shared});
    }
    return total;
  };
  if (inputs.rows() == 0) return 0;
  const Blocks blocks = row_blocks(inputs.rows(), sums.size());
  const double operations = product(inputs.rows(), particles.count, pair_cost);
  // Ranks exchange sums at each panel, so they must take the panels in order.
  if (particles.shard.ranks != nullptr || operations < least_shared_work ||
      blocks.count() <= std::min<Index>(particle_blocks(particles).count(), 32) / 2 || blocks.count() == 1)
    return run_block(0, inputs.rows(), sums.data(), true);

  parts_.resize(blocks.count() - 1, simd::padded(sums.size()));
  Vector totals(blocks.count());
  parallel_for(blocks.count(), operations, [&](Index block) {
    totals[block] = run_block(blocks.first(block), blocks.length(block),
                              block == 0 ? sums.data() : parts_.row(block - 1).data(), false);
  });
  for_each_block({sums.size(), 1024}, product(parts_.size(), 8), [&](Index first, Index count) {
    for (const auto part : parts_.rowwise()) sums.segment(first, count) += part.segment(first, count);
  });
  return totals.sum();
}

}  // namespace rhoflow
