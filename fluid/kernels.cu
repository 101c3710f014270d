// The fluid's kernels, compiled for the GPU.

#include "core/cuda_launch.cuh"
#include "core/reduce.h"
#include "core/transpose.h"
#include "fluid/block_transfer.h"
#include "fluid/boundary_kernels.h"
#include "fluid/drive.h"
#include "fluid/gust_volume.h"
#include "fluid/immersed_land.h"
#include "fluid/line_transform.h"
#include "fluid/momentum.h"
#include "fluid/point_exchange.h"
#include "fluid/porous_drag.h"
#include "fluid/pressure_solver.h"
#include "fluid/tiled_transform.h"
#include "fluid/wind_volume.h"

namespace bough {

BOUGH_CUDA_KERNEL(AdvanceMomentum<CubicLayers>);
BOUGH_CUDA_KERNEL(AdvanceMomentum<TabledLayers>);
BOUGH_CUDA_KERNEL(ApplyGroundStress);
BOUGH_CUDA_KERNEL(ApplyBodyForce);
BOUGH_CUDA_KERNEL(DriveAir);
BOUGH_CUDA_KERNEL(Column<AddTerms<FlowThroughSection>>);
BOUGH_CUDA_KERNEL(MakeUpFlow);
BOUGH_CUDA_KERNEL(RaiseToTerms<UpdateViscosity<CubicLayers>>);
BOUGH_CUDA_KERNEL(RaiseToTerms<UpdateViscosity<TabledLayers>>);

BOUGH_CUDA_KERNEL(MeasureOutflow<CubicLayers>);
BOUGH_CUDA_KERNEL(MeasureOutflow<TabledLayers>);
BOUGH_CUDA_KERNEL(Column<EliminateUpward<CubicLayers>>);
BOUGH_CUDA_KERNEL(Column<EliminateUpward<TabledLayers>>);
BOUGH_CUDA_KERNEL(Column<SubstituteDownward<CubicLayers>>);
BOUGH_CUDA_KERNEL(Column<SubstituteDownward<TabledLayers>>);
BOUGH_CUDA_KERNEL(WrapRows);
BOUGH_CUDA_KERNEL(CorrectHorizontal);
BOUGH_CUDA_KERNEL(CorrectVertical<CubicLayers>);
BOUGH_CUDA_KERNEL(CorrectVertical<TabledLayers>);

BOUGH_CUDA_KERNEL(TransformTiles<false>);
BOUGH_CUDA_KERNEL(TransformTiles<true>);
// For lines that are too long for those.
BOUGH_CUDA_KERNEL(Transpose);
BOUGH_CUDA_KERNEL(Butterflies<2, false>);
BOUGH_CUDA_KERNEL(Butterflies<2, true>);
BOUGH_CUDA_KERNEL(Butterflies<3, false>);
BOUGH_CUDA_KERNEL(Butterflies<3, true>);
BOUGH_CUDA_KERNEL(Butterflies<4, false>);
BOUGH_CUDA_KERNEL(Butterflies<4, true>);
BOUGH_CUDA_KERNEL(Butterflies<5, false>);
BOUGH_CUDA_KERNEL(Butterflies<5, true>);
BOUGH_CUDA_KERNEL(Butterflies<6, false>);
BOUGH_CUDA_KERNEL(Butterflies<6, true>);
BOUGH_CUDA_KERNEL(Butterflies<7, false>);
BOUGH_CUDA_KERNEL(Butterflies<7, true>);
BOUGH_CUDA_KERNEL(Butterflies<8, false>);
BOUGH_CUDA_KERNEL(Butterflies<8, true>);
BOUGH_CUDA_KERNEL(SeparateLines<false>);
BOUGH_CUDA_KERNEL(SeparateLines<true>);

BOUGH_CUDA_KERNEL(CopySheets);
BOUGH_CUDA_KERNEL(ImposeAmbients);
BOUGH_CUDA_KERNEL(UpwindGhosts);
BOUGH_CUDA_KERNEL(ExtrapolateGhosts);
BOUGH_CUDA_KERNEL(SampleAcrossWind);
BOUGH_CUDA_KERNEL(KeepGustLines);
BOUGH_CUDA_KERNEL(SampleAlongWind);
BOUGH_CUDA_KERNEL(FollowGround);
BOUGH_CUDA_KERNEL(ConvectOutlet);
BOUGH_CUDA_KERNEL(DriveOutlet);
BOUGH_CUDA_KERNEL(Column<AddTerms<InwardFlow>>);
BOUGH_CUDA_KERNEL(AddValues);
BOUGH_CUDA_KERNEL(BalanceOutlet);

BOUGH_CUDA_KERNEL(CopyBlock<float>);
BOUGH_CUDA_KERNEL(CopyBlock<std::int64_t>);
BOUGH_CUDA_KERNEL(AddBlock);

BOUGH_CUDA_KERNEL(PhaseModes);
BOUGH_CUDA_KERNEL(SumModesInGroups);
BOUGH_CUDA_KERNEL(SumGroups);
BOUGH_CUDA_KERNEL(InterleaveSlice);
BOUGH_CUDA_KERNEL(FillWithInflow);

BOUGH_CUDA_KERNEL(PerLane<SampleAtPoints>);
BOUGH_CUDA_KERNEL(PerLane<SpreadFromPoints>);
BOUGH_CUDA_KERNEL(CollectSums);
BOUGH_CUDA_KERNEL(GatherCentres<SolvedFaces>);
BOUGH_CUDA_KERNEL(GatherCentres<InflowView>);

BOUGH_CUDA_KERNEL(CloseFaces);
BOUGH_CUDA_KERNEL(FollowClearFaces);
BOUGH_CUDA_KERNEL(TreatWallFaces<0>);
BOUGH_CUDA_KERNEL(TreatWallFaces<1>);
BOUGH_CUDA_KERNEL(TreatWallFaces<2>);
BOUGH_CUDA_KERNEL(LearnFromLeaks);
BOUGH_CUDA_KERNEL(SustainProfile);

BOUGH_CUDA_KERNEL(ApplyPorousDrag);
BOUGH_CUDA_KERNEL(RaiseToTerms<PorousRate>);

}  // namespace bough
