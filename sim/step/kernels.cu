// The trees' kernels, compiled for the GPU.

#include "core/cuda_launch.cuh"
#include "sim/dynamics/observing_kernels.h"
#include "sim/step/wind_kernels.h"

namespace bough {

BOUGH_CUDA_KERNEL(PerLane<StepStand>);
BOUGH_CUDA_KERNEL(PerLane<ObserveStand>);
BOUGH_CUDA_KERNEL(PerLane<FindExtremes>);
BOUGH_CUDA_KERNEL(PerLane<FlutterLeaves>);

BOUGH_CUDA_KERNEL(PerLane<ReadGusts>);
BOUGH_CUDA_KERNEL(PerLane<ReadAmbientWind>);
BOUGH_CUDA_KERNEL(PerLane<PlaceDragPoints>);
BOUGH_CUDA_KERNEL(PerLane<TakeSamples>);
BOUGH_CUDA_KERNEL(PerLane<HandOverDrag>);

}  // namespace bough
