#pragma once

// Bough's own use of runtime/bough_runtime.h: its data, and a stand that owns its memory.

#include <functional>
#include <memory>

#include "runtime/bough_runtime.h"
#include "sim/models/bones.h"

namespace bough {

// The words of NAME.bough, in glTF's axes. `exposure` is the mean wind at a z (m), over the reference's.
std::vector<std::uint32_t> runtime_data(const Bones& plant, const std::function<double(double)>& exposure);

// A copy of a file's bytes that is aligned for the runtime.
std::shared_ptr<const std::vector<std::uint32_t>> words_in(std::string_view bytes);

class RuntimeStand {
 public:
  // Throws an InputError, which says only what is wrong with the data.
  explicit RuntimeStand(std::shared_ptr<const std::vector<std::uint32_t>> data, int trees = 1);
  RuntimeStand(const RuntimeStand&) = delete;
  RuntimeStand& operator=(const RuntimeStand&) = delete;

  const BoughModel& model() const { return model_; }
  BoughStand* get() const { return stand_; }
  // Of all its trees in turn. Valid until the next call.
  std::span<const BoughTransform> pose();

 private:
  std::shared_ptr<const std::vector<std::uint32_t>> data_;
  BoughModel model_{};
  std::vector<std::byte> memory_;
  BoughStand* stand_;
  std::vector<BoughTransform> transforms_;
};

// A bone's transform, with z up.
struct BonePose {
  Mat3f turn;   // from rest, less the identity
  Vec3f shift;  // m, of its pivot from rest
  Vec3f bend;

  static BonePose of(const BoughTransform& transform, const Vec3& pivot);
  // m, of a point at `lever` from the pivot.
  Vec3f displacement(const Vec3f& lever, const Flex& flex) const {
    const Vec3f bent = flex.offset(bend);
    return shift + bent + turn * (lever + bent);
  }
};

// From Bough's axes, for the runtime's arrays.
void set_in_runtime(float* vector, const Vec3& value);

}  // namespace bough
