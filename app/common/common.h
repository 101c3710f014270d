#pragma once

// What several commands share.

#include "app/common/command.h"
#include "core/backend.h"
#include "sim/record/output.h"
#include "sim/results/json.h"
#include "sim/run/input.h"
#include "sim/scene/scene.h"

namespace bough::app {

using Rows = std::vector<std::vector<std::string>>;  // of a table

Option force_option();
Option set_option();
Option backend_option();
Option threads_option();
Option json_option();
Option quiet_option();

// To standard error. --quiet silences notes, but not warnings.
void note(const Arguments& arguments, std::string_view text);
void warn(std::string_view text);

// Ctrl-C, a hang-up or a scheduler's SIGTERM is then only noted; another, 2 s later, ends the program at
// once.
void catch_interruptions();
bool is_interrupted();

void print_json(const Json& value);

// Columns as wide as their widest cell. The first `text_columns` are set to the left, and the rest to the
// right.
void print_table(const Rows& rows, std::size_t text_columns);

// Broken at spaces into indented lines that fit a terminal.
std::string wrapped(std::string_view text, std::string_view indent);

void require_known_backend(const Arguments& arguments);
inline bool asks_for_gpus(const Arguments& arguments) {
  return !arguments.gpus.empty() && arguments.gpus != "0" && !arguments.gpus.ends_with(":0");
}
// By --backend, and --gpus insists as cuda does. Says which it took and why, unless told to take the CPU.
Backend choose_backend(const Arguments& arguments);

inline Input given_input(const Arguments& arguments) { return {arguments.input, arguments.settings}; }
// The input with its --set options.
Experiment load_experiment(const Arguments& arguments);
// The same, ready to run.
Scene load_scene(const Arguments& arguments);
// -o and --force, if that can be written and is not the input.
Output checked_output(const Arguments& arguments);
// The input's trees alone. All the files that it names join `inputs`.
Scene load_trees(const Arguments& arguments, Inputs& inputs);
// Such as "96 x 96 x 60 cells of 0.67 m".
std::string describe_air(const Air& air);
void warn_about(const Scene& scene);

}  // namespace bough::app
