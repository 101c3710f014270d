// bough._core: the C++ interface for the Python package, which gives it arrays and units. Numbers cross as
// the bytes of doubles, so no shape can mislead it and it needs no one version of numpy.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "api/bough.h"
#include "sim/version.h"

namespace bough {
namespace {

namespace py = pybind11;
using Settings = std::vector<std::string>;

template <class T>
std::vector<T> unpacked(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

template <class T>
py::bytearray packed(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

py::tuple as_tuple(const Vector& vector) { return py::make_tuple(vector.x, vector.y, vector.z); }

// Messages quote users' files, which may be in any encoding.
py::str as_text(std::string_view text) {
  return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

py::list as_texts(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(as_text(text));
  return list;
}

struct Row {
  double parent;
  Vector start, end;
  double radius;
};

py::bytearray packed_segments(const std::vector<Segment>& segments) {
  py::bytearray bytes(nullptr, segments.size() * sizeof(Row));
  char* next = PyByteArray_AsString(bytes.ptr());
  for (const auto& [parent, start, end, radius] : segments) {
    const Row row{static_cast<double>(parent), start, end, radius};
    std::memcpy(next, &row, sizeof(Row));
    next += sizeof(Row);
  }
  return bytes;
}

// A thread that took the interpreter's lock after Python had ended would abort the process. So its exit waits
// for any work, which it stops.
std::atomic<int> at_work = 0;
std::atomic<bool> is_exiting = false;

void refuse_if_exiting() {
  if (is_exiting) throw Error("Python is exiting");
}

// With other threads free to run.
template <class Work>
auto unlocked(const Work& work) {
  refuse_if_exiting();
  ++at_work;
  const auto leave = [](std::atomic<int>* count) { --*count; };
  const std::unique_ptr<std::atomic<int>, decltype(leave)> counted(&at_work, leave);
  const py::gil_scoped_release release;
  return work();
}

// For C++ to keep, and to let go of with or without the lock.
std::shared_ptr<py::object> held(py::object object) {
  return {new py::object(std::move(object)), [](py::object* own) {
            const py::gil_scoped_acquire lock;
            delete own;
          }};
}

// It also lets Ctrl-C through.
Progress watched_by(const py::object& progress) {
  using Clock = std::chrono::steady_clock;
  return [&progress, last = Clock::now()](double done) mutable {
    refuse_if_exiting();
    if (Clock::now() - last < std::chrono::milliseconds(50)) return;
    const py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    progress(done);
    last = Clock::now();
  };
}

// Gives a tunnel to one caller at a time. Its flag is only touched under the interpreter's lock.
class Guarded {
 public:
  explicit Guarded(WindTunnel tunnel) : tunnel_(std::move(tunnel)) {}

  WindTunnel& idle() {
    if (is_busy_) throw Error("the tunnel is busy, in another thread or in the call that asked for this");
    return tunnel_;
  }

  template <class Work>
  auto work(const Work& body) {
    WindTunnel& tunnel = idle();
    is_busy_ = true;
    const auto leave = [](bool* flag) { *flag = false; };
    const std::unique_ptr<bool, decltype(leave)> busy(&is_busy_, leave);
    return unlocked([&] { return body(tunnel); });
  }

 private:
  WindTunnel tunnel_;
  bool is_busy_ = false;
};

void add_readings(py::class_<Guarded>& tunnel) {
  tunnel.def("warnings", [](Guarded& own) { return as_texts(own.idle().warnings()); })
      .def("time", [](Guarded& own) { return own.idle().time(); })
      .def("count", [](Guarded& own) { return own.idle().tree_count() + own.idle().copy_count(); })
      .def("name", [](Guarded& own, std::size_t tree) { return as_text(own.idle().name(tree)); })
      .def("rest", [](Guarded& own, std::size_t tree) { return packed_segments(own.idle().rest(tree)); })
      .def("pose", [](Guarded& own, std::size_t tree) { return packed_segments(own.idle().pose(tree)); })
      .def("drag", [](Guarded& own, std::size_t tree) { return as_tuple(own.idle().drag(tree)); })
      .def("base_moment",
           [](Guarded& own, std::size_t tree) { return as_tuple(own.idle().base_moment(tree)); })
      .def("strain", [](Guarded& own, std::size_t tree,
                        double height) { return as_tuple(own.idle().strain(tree, height)); })
      .def("peak_stress_ratios",
           [](Guarded& own, std::size_t tree) { return packed(own.idle().peak_stress_ratios(tree)); })
      .def("failures",
           [](Guarded& own) {
             py::list rows;
             for (const auto& [tree, time, kind, segment, position, height, mass] : own.idle().failures())
               rows.append(py::make_tuple(tree, time, static_cast<int>(kind), height, position.x, position.y,
                                          position.z, segment, mass));
             return rows;
           })
      .def("wind",
           [](Guarded& own, const std::string& points) {
             return packed(own.work([&](WindTunnel& it) { return it.wind(unpacked<Vector>(points)); }));
           })
      .def("draw", [](Guarded& own, int width, int height, const Settings& settings) {
        return packed(own.work([&](WindTunnel& it) { return it.draw(width, height, settings); }).rgb);
      });
}

void add_actions(py::class_<Guarded>& tunnel) {
  using Maybe = std::optional<double>;
  tunnel
      .def("advance",
           [](Guarded& own, double seconds, const py::object& progress) {
             own.work([&](WindTunnel& it) { it.advance(seconds, watched_by(progress)); });
           })
      .def("set_wind",
           [](Guarded& own, Maybe speed, Maybe heading_deg, Maybe intensity) {
             own.work([&](WindTunnel& it) { it.set_wind(speed, heading_deg, intensity); });
           })
      .def("follow_wind",
           [](Guarded& own, const std::string& times, const std::string& velocities, double intensity) {
             own.work([&](WindTunnel& it) {
               it.follow_wind(unpacked<double>(times), unpacked<Vector>(velocities), intensity);
             });
           })
      .def("supply_wind",
           [](Guarded& own, py::object function) {
             const WindFunction wind = [kept = held(std::move(function))](const std::vector<Vector>& points,
                                                                          double time) {
               const py::gil_scoped_acquire lock;
               return unpacked<Vector>((*kept)(packed(points), time).cast<std::string>());
             };
             own.work([&](WindTunnel& it) { it.supply_wind(wind); });
           })
      .def("push", [](Guarded& own, std::size_t tree, std::size_t segment, double x, double y,
                      double z) { own.idle().push(tree, segment, {x, y, z}); })
      .def("save", [](Guarded& own) { return own.work([](WindTunnel& it) { return it.save(); }); })
      .def("restore", [](Guarded& own, const WindTunnel::State& state) {
        own.work([&](WindTunnel& it) { it.restore(state); });
      });
}

py::tuple as_tuple(const Result& result) {
  return py::make_tuple(as_text(result.json), as_texts(result.warnings));
}

void add_commands(py::module_& module) {
  module.def("inspect", [](const std::string& file, const Settings& settings) {
    return as_tuple(unlocked([&] { return inspect(file, settings); }));
  });
  module.def("modes", [](const std::string& input, const Settings& settings, int count) {
    const Modes found = unlocked([&] { return modes(input, settings, count); });
    py::list trees;
    for (std::size_t n = 0; n < found.ends.size(); ++n) {
      py::list shapes;
      for (const std::vector<Vector>& shape : found.shapes[n]) shapes.append(packed(shape));
      trees.append(py::make_tuple(packed(found.ends[n]), shapes));
    }
    return py::make_tuple(as_tuple(found), trees);
  });
  module.def("risk", [](const std::string& input, const Settings& settings, const py::object& progress) {
    return as_tuple(unlocked([&] { return risk(input, settings, watched_by(progress)); }));
  });
  module.def("compare", [](const std::string& recording, const Settings& settings, const Settings& names,
                           const py::object& play) {
    std::vector<OwnModel> models;
    for (const std::string& name : names) {
      models.push_back({name, [&](const ModelFrame& frame) {
                          refuse_if_exiting();
                          const py::gil_scoped_acquire lock;
                          return unpacked<Vector>(play(name, as_text(frame.tree), frame.time, frame.dt,
                                                       packed(frame.wind), as_tuple(frame.weather))
                                                      .cast<std::string>());
                        }});
    }
    return as_tuple(unlocked([&] { return compare(recording, settings, models); }));
  });
}

void raise_as_bough_error(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const py::object kind = py::module_::import("bough.program").attr("BoughError");
    const int status = dynamic_cast<const BadInput*>(&error) != nullptr ? 2 : 1;
    PyErr_SetObject(kind.ptr(), kind(as_text(error.what()), status).ptr());
  }
}

void define(py::module_& module) {
  module.attr("version") = std::string(version());
  py::register_local_exception_translator(raise_as_bough_error);
  py::module_::import("atexit").attr("register")(py::cpp_function([] {
    is_exiting = true;
    const py::gil_scoped_release release;
    while (at_work > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }));
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") =
                                                         py::cpp_function([] { at_work = 0; }));

  py::class_<Cylinders>(module, "Table")
      .def(py::init([](const std::string& bytes) {
        std::vector<Segment> segments;
        for (const auto& [parent, start, end, radius] : unpacked<Row>(bytes))
          segments.push_back({std::abs(parent) < 2e9 ? static_cast<int>(parent) : -2, start, end, radius});
        return Cylinders(segments);
      }))
      .def("path", [](const Cylinders& own) { return py::bytes(own.path().string()); });
  const py::class_<WindTunnel::State> state(module, "State");
  py::class_<Guarded> tunnel(module, "Tunnel");
  tunnel.def(py::init([](const std::string& input, const Settings& settings, bool may_use_gpu) {
    return Guarded(unlocked(
        [&] { return WindTunnel(input, settings, {.spins_up = false, .may_use_gpu = may_use_gpu}); }));
  }));
  add_readings(tunnel);
  add_actions(tunnel);
  add_commands(module);
}

}  // namespace
}  // namespace bough

PYBIND11_MODULE(_core, module) { bough::define(module); }  // NOLINT: the macro's own code
