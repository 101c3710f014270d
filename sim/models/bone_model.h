#pragma once

// What the models that move a game's few bones share.

#include "sim/models/motion_model.h"
#include "sim/models/runtime.h"

namespace bough {

// A tree's bones, and the stations that each reads.
struct Rigging {
  struct Share {
    int bone, station;
    float weight;
  };

  Bones plant;
  std::vector<Share> shares;  // a bone's add to one, and give the mean wind on its drag

  Rigging(const ModelContext& context, std::int64_t most);
  void read_winds(std::span<const Vec3f> stations, std::span<Vec3f> bones) const;
};

class BoneModel : public MotionModel {
 public:
  void pose(std::span<SegmentPose> pose) final;
  void ends(std::span<const int> segments, std::span<Vec3f> ends) final;

 protected:
  BoneModel(const Skeleton& skeleton, std::shared_ptr<const Rigging> rigging)
      : skeleton_(skeleton), rigging_(std::move(rigging)), poses_(bones().size()) {}

  const Skeleton& skeleton() const { return skeleton_; }
  const std::shared_ptr<const Rigging>& rigging() const { return rigging_; }
  const std::vector<PlantBone>& bones() const { return rigging_->plant.bones; }

 private:
  virtual void pose_bones(std::span<BonePose> poses) = 0;
  Vec3f moved(const Vec3& point, int bone, const Flex& flex) const;

  const Skeleton& skeleton_;
  std::shared_ptr<const Rigging> rigging_;
  std::vector<BonePose> poses_;
};

}  // namespace bough
