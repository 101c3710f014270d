#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/timers.h"

namespace bough::app {

enum class Exit : std::uint8_t { done = 0, failed = 1, bad_input = 2 };

// Everything that a command line can say. Each command takes the options that it lists.
struct Arguments {
  std::string input, output, size, kind, second_input;
  std::vector<std::string> settings, names;
  std::string backend = "auto";
  int threads = 0, count = 0;
  std::optional<double> time, duration, checkpoint_every;  // s
  bool json = false, quiet = false, force = false, resume = false, config = false, quick = false, top = false;

  std::string tree, fitted;
  bool calibrated = false, alone = false;

  int jobs = 0;
  bool dry_run = false, slurm = false, wait = false;
  std::string partition, account, time_limit, gpus, memory;
  std::vector<std::string> sbatch;
};

struct Option {
  std::string name;  // as CLI11 spells it: "INPUT" or "-o,--output"
  std::variant<std::string Arguments::*, std::vector<std::string> Arguments::*, int Arguments::*,
               bool Arguments::*, std::optional<double> Arguments::*>
      target;
  std::string help;
  bool required = false;
};

// A subcommand. To add one, write a file and add a line to main.cpp.
struct Command {
  std::string name;
  std::string summary;  // empty for one that only Bough itself calls
  std::vector<Option> options;
  std::function<Exit(const Arguments&)> action;
  std::vector<std::string> examples;
};

std::vector<Command> all_commands();

Command run_command();
Command recover_command();
Command view_command();
Command render_command();
Command compare_command();
Command fit_command();
Command sweep_command();
Command sweep_task_command();
Command sweep_summary_command();
Command sweep_submit_command();
Command choose_backend_command();
Command report_command();
Command write_report_command();
Command write_figure_command();
Command inspect_command();
Command modes_command();
Command export_command();
Command bake_command();
Command check_command();
Command scatter_command();
Command risk_command();
Command calibrate_command();
Command survey_command();
Command survey_file_command();
Command read_table_command();
Command validate_command();
Command species_command();
Command keys_command();
Command init_command();
Command completion_command();
Command complete_line_command();

// A dot on standard output for each hundredth, for a parent that listens to this as a TickingProcess.
class Ticker {
 public:
  explicit Ticker(bool wanted) : wanted_(wanted) { show(0.01); }

  void show(double done);

 private:
  bool wanted_;
  int ticks_ = 0;
};

// A bar with the time left, on standard error if that is a terminal. It wipes itself when it ends.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double fraction);
  // From now on, every bar of this process is a Ticker.
  static void tick_instead() { are_tickers = true; }

 private:
  struct Point {
    double seconds, fraction;
  };

  static inline bool are_tickers = false;

  Ticker ticker_{are_tickers};
  std::optional<Point> start_;
  bool visible_;
  Stopwatch watch_;
  double next_drawing_ = 0;  // s
};

}  // namespace bough::app
