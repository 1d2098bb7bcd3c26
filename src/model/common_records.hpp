#pragma once

#include "record/sink.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/flow.hpp"

// What several models record in the same way. `on_rows` and `on_test` are f on the training and the test
// rows. What needs the second is NaN if it is empty.
namespace rhoflow {

/// /kernels/points, and the axes of the kernels. The points must outlive the layout.
void declare_kernel_points(Layout& layout, const Matrix& points);

/// The accuracies and the margin of a classifier. The second returns the margin.
void declare_classification(Layout& layout);
double record_classification(const Data& data, const Vector& on_rows, const Vector& on_test, Sink& sink);

/// f on the rows, the loss and the test loss; and those of a classifier, if the data has classes. If there is
/// a test set and `on_test` is empty, the datasets that depend on it are left out.
void declare_fit(Layout& layout, const Data& data);
void record_fit(const Data& data, Loss loss, double training_loss, const Vector& on_rows,
                const Vector& on_test, Sink& sink);

/// The CRC-32 `so_far`, extended by any training inputs and then targets.
double checksum_of_rows(const Data& data, double so_far = 0);

}  // namespace rhoflow
