#include "sim/motion/motion_model.h"

#include <array>
#include <stdexcept>

#include "sim/motion/cross_product.h"
#include "sim/motion/mean_pose.h"

namespace bough {
namespace {

struct ModelKind {
  std::string_view name;
  std::unique_ptr<MotionModel> (*make)(const Tree&, const StaticBend&);
};

template <class Model>
std::unique_ptr<MotionModel> make(const Tree& tree, const StaticBend& bend) {
  return std::make_unique<Model>(tree, bend);
}

constexpr std::array model_kinds{
    ModelKind{"cross_product", make<CrossProduct>},
    ModelKind{"mean_pose", make<MeanPose>},
};

}  // namespace

std::vector<std::string_view> model_names() {
  std::vector<std::string_view> names{reference_model};
  for (const ModelKind& kind : model_kinds) names.push_back(kind.name);
  return names;
}

std::unique_ptr<MotionModel> make_model(std::string_view name, const Tree& tree, const StaticBend& bend) {
  for (const ModelKind& kind : model_kinds) {
    if (kind.name == name) return kind.make(tree, bend);
  }
  throw std::invalid_argument("there is no such motion model");
}

}  // namespace bough
