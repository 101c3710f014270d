#include "sim/record/tree_description.h"

#include <algorithm>

#include "core/error.h"
#include "fluid/grid.h"
#include "sim/record/layout.h"
#include "sim/scene/directing.h"
#include "sim/tree/foliage.h"

namespace bough {

std::vector<int> leafy_segments(const Tree& tree) {
  std::vector<int> segments;
  for (int n = 0; n < std::ssize(tree.leaf_area); ++n) {
    if (tree.leaf_area[n] > 0) segments.push_back(n);
  }
  return segments;
}

void describe_wood(hdf5::File& file, const std::string& path, const Tree& tree, const Vec3& base) {
  file.set_number(path, "first_frequency", tree.frequency);
  file.set_number(path, "sway_frequency", tree.sway.frequency);
  file.set_number(path, "buckling_factor", tree.buckling_factor);
  file.set_number(path, "youngs_modulus", tree.wood.youngs_modulus);

  const Columns rest(file, path + "/rest", tree.skeleton, base);
  rest.write("parent", &Cylinder::parent);
  rest.write_positions("start", &Cylinder::start);
  rest.write_positions("end", &Cylinder::end);
  rest.write("radius", &Cylinder::radius, "m");
  rest.write("stiffness_factor", &Cylinder::stiffness_factor);
  rest.write("section_modulus", &Cylinder::section_modulus, "m^3");
  file.write(path + "/rest/leaf_area", tree.leaf_area, "m^2");
  if (std::ranges::all_of(tree.skeleton,
                          [](const Cylinder& own) { return own.twig_area == 0 && own.twig_volume == 0; }))
    return;
  rest.write("twig_volume", &Cylinder::twig_volume, "m^3");
  rest.write("twig_area", &Cylinder::twig_area, "m^2");
}

namespace {

constexpr std::array axis_names{"x_axis", "y_axis", "z_axis"};

void describe_joints(hdf5::File& file, const std::string& path, const Tree& tree, const Vec3& base) {
  file.write(path + "/rest/branch", tree.branching.branch_of_segment, "1");
  file.write(path + "/rest/joint", tree.linkage.link_of_segment, "1");

  const Columns joints(file, path + "/joints", tree.linkage.links, base);
  joints.write("parent", &Link::parent);
  joints.write_positions("pivot", &Link::pivot);

  const Columns branches(file, path + "/branches", tree.branching.branches, base);
  branches.write("parent", &Branch::parent);
  branches.write("level", &Branch::level);
  branches.write_positions("pivot", &Branch::pivot);
  branches.write_positions("tip", &Branch::tip);
}

void describe_looks(hdf5::File& file, const std::string& path, const Tree& tree, const Vec3& base,
                    std::uint64_t leaf_seed) {
  const std::vector<Leaf> drawn = place_leaves(tree.skeleton, tree.leaf_area, tree.foliage.size, leaf_seed);
  const Columns leaves(file, path + "/leaves", drawn, base);
  leaves.write("segment", &Leaf::segment);
  leaves.write_positions("stalk", &Leaf::stalk);
  leaves.write("direction", [](const Leaf& leaf) { return leaf.direction.as<float>(); });
  leaves.write("normal", [](const Leaf& leaf) { return leaf.normal.as<float>(); });
  leaves.write("size", [](const Leaf& leaf) { return static_cast<float>(leaf.size); }, "m");
  if (tree.mesh) write_mesh(file, path, *tree.mesh, base);
}

Tree read_tree(const hdf5::File& file, const std::string& path, const TreeSection& section, double gravity) {
  const auto parents = file.read_all<int>(path + "/rest/parent");
  const std::size_t count = parents.size();
  const auto starts = file.read<Vec3>(path + "/rest/start", 0, count);
  const auto ends = file.read<Vec3>(path + "/rest/end", 0, count);
  const auto radii = file.read<double>(path + "/rest/radius", 0, count);
  const auto factors = file.read<double>(path + "/rest/stiffness_factor", 0, count);
  const auto leaf_areas = file.read<double>(path + "/rest/leaf_area", 0, count);
  const auto or_zeros = [&](const char* name) {
    return file.has(path + name) ? file.read<double>(path + name, 0, count) : std::vector<double>(count);
  };
  const auto twig_volumes = or_zeros("/rest/twig_volume");
  const auto twig_areas = or_zeros("/rest/twig_area");
  const auto moduli = or_zeros("/rest/section_modulus");
  if (count == 0) file.refuse(path + "/rest", "has no segments");
  Skeleton skeleton;
  for (int n = 0; n < std::ssize(parents); ++n) {
    const Cylinder& cylinder = skeleton.emplace_back(
        Cylinder{parents[n], starts[n] - starts.front(), ends[n] - starts.front(), radii[n], factors[n],
                 leaf_areas[n], -1, twig_volumes[n], twig_areas[n], moduli[n]});
    const bool sound = cylinder.parent < n && cylinder.parent >= (n == 0 ? -1 : 0) && cylinder.radius > 0 &&
                       cylinder.leaf_area >= 0 && std::isnormal(cylinder.volume()) &&
                       cylinder.stiffness_factor > 0;
    if (!sound) file.refuse(path + "/rest", "has a segment that cannot be, number " + std::to_string(n));
  }
  // The file has the modulus after any calibration.
  Growing made = directed({section.wood, section.foliage, gravity}, section);
  Wood& wood = made.wood;
  const double given_modulus = std::exchange(wood.youngs_modulus, file.number(path, "youngs_modulus"));
  wood.shear_modulus *= wood.youngs_modulus / given_modulus;
  Foliage& foliage = made.foliage;
  foliage.area = own_leaf_area(skeleton);
  try {
    Tree tree = make_tree(section.name, std::move(skeleton), wood, foliage, made.gravity);
    if (auto mesh = read_mesh(file, path)) tree.mesh = std::make_shared<const TreeMesh>(std::move(*mesh));
    return tree;
  } catch (const RunError& error) {
    file.refuse(path, std::string("is damaged: ") + error.what());
  }
}

}  // namespace

void describe_stand(hdf5::File& file, const Stand& stand) {
  const std::string path = StandGroup::of(stand).path();
  const Vec3 base = stand.is_scattered ? Vec3{} : stand.base();
  describe_wood(file, path, stand.tree, base);
  describe_joints(file, path, stand.tree, base);
  file.set_number(path, "stem_mass", stem_mass(stand.whole()));
  file.set_number(path, "uprooting_moment", stand.uprooting_moment());
  file.write(path + "/leaves/leafy_segments", leafy_segments(stand.tree), "1");
  if (!stand.uncoarsened || !stand.is_scattered)
    describe_looks(file, path, stand.tree, base, stand.leaf_seed);
  if (stand.uncoarsened) {
    describe_wood(file, path + "/whole", stand.whole(), base);
    describe_looks(file, path + "/whole", stand.whole(), base, stand.leaf_seed);
    file.write(path + "/whole/leaves/leafy_segments", leafy_segments(stand.whole()), "1");
    file.write(path + "/whole/carrier", stand.carrier, "1");
  }
  if (!stand.is_scattered) return;
  const Columns copies(file, path + "/copies", stand.copies, {});
  copies.write_positions("position", &Placement::base);
  copies.write("ground", &Placement::ground, "m");
  copies.write("scale", &Placement::scale);
  copies.write("girth", &Placement::girth);
  for (int axis = 0; axis < 3; ++axis)
    copies.write(axis_names[axis],
                 [&](const Placement& copy) { return copy.axes * unit_step(axis).as<double>(); });
}

std::vector<Placement> read_copies(const hdf5::File& file, const StandGroup& group) {
  if (!group.is_scattered) return {{file.read<Vec3>(group.path() + "/rest/start", 0, 1).front()}};
  const std::string path = group.path() + "/copies/";
  const auto bases = file.read_all<Vec3>(path + "position");
  const auto grounds = file.read<double>(path + "ground", 0, bases.size());
  const auto scales = file.read<double>(path + "scale", 0, bases.size());
  const auto girths = file.has(path + "girth") ? file.read<double>(path + "girth", 0, bases.size())
                                               : std::vector<double>(bases.size(), 1);
  std::array<std::vector<Vec3>, 3> axes;
  for (int axis = 0; axis < 3; ++axis) axes[axis] = file.read<Vec3>(path + axis_names[axis], 0, bases.size());
  std::vector<Placement> copies;
  for (std::size_t n = 0; n < bases.size(); ++n) {
    const Placement& copy = copies.emplace_back(Placement{
        bases[n], grounds[n], transpose(Mat3{axes[0][n], axes[1][n], axes[2][n]}), scales[n], girths[n]});
    if (!(copy.scale > 0) || !(copy.girth > 0) || !std::isfinite(norm(copy.base + copy.placed({1, 1, 1}))))
      file.refuse(path, "has a copy that cannot be, number " + std::to_string(n));
  }
  if (copies.empty()) file.refuse(path, "has no copies");
  return copies;
}

Stand read_stand(const hdf5::File& file, const StandGroup& group, const TreeSection& section,
                 double gravity) {
  const std::string path = group.path();
  TreeSection named = section;
  named.name = group.name;
  Stand stand{read_tree(file, path, named, gravity),
              read_copies(file, group),
              group.is_scattered,
              section.name,
              section.yaw_deg,
              static_cast<std::uint64_t>(section.seed)};
  if (!file.has(path + "/whole")) return stand;
  stand.uncoarsened = std::make_shared<const Tree>(read_tree(file, path + "/whole", named, gravity));
  stand.carrier = file.read<int>(path + "/whole/carrier", 0, stand.whole().skeleton.size());
  const auto [least, most] = std::ranges::minmax(stand.carrier);
  if (least < 0 || most >= std::ssize(stand.tree.skeleton))
    file.refuse(path + "/whole/carrier", "must list the stand's segments");
  return stand;
}

void write_modes(const std::filesystem::path& path, const Experiment& experiment,
                 const std::vector<InputFile>& inputs, Stands stands,
                 const std::vector<std::vector<Mode>>& modes) {
  hdf5::File file = with_origin(hdf5::File::create(path), experiment, inputs);
  file.set_integer(".", "modes_format_version", mode_file_format);
  for (std::size_t n = 0; n < modes.size(); ++n) {
    const Tree& tree = stands[n].tree;
    std::vector<double> frequencies;
    std::vector<Vec3> masses;
    std::vector<Vec3> shapes;
    for (const Mode& mode : modes[n]) {
      frequencies.push_back(mode.frequency);
      masses.push_back(mode.effective_mass);
      shapes.insert(shapes.end(), mode.displacement.begin(), mode.displacement.end());
    }
    const std::string own = StandGroup{tree.name}.path();
    describe_wood(file, own, tree, stands[n].base());
    const std::string group = own + "/modes/";
    file.write(group + "frequency", frequencies, "Hz");
    file.write(group + "effective_mass", masses, "kg");
    file.write(group + "shape", shapes, {frequencies.size(), tree.skeleton.size()}, "1");
  }
  file.close();
}

}  // namespace bough
