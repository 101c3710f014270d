#include "sim/config/keys.h"

#include "sim/models/motion_model.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

// clang-format off
Section section_of(RunSection& run) {
  return {"run", false, {
    {"duration", &run.duration, "s", {1e-3, 1e6}, "Time recorded, after the spin-up. Means [vary least](wind.md#matching-the-statistics) over 60, 120, 300 or 600 s. The default is shortened to fit a wind record."},
    {"spin_up", &run.spin_up, "s", {0, 1e6},
     "Time simulated before recording starts. The wind on the trees rises smoothly through its first half. "
     "By default, [long enough](coupling.md#the-spin-up) for the slowest tree and the air to settle, from 10 to 600 s."},
    {"dt", &run.dt, "s", {1e-6, 1},
     "The trees' step. The wind solver picks its own."},
    {"seed", &run.seed, "", any_seed, "Picks the gusts."},
    {"gravity", &run.gravity, "m/s²", {0, 1000}, "Softens upright wood. The tree's given shape has already sagged."},
  }};
}

Section section_of(WindSection& wind) {
  WindSettings& mean = wind.settings;
  WindOptions& reading = wind.reading;
  return {"wind", false, {
    {"speed", &mean.speed, "m/s", {0, 120}, "The mean, at the reference height. With `file`, the default is the record's own."},
    {"reference_height", &mean.reference_height, "m", {1e-3, 1000}, "Where the mean speed is given. With `file`, the anemometer's height, which must be set if the record does not give it."},
    {"heading_deg", &wind.heading_deg, "°", any_angle, "The wind blows toward +x at 0 and toward +y at 90."},
    {"profile", choice(mean.profile, {"uniform", "log", "power"}), "", {}, "How the mean speed grows with height."},
    {"roughness_length", &mean.roughness_length, "m", {1e-6, 10}, "Of the ground; it also shapes the log profile."},
    {"power_exponent", &mean.power_exponent, "", {0, 1}, "Of the power profile."},
    {"turbulence_intensity", &mean.turbulence_intensity, "", {0, 1},
     "The standard deviation of the along-wind speed over `speed`, at every height. With `script` the default is 0, and with `file` it is [what the record lacks](wind-records.md#slow-records)."},
    {"length_scale", &mean.length_scale, "m", {0.01, 5000}, "The gusts' integral length."},
    {"match_statistics", &wind.match_statistics, "", {},
     "[Adjusts the seed's gusts](wind.md#matching-the-statistics) so that the trees get the mean and intensity that were asked for. Without it, those stray by chance."},
    {"convection_speed", &wind.convection_speed, "m/s", {0, 500},
     "How fast the gusts travel. By default, the mean speed at two thirds of the tallest tree."},
    {"air_density", &wind.air_density, "kg/m³", {0.01, 2000}, "1.225 is dry air at sea level and 15 °C."},
    {"script", choice(wind.script, {"steady", "ramp", "step", "gust"}), "", {},
     "`ramp`: a straight line from `speed` to `script_speed`. `step`: a jump to it. `gust`: up to it and back, as 1 - cos."},
    {"script_speed", &wind.script_speed, "m/s", {0, 120}, "At the reference height. By default, twice `speed`."},
    {"script_start", &wind.script_start, "s", {0, 1e6}, "When the change begins, from the start of the recording."},
    {"script_duration", &wind.script_duration, "s", {1e-3, 1e6}, "Of the ramp, or of the whole gust."},
    {"file", &wind.file, "", {}, "A [measured wind](wind-records.md), relative to the experiment file."},
    {"file_start", &wind.file_start, "s", {0, 1e9}, "The time in the record, from its first sample, at which recording starts."},
    {"scale", &wind.scale, "", {0, 1000}, "Multiplies the record, after any `speed` has set its mean."},
    {"mean_over", choice(wind.mean_over, {"record", "run"}), "", {},
     "The stretch whose mean wind is turned to `heading_deg` and set by `speed`: the whole record, or the part that is run. For samples a minute or more apart, the default is `run`."},
    {"time_column", &reading.time_column, "", {}, "A column's name, or its number from 1, in quotes. By default, columns are found by their names."},
    {"u_column", &reading.u_column, "", {}, "The first horizontal component. Its anemometer's v and w follow, if named alike."},
    {"v_column", &reading.v_column, "", {}, "The second, to the left of the first."},
    {"w_column", &reading.w_column, "", {}, "The upward component."},
    {"speed_column", &reading.speed_column, "", {}, "The horizontal speed, in place of components."},
    {"direction_column", &reading.direction_column, "", {}, "Where the wind comes from, clockwise from north."},
    {"sample_rate", &reading.sample_rate, "Hz", {1e-5, 1e5}, "Rows a second, in place of a time column."},
    {"speed_units", choice(reading.speed_units, {"auto", "m/s", "km/h", "knots", "mph", "cm/s", "ft/s"}), "", {},
     "Of the record's speeds and components, whatever it says itself."},
    {"direction_units", choice(reading.direction_units, {"auto", "degrees", "radians"}), "", {}, "Of its directions."},
    {"time_units", choice(reading.time_units, {"auto", "s", "ms", "min", "h", "days"}), "", {}, "Of its times, where they are plain numbers."},
    {"date_order", choice(reading.date_order, {"auto", "day_first", "month_first"}), "", {}, "Of dates such as 06/07/2012, where the record cannot settle it."},
  }};
}

Section section_of(FluidSection& fluid) {
  return {"fluid", false, {
    {"coupling", choice(fluid.coupling, {"two_way", "one_way", "off"}), "", {},
     "`two_way`: the trees push back on the air. `one_way`: the solver runs, but they do not. "
     "`off`: they feel the undisturbed wind, and there is no solver."},
    {"sides", choice(fluid.sides, {"open", "periodic_across", "periodic"}), "", {},
     "`periodic`: air that leaves by one side enters by the other, for an [endless canopy](forests.md#endless-canopies). "
     "`periodic_across`: only across the wind, for an endless edge or belt."},
    {"cell_size", &fluid.cell_size, "m", {1e-4, 100},
     "The cells' width. By default, a fifteenth of the largest tree's height or width, or an eighth of the tallest block or stand if that is more."},
    {"layer_height", &fluid.layer_height, "m", {1e-4, 100},
     "The height of [the lowest cells](wind.md#layers), from their width down to a sixteenth of it. Over terrain or a forest the default is what the trees or the ground need, down to a quarter; elsewhere, their width."},
    {"growth", &fluid.growth, "", {1, 1.3},
     "Above the land and the trees, each layer of cells is this many times as tall as the last. By default 1.1 over terrain or a forest, and 1 elsewhere."},
    {"size", &fluid.size, "m", {1e-3, 1e5},
     "The box along the wind, across it and upward, rounded up to whole cells. By default, fitted to the trees, blocks and shapes, and with no trees to the probes too."},
    {"origin", &fluid.origin, "m", anywhere,
     "The box's low corner, in axes turned with the wind; its z is that of the lowest ground. By default the box follows the trees."},
    {"cfl", &fluid.cfl, "", {0.01, 1.7}, "The solver's largest Courant number, summed over the axes."},
  }};
}

Section section_of(StormSection& storm) {
  return {"storm", false, {
    {"duration", &storm.duration, "s", {10, 1e6}, "Of the storm for which the [breaking and uprooting speeds](risk.md) are given. It is not run."},
    {"turbulence_intensity", &storm.turbulence_intensity, "", {0, 1},
     "Of that storm. By default 0.2, or `wind.turbulence_intensity` if that is more."},
  }};
}

Section section_of(DamageSection& damage) {
  return {"damage", false, {
    {"breaking", &damage.breaking, "", {}, "Wood that passes its strength, in bending or twist, [parts there and falls](damage.md#breaking)."},
    {"uprooting", &damage.uprooting, "", {}, "The root plate [yields, and gives way](damage.md#uprooting) at `tree.anchorage`."},
    {"contact", &damage.contact, "", {}, "Trees [push on, rub against and prop up](damage.md#contact) each other."},
  }};
}

Section section_of(RiskSection& risk) {
  return {"risk", false, {
    {"headings_deg", &risk.headings_deg, "°", any_angle, "Toward which the storms of [`bough risk`](risk.md) blow. By default, `wind.heading_deg` alone."},
    {"weibull_scale", &risk.weibull_scale, "m/s", {0.1, 50},
     "Of the site's mean winds at `wind.reference_height`, for the [chance in a year](risk.md#the-chance-in-a-year): one, or one for each heading. `wind.file` may give it instead."},
    {"weibull_shape", &risk.weibull_shape, "", {0.5, 10}, "Likewise."},
    {"frequencies", &risk.frequencies, "", {0, 1e9}, "How often the wind has each heading, in any unit. By default, equally."},
  }};
}

Section section_of(PullSection& pull) {
  return {"pull", false, {
    {"force", &pull.force, "N", {0, 1e8}, "A rope on a stem, which tightens through the first half of the spin-up. At 0 there is none."},
    {"tree", &pull.tree, "", {}, "Its name, or that of one class of slenderness; by default the first."},
    {"copy", &pull.copy, "", {0, 2e6}, "Of a scattered tree, counted from 0 as its stand's are. By default every copy is pulled."},
    {"height", &pull.height, "m", {0, 200}, "Of the knot above the stem's base; by default half way up."},
    {"heading_deg", &pull.heading_deg, "°", any_angle, "The rope pulls toward +x at 0 and toward +y at 90."},
    {"incline_deg", &pull.incline_deg, "°", {-90, 90}, "Above the horizontal: negative for a winch on the ground."},
    {"release", &pull.release, "s", {0, 1e7}, "When the rope lets go, from the start of the recording."},
  }};
}

Section section_of(CompareSection& compare) {
  return {"compare", false, {
    {"models", NameList{&compare.models, model_names()}, "", {}, 
     "The [cheap models](models.md) to record beside `rigid_body`, which always is. By default also those in `fit`; and `bough fit` takes all."},
    {"fit", &compare.fit, "", {}, "A file from `bough fit`, relative to the experiment file."},
    {"xvector", choice(compare.options.xvector, {"pivot_to_tip", "bounding_box"}), "", {},
     "A branch's direction for the shaders: from its pivot to its tip, or the long axis of the box round it."},
    {"wind", choice(compare.options.wind, {"ambient", "local", "empty_tunnel"}), "", {},
     "What the models read. `ambient`: the wind that would have blown with no tree in the way, from a small second solver. "
     "`empty_tunnel`: the same from one as large as the first. `local`: what the physical tree felt."},
  }};
}

// The keys that change a model's form.
std::vector<Key> option_keys(std::string_view model, ModelOptions& options) {
  if (model == "quasi_static") {
    return {{"moment", choice(options.moment, {"drag", "textbook"}), "", {},
             "`drag`: the moment of the air's force. `textbook`: N = L (M A), with A in proportion to the wind."}};
  }
  if (model == "articulated") {
    return {{"bones", &options.bones, "", {2, 8192}, "The most bones of [that model](runtime.md) and of its bake, with the root. Every stem of a bake gets one, even beyond that."},
            {"wind_points", &options.wind_points, "", {1, 64}, "Tells it the wind at only so many points, as a game might. By default each bone is told its own."}};
  }
  if (model == "dynamic_wind") return {{"bones", &options.spring_bones, "", {2, 8192}, "The most bones, with the root."}};
  if (model != "cross_product") return {};
  return {
    {"levels", choice(options.levels, {"four", "all"}), "", {}, "`all` turns every twig, with up to eight gains."},
    {"rotations", choice(options.rotations, {"added", "composed"}), "", {}, "`composed` turns a branch and then carries it with its parent."},
    {"axis", choice(options.axis, {"cross", "moment"}), "", {},
     "`moment` crosses the wind with the line to the centre of the branch's drag, in place of its XVector."},
    {"inertia", &options.inertia, "", {}, "Makes each branch a damped oscillator, with the last three keys here."},
  };
}

Section section_of(FitSection& fit) {
  return {"fit", false, {
    {"duration", &fit.duration, "s", {0.1, 1e6}, "Of the motion that is [fitted](fitting.md) in each wind. By default 15 times `run.duration`, up to 900 s."},
    {"speeds", &fit.speeds, "m/s", {0.01, 120}, "To fit at and blend between. By default, `wind.speed` alone."},
    {"headings_deg", &fit.headings_deg, "°", any_angle, "Likewise; each speed is fitted at each. By default, `wind.heading_deg` alone."},
    {"shapes", &fit.shapes, "", {1, 16}, "Of `modal`."},
    {"probes", &fit.probes, "", {1, 64}, "The points at which `modal` reads the wind."},
    {"mean_weight", &fit.mean_weight, "", {0, 1e3}, "Of the mean bend beside the sway. Near 0 a fit seeks the least `dynamic_error`, and at 1 the least `error`."},
    {"each_case", &fit.each_case, "", {}, "Makes a [sweep](sweeps.md) fit the models before it runs a case. Cases that differ only in `run.seed` share a fit."},
  }};
}

Section section_of(RecordSection& record) {
  return {"record", false, {
    {"rate", &record.rate, "1/s", {0.01, 1e4}, "Frames a second. One that falls between two steps is interpolated."},
    {"probes", &record.probes, "m", anywhere, "Points at which the wind is recorded."},
    {"outer_probes", &record.outer_probes, "", {},
     "Read probes outside the box from [a second, larger solver](recording.md#probes). By default they are if the box is fitted, and are refused if `fluid.size` is given."},
    {"strain_heights", &record.strain_heights, "m", {0, 200}, "Above each stem's base, where its strain is recorded on two axes."},
    {"tips", &record.tips, "", {1, 1e4}, "How many tips of each tree are tracked and scored, spread through its crown."},
    {"wind_points", &record.wind_points, "", {1, 1e4}, "How many points of each tree the cheap models can read the wind at. Each takes the nearest."},
    {"poses", &record.poses, "", {}, "Keep every joint's angle and the leaves' flutter. They are most of the file."},
    {"stand_tips", &record.stand_tips, "", {1, 1e4}, "The tips that are tracked of each scattered tree. If `tips` is given, that is the default. Otherwise they share 1,024, with at least 4 each."},
    {"stand_wind_points", &record.stand_wind_points, "", {1, 1e4}, "The same for `wind_points`. By default they share 4,096, with at least 8 each."},
    {"stand_poses", &record.stand_poses, "", {},
     "Keep their joints too, at about 4 kB a tree a frame. By default they are kept for up to 4,096 segments in all. Without them, a replay bends each as its top moved."},
    {"volume_rate", &record.volume_rate, "1/s", {0, 1e4}, "Volumes of the wind a second, at most one to each of the solver's steps. A replay needs them to show the wind."},
    {"volume_bounds", &record.volume_bounds, "m", anywhere,
     "Two corners of those volumes, in axes turned with the wind. A flat box gives a slice. By default, the trees and their wake."},
  }};
}

Section section_of(BakeSection& bake) {
  return {"bake", false, {
    {"name", &bake.name, "", {}, "Of a [bake](bakes.md)'s files and assets. By default, the input's."},
    {"fit", &bake.fit, "", {}, "Fits the shader to the physics, unless `compare.fit` has done so. Without it, `pivot-painter` has Unreal's defaults."},
    {"leave_out", &bake.leave_out, "", {}, "Bakes a file that has [something which cannot be kept](assets.md#what-is-not-kept), such as an animation, without it."},
    {"wood_levels", &bake.wood_levels, "", {1, 4}, "Of `pivot-painter`. Deeper wood moves with its ancestor. At 3, every leaf can turn by itself."},
    {"most_elements", &bake.most_elements, "", {1, 30720}, "Of `pivot-painter`. Beyond it, the smallest move with their parents."},
    {"duration", &bake.duration, "s", {0.1, 3600}, "Of the loop of `vat` and `skeleton`, which has `record.rate` frames a second."},
    {"bones", &bake.bones, "", {1, 8192}, "The most bones of `skeleton`, or rigid pieces of `vat`. By default 200 and 500, or two for each stem and frond if that is more. For `articulated` it replaces `articulated.bones`."},
    {"sides", &bake.sides, "", {3, 64}, "Of the stem, for a tree that has no mesh. Thinner wood has fewer."},
    {"leaves", &bake.leaves, "", {0, 1e6}, "The most leaves to make, for a tree whose file has none. Fewer are larger."},
  }};
}

Section section_of(ViewSection& view) {
  std::vector<std::string_view> models;
  for (const ModelKind* kind : model_kinds()) {
    models.push_back(kind->name);
    if (kind->companion != nullptr) models.push_back(kind->companion->name);
  }
  return {"view", false, {
    {"model", Name{&view.model, models}, "", {}, "The cheap model to [draw](viewer.md). By default, the first of `compare.models`."},
    {"layout", choice(view.layout, {"beside", "ghost", "physics", "model"}), "", {},
     "The model's tree stands upwind of the physical one, or lies over it; or one is drawn alone."},
    {"colour", choice(view.colour, {"natural", "error", "stress", "level", "element", "sway", "pivot"}), "", {},
     "`error` is the distance between the two trees; `stress` is the physical wood's bending stress; an `element` is what a shader turns as one, or a tree of a stand; "
     "`sway` is the distance from rest; "
     "`pivot` is the one that a bake's files give each vertex."},
    {"colour_max", &view.colour_max, "m or MPa", {1e-9, 1e9}, "The top of the scale of `error`, `stress` or `sway`. By default it suits the tree and the wind."},
    {"magnify", &view.magnify, "", {1, 1e3}, "Draws displacements this many times as large, and says so. Scales and plots stay true."},
    {"blend_time", &view.blend_time, "", {0, 1}, "A bake's `BlendTime`: at 0 it is at rest."},
    {"leaves", &view.leaves, "", {}, "Draws them. They drag either way."},
    {"trails", &view.trails, "", {}, "The last three seconds of a dozen tips."},
    {"pivots", &view.pivots, "", {}, "Of the branches."},
    {"xvectors", &view.xvectors, "", {}, "Of the branches."},
    {"axes", &view.axes, "", {}, "About which each branch has turned, in the physics and in the model."},
    {"levels", &view.levels, "", {1, 4}, "How many levels of branch get those three marks."},
    {"tracers", &view.tracers, "", {}, "Streaks that drift with the wind."},
    {"slice", choice(view.slice, {"none", "speed", "vorticity"}), "", {}, "A plane through the wind."},
    {"slice_plane", choice(view.slice_plane, {"along", "across", "level"}), "", {}, "Upright along the wind, upright across it, or horizontal."},
    {"slice_offset", &view.slice_offset, "m", anywhere, "From the middle of the trees: leftward, downwind or upward, by the plane."},
    {"azimuth_deg", &view.azimuth_deg, "°", any_angle, "The camera's way round the trees. At 0 the wind blows from left to right, and at 90 toward the camera."},
    {"elevation_deg", &view.elevation_deg, "°", {-20, 89}, "How far it looks down."},
    {"distance", &view.distance, "m", {1e-3, 1e6}, "From its target. By default, all that is drawn fits."},
    {"target", &view.target, "m", anywhere, "What it looks at. By default, the middle of that."},
    {"quality", choice(view.quality, {"auto", "low", "medium", "high"}), "", {}, "`auto` is `low` in a window without a GPU, and otherwise `high`."},
    {"labels", &view.labels, "", {}, "The trees' names, the time and the legends."},
  }};
}
// clang-format on

Section section_of(const ModelKind& kind, Experiment& experiment) {
  Section section{kind.name, false, option_keys(kind.name, experiment.compare.options)};
  const std::vector<ParameterSpec> specs = kind.specs({.levels = Levels::all, .inertia = true});
  Parameters& given = experiment.given[std::string(kind.name)];
  for (const ParameterSpec& spec : specs) {
    if (!given.has(spec.name)) given.set({std::string(spec.name)});
  }
  for (const ParameterSpec& spec : specs) {
    const bool depends = spec.help.find("By default") != std::string_view::npos;
    section.keys.push_back(
        {spec.name,
         Numbers{&given[spec.name], spec.defaults.size(), depends ? std::vector<double>() : spec.defaults},
         spec.unit == "1" ? "" : spec.unit,
         {spec.low, spec.high},
         spec.help});
  }
  return section;
}

}  // namespace

// clang-format off
Section section_of(TreeSection& tree) {
  Wood& wood = tree.wood;
  Foliage& leaves = tree.foliage;
  MeshRules& rules = tree.reading.rules;
  return {"tree", true, {
    {"name", &tree.name, "", {}, "By default tree0, tree1 and so on."},
    {"species", Name{&tree.species, species_names(), true}, "", {},
     "A [species](species.md), or the path of a species file. Sets the defaults of wood and leaves and, without `file`, grows the tree. With neither key, an oak."},
    {"file", &tree.file, "", {}, "A tree file, relative to the experiment file. A name with `*` plants [a plot of scans](trees.md#several-trees-or-fits)."},
    {"index", &tree.index, "", {0, 1e6},
     "Which of the file's trees or fits to take, from 0. By default every tree, as they stand in the file, and the first fit of each."},
    {"units", choice(tree.reading.units, length_unit_names()), "", {}, "Of the file's lengths, whatever it says itself."},
    {"radius_units", choice(tree.reading.radius_units, length_unit_names()), "", {}, "Of its radii, where they differ from its other lengths."},
    {"up_axis", choice(tree.reading.up_axis, up_axis_names()), "", {}, "The file's axis that points up, whatever it says itself."},
    {"plants", choice(rules.plants, {"auto", "one", "many"}), "", {},
     "Of a mesh. `one` joins all its stems into one plant, and `many` makes a plant of each. `auto` joins those that rise from one foot."},
    {"wood", NameList{&rules.wood}, "", {}, "[Pieces of a mesh](meshes.md#the-last-word) that are wood, by object, material, vertex colour or place."},
    {"frond", NameList{&rules.frond}, "", {}, "Likewise, cards that bend along a spine."},
    {"leaf", NameList{&rules.leaf}, "", {}, "Likewise, leaves, which ride on the wood and flutter."},
    {"rigid", NameList{&rules.rigid}, "", {}, "Likewise, what neither bends nor flutters. On the ground it stays still, and elsewhere it rides on the wood."},
    {"billboard", NameList{&rules.billboard}, "", {}, "Likewise by object or material, pictures of the whole plant, which are carried along."},
    {"parents", &rules.parents, "", {}, R"(What hangs from what, as `{ "Vine*" = "Bough_03" }`. A parent of "ground" makes a stem.)"},
    {"repair", choice(tree.repair, {"auto", "minimal"}), "", {},
     "`minimal` only connects and cleans a file's tree. `auto` also [corrects a scan's radii](trees.md#a-scans-radii), and stiffens any wood that still could not stand, or bear a gale."},
    {"least_buckling_factor", &tree.least_buckling_factor, "", {1, 100},
     "How many times its weight that repair makes the tree bear. A limb that only just stands may flop from side to side."},
    {"position", &tree.position, "m", anywhere, "Of the stem's base, or the middle of a file's several trees. On a terrain, a z of 0 means the surface."},
    {"yaw_deg", &tree.yaw_deg, "°", any_angle, "Turns the tree about the vertical, from +x toward +y."},
    {"height", &tree.height, "m", {0.01, 200}, "Scales the tree. By default, the species' or the file's own."},
    {"dbh", &tree.dbh, "m", {1e-3, 20}, "The stem's diameter at 1.3 m. Alone, it scales the tree. With `height`, the tree [takes both](forests.md#surveyed-stands)."},
    {"radius_scale", &tree.radius_scale, "", {0.1, 10},
     "Multiplies every radius, after a scan's are corrected and after `dbh`: for [the doubt](uncertainty.md) in a scan. The leaves stay as they were, and a stem map's dbh overrides it."},
    {"seed", &tree.seed, "", any_seed, "Picks the grown tree, and where its leaves are drawn."},
    {"max_segment_length", &tree.max_segment_length, "m", {1e-4, 1000}, "Cuts longer cylinders into pieces, so that they can curve. By default, an eighth of the tree's size."},
    {"segment_budget", &tree.segment_budget, "", {1, 1e7},
     "[Coarsens](forests.md#the-segment-budget) a tree that has more segments. By default 200 for one that is scattered, and no limit for others."},
    {"youngs_modulus", &wood.youngs_modulus, "Pa", {1e4, 1e15}, "Along the grain: it sets bending."},
    {"shear_modulus", &wood.shear_modulus, "Pa", {1e3, 1e15}, "It sets twisting."},
    {"density", &wood.density, "kg/m³", {10, 30000}, "Of the green wood."},
    {"damping_ratio", &wood.damping_ratio, "", {0, 0.5}, "Of the whole tree's sway in a vacuum. Drag and leaves add their own."},
    {"drag_coefficient", &wood.drag_coefficient, "", {0, 10}, "Of the wood: force = ½ ρ Cd × diameter × length × speed²."},
    {"root_stiffness", &wood.root_stiffness, "N m/rad", {1e-6, 1e15}, "A spring at the base. By default the base is clamped."},
    {"measured_frequency", &tree.measured_frequency, "Hz", {1e-3, 1000},
     "Scales both moduli until the whole tree sways at this, with the leaves, roots and gravity as they are set."},
    {"rupture_modulus", &wood.rupture_modulus, "Pa", {1e3, 1e12}, "The bending stress at which clear wood breaks."},
    {"knot_factor", &wood.knot_factor, "", {0.01, 1}, "The part of that strength that knots leave, usually 0.8 to 1."},
    {"shear_strength", &wood.shear_strength, "Pa", {1e2, 1e12}, "Along the grain: the stress at which twisted wood splits. By default, 0.14 of `rupture_modulus`."},
    {"anchorage", &wood.anchorage, "N m/kg", {1e-3, 1e9}, "The base moment that uproots the tree, for each kg of its stem."},
    {"leaf_area", &tree.leaf_area, "m²", {0, 1e5}, "One-sided; 0 is bare. By default, from the first of the next two that is set, and otherwise the file's own leaves."},
    {"leaf_area_index", &tree.leaf_area_index, "", {0, 50}, "Leaf area over the crown's plan area."},
    {"leaf_area_per_basal_area", &tree.leaf_area_per_basal_area, "", {0, 1e5},
     "Leaf area over the stem's cross-section at 1.3 m, up to a leaf area index of 12. A species sets this."},
    {"leaf_mass_per_area", &leaves.mass_per_area, "kg/m²", {0, 20}, "Of fresh leaves, with their stalks."},
    {"leaf_drag_coefficient", &leaves.drag_coefficient, "", {0, 10}, "In a light wind: force = ½ ρ Cd × leaf area × speed²."},
    {"leaf_vogel_exponent", &leaves.vogel_exponent, "", {-1.5, 0}, "Streamlining: in a strong wind, that Cd falls as speed to this power."},
    {"leaf_streamlining_speed", &leaves.streamlining_speed, "m/s", {0.01, 100}, "Where streamlining sets in."},
    {"leaf_stirring_depth", &leaves.stirring_depth, "m", {0, 10}, "Of the air that swaying leaves stir, which [damps the tree](dynamics.md#leaves) even in a calm."},
    {"leaf_size", &leaves.size, "m", {1e-3, 10}, "Smaller leaves flutter faster."},
    {"leaf_aspect", &leaves.aspect, "", {1, 50}, "A drawn leaf's length over its width. It changes no force."},
    {"leaf_flutter_deg", &leaves.flutter_deg, "°", {0, 90}, "The flutter's amplitude in a strong wind."},
    {"sway", &tree.sway, "", {0.01, 100}, "[Directs the motion](bakes.md#directing-the-motion): the tree bends this many times as far, at the same frequency."},
    {"sway_by_level", Numbers{&tree.sway_by_level, branch_levels, {1, 1, 1, 1}}, "", {0, 100},
     "The same for the wood of each level alone, from the trunk. The last number holds for deeper levels too."},
    {"tempo", &tree.tempo, "", {0.1, 10}, "It sways this many times as fast, and as far as before."},
    {"least_sway", &tree.least_sway, "", {0, 0.2},
     "A mesh's wood that is drawn too thick is taken to be thinner, until each limb bends by this share of its length in 8 m/s; more on a plant under 6 m. By default 0, but 0.015 in a bake without `measured_frequency` or `compare.fit`."},
  }};
}

Section section_of(BlockSection& block) {
  return {"block", true, {
    {"position", &block.position, "m", anywhere, "The middle of the underside of a box of rigid foliage, such as a hedge or a canopy."},
    {"size", &block.size, "m", {1e-3, 1e6}, "Along x, y and z, before it is turned. It may reach past the sides of `fluid.size`."},
    {"yaw_deg", &block.yaw_deg, "°", any_angle, "Turns the block about the vertical, from +x toward +y."},
    {"leaf_area_density", &block.leaf_area_density, "m²/m³", {0, 100},
     "One-sided. One number, or a list for layers of equal thickness from the bottom up."},
    {"drag_coefficient", &block.drag_coefficient, "", {0, 10},
     "As in canopy papers, with no half: force = ρ Cd × leaf area × speed². A tree's `leaf_drag_coefficient` is twice this."},
  }};
}
// clang-format on

std::vector<Section> sections_of(Experiment& experiment) {
  std::vector<Section> sections{section_of(experiment.run), section_of(experiment.wind),
                                section_of(experiment.fluid)};
  for (TreeSection& tree : experiment.trees) sections.push_back(section_of(tree));
  for (TreeSection& tree : experiment.stock) sections.push_back(section_of(tree));
  for (BlockSection& block : experiment.blocks) sections.push_back(section_of(block));
  sections.push_back(section_of(experiment.terrain));
  for (ShapeSection& shape : experiment.shapes) sections.push_back(section_of(shape));
  for (ScatterSection& scatter : experiment.scatters) sections.push_back(section_of(scatter));
  sections.push_back(section_of(experiment.pull));
  sections.push_back(section_of(experiment.damage));
  sections.push_back(section_of(experiment.storm));
  sections.push_back(section_of(experiment.risk));
  sections.push_back(section_of(experiment.compare));
  for (const ModelKind* kind : model_kinds()) {
    if (kind->declare != nullptr) sections.push_back(section_of(*kind, experiment));
  }
  sections.push_back(section_of(experiment.fit));
  sections.push_back(section_of(experiment.record));
  sections.push_back(section_of(experiment.view));
  sections.push_back(section_of(experiment.bake));
  return sections;
}

Experiment specimen_experiment() {
  return {.trees = {TreeSection{}},
          .blocks = {BlockSection{}},
          .shapes = {ShapeSection{}},
          .scatters = {ScatterSection{}}};
}

}  // namespace bough
