#include "core/cuda_launch.cuh"
#include "core/reduce.h"
#include "tests/core/test_kernels.h"

namespace bough {

BOUGH_CUDA_KERNEL(test::AddOwnIndex);
BOUGH_CUDA_KERNEL(Column<test::AddToPlaneAbove>);
BOUGH_CUDA_KERNEL(Column<AddTerms<test::ReadValue>>);
BOUGH_CUDA_KERNEL(RaiseToTerms<test::ReadValue>);

}  // namespace bough
