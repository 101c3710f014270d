#pragma once

// The notes above and below a wind record's table, which may give its units and its height.

#include "sim/import/wind/wind_header.h"

namespace bough {

class WindNotes {
 public:
  WindNotes(std::string_view text, const WindHeader& header);

  // The text without the notes below its table.
  std::string_view table() const { return table_; }

  // A unit, known or not, and the line that gives it.
  struct Statement {
    std::string unit;
    int line = 0;
  };
  // From a note on that column, as in "FF: mean speed (0.1 m/s)", or else from those on the wind as a whole.
  // There are several if they disagree.
  std::vector<Statement> units_of(int place, Dimension dimension) const;
  // Likewise, in m; empty if they disagree.
  std::optional<double> height_of(int place) const;

 private:
  struct Note {
    int line = 0;
    int place = -1;  // of the column that it describes
    std::string text;
  };

  void add(std::string_view text, int line, const WindHeader& header);

  std::string_view table_;
  std::vector<Note> notes_;
};

}  // namespace bough
