// A digitised plant in a multiscale tree graph. An entity of the finest digitised scale is a cylinder that
// ends at its coordinates. A coarser one, such as an axis, gives the point where its first part starts.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/import/trees/mtg_file.h"

namespace bough {
namespace {

constexpr auto features =
    std::to_array<TableColumn>({{"XX", true, "x"},
                                {"YY", true, "y"},
                                {"ZZ", true, "z"},
                                {"TopDia", false, "TopDiameter Diameter Diam Dia BotDia BottomDiameter"},
                                {"radius", false, "TopRadius"}});
constexpr int diameter = 3;
constexpr int radius = 4;

std::optional<Vec3> point_of(const TreeSource& source, const MtgEntity& entity) {
  if (entity.values.empty()) return std::nullopt;
  const auto& x = entity.values[0];
  const auto& y = entity.values[1];
  const auto& z = entity.values[2];
  if (x && y && z) return to_z_up({*x, *y, *z}, source.options().up_axis);
  if (!x && !y && !z) return std::nullopt;
  source.refuse(fmt::format(
      "line {}: give all of XX, YY and ZZ, or none; check that the file was saved whole", entity.line));
}

std::optional<double> radius_of(const MtgEntity& entity) {
  if (entity.values.empty()) return std::nullopt;
  const std::optional<double>& width = entity.values[diameter];
  return width ? *width / 2 : entity.values[radius];
}

// Where the wood has got to at an entity.
struct Growth {
  int plant = -1;
  std::optional<Vec3> point;
  std::optional<std::int64_t> cylinder;
  double radius = 0;
};

// In the file's own units.
std::vector<ListedTree> list_plants(const TreeSource& source, const std::vector<MtgEntity>& entities) {
  int finest = -1;
  for (const MtgEntity& entity : entities) {
    if (point_of(source, entity)) finest = std::max(finest, entity.scale);
  }
  std::vector<ListedTree> plants;
  std::vector<Growth> growth(entities.size());
  for (int n = 0; n < std::ssize(entities); ++n) {
    const MtgEntity& entity = entities[n];
    Growth& here = growth[n];
    if (entity.before >= 0) here = growth[entity.before];
    if (here.plant < 0 || (entity.scale <= 1 && finest > 1)) {
      here = {static_cast<int>(plants.size())};
      plants.emplace_back();
    }
    if (entity.scale > finest) continue;
    const std::optional<Vec3> start = here.point;
    if (const std::optional<Vec3> point = point_of(source, entity)) here.point = point;
    here.radius = radius_of(entity).value_or(entity.branches ? 0 : here.radius);
    if (entity.scale < finest || !start) continue;
    plants[here.plant].cylinders.push_back(
        {entity.line,
         n,
         here.cylinder,
         {.start = *start, .end = here.point.value_or(*start), .radius = here.radius}});
    here.cylinder = n;
  }
  std::erase_if(plants, [](const ListedTree& plant) { return plant.cylinders.empty(); });
  if (plants.empty())
    source.refuse("fewer than two of a plant's entities have XX, YY and ZZ, so it has no shape");
  return plants;
}

// The format has no units. Digitisers mostly use centimetres, with diameters in those or in millimetres.
void convert_to_metres(std::vector<ListedTree>& plants, const ImportOptions& options) {
  constexpr double largest_in_metres = 40;
  constexpr double largest_in_centimetres = 4000;
  constexpr double stoutest = 0.05;  // a stem's radius over its plant's size
  double size = 0;
  double stoutness = 0;
  for (const ListedTree& plant : plants) {
    Bounds bounds;
    double thickest = 0;
    for (const CylinderRecord& record : plant.cylinders) {
      bounds.include(record.shape.start);
      bounds.include(record.shape.end);
      thickest = std::max(thickest, record.shape.radius);
    }
    if (bounds.longest_side() <= size) continue;
    size = bounds.longest_side();
    stoutness = thickest / size;
  }
  const double unit = options.length_unit(size < largest_in_metres        ? 1
                                          : size < largest_in_centimetres ? 0.01
                                                                          : 0.001);
  double radius_unit = unit;
  for (const double smaller : {0.01, 0.001}) {
    if (stoutness * radius_unit / unit > stoutest) radius_unit = std::min(radius_unit, smaller);
  }
  radius_unit = ImportOptions{.radius_units = options.radius_units}.radius_unit(radius_unit);

  for (ListedTree& plant : plants) {
    for (CylinderRecord& record : plant.cylinders) {
      record.shape = {.start = unit * record.shape.start,
                      .end = unit * record.shape.end,
                      .radius = radius_unit * record.shape.radius};
    }
  }
  if (options.units != LengthUnit::from_file && options.radius_units != LengthUnit::from_file) return;
  plants.front().warnings.push_back(
      fmt::format("an MTG names no units, so its coordinates are taken as {} and its diameters as {}; if "
                  "that is wrong, set "
                  "tree.units and tree.radius_units",
                  name_of_unit(unit), name_of_unit(radius_unit)));
}

std::vector<ListedTree> read_mtg(TreeSource& source) {
  std::vector<ListedTree> plants = list_plants(source, read_mtg_entities(source, features));
  const auto has_radius = [](const CylinderRecord& record) { return record.shape.radius != 0; };
  if (std::ranges::none_of(plants.front().cylinders, has_radius))
    source.refuse("its entities have no diameters; give them in a feature named TopDia or Diameter");
  convert_to_metres(plants, source.options());
  return plants;
}

}  // namespace

extern constinit const TreeFormat mtg_format{
    .name = "MTG",
    .hallmark = "the features XX, YY, ZZ and TopDia",
    .resemblance = [](TreeSource& source) { return is_mtg(source.text()) ? 1.0 : 0.0; },
    .read = read_mtg,
    .has_no_end_mark = true};

}  // namespace bough
