#include "app/common/common.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "core/cuda.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/fit/fit.h"

namespace bough::app {
namespace {

volatile std::sig_atomic_t interrupted = 0;  // the clock's second at the first signal

std::size_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

}  // namespace

Option force_option() { return {"--force", &Arguments::force, "Replace the output if it exists"}; }
Option set_option() {
  return {"--set", &Arguments::settings,
          "Override a key, as in --set wind.speed=12. Repeatable; tree.KEY sets every tree"};
}
Option backend_option() {
  return {"--backend", &Arguments::backend, "Where the wind is solved: auto, cpu or cuda"};
}
Option threads_option() {
  return {"--threads", &Arguments::threads, "CPU threads; by default, one for each core"};
}
Option json_option() { return {"--json", &Arguments::json, "Print the result as JSON"}; }
Option quiet_option() {
  return {"-q,--quiet", &Arguments::quiet, "No progress or notes; warnings and errors remain"};
}

void note(const Arguments& arguments, std::string_view text) {
  if (!arguments.quiet) fmt::print(stderr, "{}\n", text);
}

void warn(std::string_view text) { fmt::print(stderr, "warning: {}\n", text); }

void catch_interruptions() {
  // `timeout` signals a program and then its group, so only a later signal is a demand to end at once.
  const auto handler = [](int signal) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const auto second = static_cast<std::sig_atomic_t>(now.tv_sec + 1);
    if (interrupted == 0) interrupted = second;
    if (second - interrupted < 2) return;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
  if (std::signal(SIGHUP, handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

bool is_interrupted() { return interrupted != 0; }

void print_json(const Json& value) { fmt::print("{}", json_text(value)); }

void print_table(const Rows& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t n = 0; n < row.size(); ++n) widths[n] = std::max(widths[n], characters_in(row[n]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t n = 0; n < row.size(); ++n) {
      const std::string padding(widths[n] - characters_in(row[n]), ' ');
      line += "  " + (n < text_columns ? row[n] + padding : padding + row[n]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string wrapped(std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 100;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end =
        text.size() <= width ? text.size() : std::min(text.rfind(' ', width), text.size());
    lines += fmt::format("{}{}{}", lines.empty() ? "" : "\n", indent, text.substr(0, end));
    text = trimmed(text.substr(end));
  }
  return lines;
}

void require_known_backend(const Arguments& arguments) {
  const std::string wanted = lower_case(arguments.backend);
  if (wanted != "auto" && wanted != "cpu" && wanted != "cuda") {
    throw InputError(
        fmt::format("--backend cannot be {}. Use auto, cpu or cuda", in_quotes(arguments.backend)));
  }
}

Backend choose_backend(const Arguments& arguments) {
  require_known_backend(arguments);
  const std::string wanted = lower_case(arguments.backend);
  if (wanted == "cpu") return Backend::cpu;
  const std::optional<std::string> no_gpu = cuda::why_unavailable();
  if (no_gpu && wanted == "cuda")
    throw InputError(fmt::format("--backend cuda: {}. Use --backend cpu", *no_gpu));
  if (no_gpu && asks_for_gpus(arguments))
    throw InputError(fmt::format("--gpus {}: {}. Leave it out to use the CPU", arguments.gpus, *no_gpu));
  const Backend backend = no_gpu ? Backend::cpu : Backend::cuda;
  note(arguments, fmt::format("Back end: {} ({}){}", name_of(backend), describe(backend),
                              no_gpu ? ", since " + *no_gpu : ""));
  return backend;
}

Experiment load_experiment(const Arguments& arguments) { return given_input(arguments).experiment(); }

Scene load_scene(const Arguments& arguments) { return make_scene(load_experiment(arguments)); }

Output checked_output(const Arguments& arguments) {
  Output output{arguments.output, arguments.force, Inputs::of(arguments.input)};
  require_writable(output);
  return output;
}

Scene load_trees(const Arguments& arguments, Inputs& inputs) {
  const Experiment experiment = load_experiment(arguments);
  Scene scene = make_trees_alone(experiment);
  inputs.add(experiment);
  inputs.add(scene);
  return scene;
}

std::string describe_air(const Air& air) {
  if (!air.flow) return "the undisturbed wind, with no solver";
  const Grid& grid = air.flow->grid;
  const std::string heights = grid.layering.is_cubic()
                                  ? ""
                                  : fmt::format(", {:.3g} to {:.3g} m tall", grid.layer_height(),
                                                grid.cell_size * grid.aspect_of(grid.cells.nz - 1));
  return fmt::format("{} x {} x {} cells of {:.3g} m{}", grid.cells.nx, grid.cells.ny, grid.cells.nz,
                     grid.cell_size, heights);
}

void warn_about(const Scene& scene) { std::ranges::for_each(warnings_of(scene), warn); }

}  // namespace bough::app
