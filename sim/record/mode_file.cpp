#include "sim/record/mode_file.h"

#include "sim/record/layout.h"
#include "sim/record/origin.h"
#include "sim/record/tree_description.h"

namespace bough {

void write_modes(const std::filesystem::path& path, const Scene& scene,
                 const std::vector<std::vector<Mode>>& modes) {
  hdf5::File file = with_origin(hdf5::File::create(path), scene.experiment, scene.inputs);
  file.set_integer(".", "modes_format_version", mode_file_format);
  for (std::size_t n = 0; n < modes.size(); ++n) {
    const Tree& tree = scene.stands[n].tree;
    std::vector<double> frequencies;
    std::vector<Vec3> masses;
    std::vector<Vec3> shapes;
    for (const Mode& mode : modes[n]) {
      frequencies.push_back(mode.frequency);
      masses.push_back(mode.effective_mass);
      shapes.insert(shapes.end(), mode.displacement.begin(), mode.displacement.end());
    }
    const std::string own = StandGroup{tree.name}.path();
    describe_wood(file, own, tree, scene.stands[n].base());
    const std::string group = own + "/modes/";
    file.write(group + "frequency", frequencies, "Hz");
    file.write(group + "effective_mass", masses, "kg");
    file.write(group + "shape", shapes, {frequencies.size(), tree.skeleton.size()}, "1");
  }
  file.close();
}

}  // namespace bough
