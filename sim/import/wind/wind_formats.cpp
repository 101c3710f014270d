// The formats whose columns do not say plainly what they hold. To add one, add a line to `record_formats`.

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/wind/wind_header.h"

namespace bough {
namespace {

struct Surroundings {
  std::string_view above, below;
};

void give_meaning(WindHeader& header, std::string_view names, const ColumnName& meaning) {
  for (WindHeader::Column& column : header.columns) {
    if (is_among(bare_name(column.name), names)) column.meaning = meaning;
  }
}

void read_only(WindHeader& header, std::string_view names) {
  for (WindHeader::Column& column : header.columns) {
    if (!is_among(bare_name(column.name), names)) column.meaning.quantity = Quantity::other;
  }
}

// EnergyPlus, Auxiliary Programs, "EPW data dictionary". The rows follow DATA PERIODS, with no names. Its
// wind is a weather station's, at 10 m. Rows within an hour are spread as those of any coarse clock are.
void describe_epw(WindHeader& header, const Surroundings& text) {
  constexpr std::size_t direction = 20;
  constexpr std::size_t speed = 21;
  const Cells first_row = split_header(RowScanner(text.below, ',').peek_line(), header.separator);
  header.width = std::max(first_row.size(), speed + 1);
  header.columns = {{"year"}, {"month"}, {"day"}, {"hour", {Quantity::time, "h"}}};
  while (header.columns.size() < std::max(width_without_trailing_blanks(first_row), speed + 1))
    header.columns.push_back({fmt::format("field {}", header.columns.size() + 1)});
  header.columns[direction] = {"wind direction", {Quantity::direction, "degrees"}};
  header.columns[speed] = {"wind speed", {.quantity = Quantity::speed, .unit = "m/s", .height = 10}};
}

// Its components are turned into the mean wind, or in the anemometer's own axes.
void describe_eddypro(WindHeader& header, const Surroundings& /*text*/) {
  read_only(header, "date time windspeed winddir");
}

// The same holds of these, and the standard sets the units.
void describe_fluxnet(WindHeader& header, const Surroundings& /*text*/) {
  for (auto& [name, meaning, first_cell] : header.columns) {
    const Words words = words_of(name);
    if (meaning.quantity == Quantity::other || meaning.quantity == Quantity::time) continue;
    if (!holds(words, "ws wd") || holds(words, "nr nrex")) meaning.quantity = Quantity::other;
    if (meaning.unit.empty()) meaning.unit = meaning.quantity == Quantity::speed ? "m/s" : "degrees";
  }
  give_meaning(header, "badminstheightsa", {Quantity::height, "m"});
}

void describe_windninja(WindHeader& header, const Surroundings& /*text*/) {
  read_only(header, "datetime speed direction height");
}

// A sonic on the analyser's inputs is "Aux 1 - U (m/s)", "Aux 2 - V (m/s)" and so on.
void describe_licor(WindHeader& header, const Surroundings& /*text*/) {
  for (auto& [name, meaning, first_cell] : header.columns) {
    if (lower_case(name).starts_with("aux")) meaning = understand_column(name.substr(name.find('-') + 1));
  }
}

// Its rows have a note beside them, or end early.
void describe_smhi(WindHeader& header, const Surroundings& /*text*/) {
  header.columns.erase(std::ranges::find(header.columns, "", &WindHeader::Column::name),
                       header.columns.end());
  give_meaning(header, "tid", {Quantity::time});
}

void describe_era5(WindHeader& header, const Surroundings& /*text*/) {
  for (auto& [name, meaning, first_cell] : header.columns) {
    if (is_among(name, "u10 v10 u100 v100")) meaning.height = parse_number(meaning.sensor);
    if (meaning.quantity == Quantity::height) meaning = {};  // z is the geopotential
  }
}

void describe_iowa(WindHeader& header, const Surroundings& /*text*/) {
  read_only(header, "sknt drct");
  give_meaning(header, "valid", {Quantity::time});
  give_meaning(header, "sped", {Quantity::speed, "mph"});
}

// Above the table each channel has a block of lines such as "Height:  40 m". A column is "CH1Avg", or more
// fully "Ch1_Anem_40.00m_N_Avg_m/s".
void describe_nrg(WindHeader& header, const Surroundings& text) {
  std::map<std::string, std::map<std::string, std::string>> channels;
  std::string channel;
  for (RowScanner lines(text.above, header.separator); !lines.done(); lines.skip_line()) {
    const Cells cells = split_header(lines.peek_line(), header.separator);
    if (cells.size() < 2) continue;
    const std::string key = bare_name(cells[0]);
    if (key == "channel") channel = cells[1];
    channels[channel][key] = cells[1];
  }
  for (auto& [name, meaning, first_cell] : header.columns) {
    Words words = words_of(name);
    if (words.size() < 2 || words[0] != "ch") continue;
    meaning = {};
    const auto statistic = std::ranges::find_if(
        words, [](const std::string& word) { return is_among(word, "avg samples samp"); });
    if (statistic == words.end()) continue;
    std::map<std::string, std::string>& facts = channels[words[1]];
    meaning.unit = statistic + 1 == words.end() ? facts["units"]
                                                : fmt::to_string(fmt::join(statistic + 1, words.end(), " "));
    const Words sensor =
        words_of(fmt::format("{} {} {} {}", name, facts["type"], facts["description"], facts["measurand"]));
    const bool is_cup = unit_size(Dimension::speed, meaning.unit) || holds(sensor, "anem anemometer");
    if (unit_size(Dimension::angle, meaning.unit)) {
      if (holds(sensor, "vane dir direction wind")) meaning.quantity = Quantity::direction;
    } else if (is_cup && !holds(sensor, "gust max vertical")) {
      meaning.quantity = Quantity::speed;
    }
    words.erase(statistic, words.end());
    take_out(words, "s");  // a south boom
    Words stated = words_of(facts["height"]);
    meaning.height = take_height(words);
    if (!meaning.height) meaning.height = take_height(stated);
    meaning.sensor = name;
  }
}

// Bare names, with spaces between, and the unit that the service gives them.
struct Named {
  std::string_view names, unit;
};

struct WindFormat {
  std::string_view name;
  std::array<const char*, 4> marks;  // patterns of fnmatch, each for the bare name of some column
  void (*describe)(WindHeader&, const Surroundings&) = nullptr;
  Named speed, direction;  // if these are given, no other column is a wind
};

constexpr auto record_formats = std::to_array<WindFormat>({
    {"EPW", {"dataperiods"}, describe_epw},
    {"PVGIS", {"time", "t2m", "ws10m"}},
    {"EddyPro", {"time", "windspeed", "winddir", "urot"}, describe_eddypro},
    {"FLUXNET", {"timestampstart", "timestampend"}, describe_fluxnet},
    {"WindNinja station", {"stationname", "speed", "speedunits", "heightunits"}, describe_windninja},
    {"LI-COR", {"datah"}, describe_licor},
    {"NRG", {"*timestamp", "ch[0-9]*avg*"}, describe_nrg},
    {"NRG", {"timestamp", "ch[0-9]*samp*"}, describe_nrg},
    {"ERA5", {"*time", "u10*", "v10*", "latitude"}, describe_era5},
    {"DWD", {"stationsid", "messdatum"}, nullptr, {"f ff ff10", "m/s"}, {"d dd dd10", "degrees"}},
    {"KNMI", {"stn", "yyyymmdd"}, nullptr, {"ff fh fg", "0.1 m/s"}, {"dd ddvec", "degrees"}},
    {"SMHI",
     {"datum", "vindhastighet"},
     describe_smhi,
     {"vindhastighet", "m/s"},
     {"vindriktning", "degrees"}},
    {"Met Éireann", {"date", "wdsp"}, nullptr, {"wdsp", "knots"}, {"wddir", "degrees"}},
    {"MeteoSwiss",
     {"stationabbr", "fkl010[hzd]0"},
     nullptr,
     {"fkl010h0 fkl010z0 fkl010d0", "m/s"},
     {"dkl010h0 dkl010z0 dkl010d0", "degrees"}},
    {"Environment Canada",
     {"localdate", "utcdate", "windspeed"},
     nullptr,
     {"windspeed", "km/h"},
     {"winddirection", "tens of degrees"}},
    {"Iowa Mesonet",
     {"station", "valid", "s[kp][ne][td]"},
     describe_iowa,
     {"sknt", "knots"},
     {"drct", "degrees"}},
    {"Meteostat", {"wspd", "wdir", "wpgt"}, nullptr, {"wspd", "km/h"}, {"wdir", "degrees"}},
    // These have no one unit, and do not say which, so a key must.
    {"NOAA LCD",
     {"station", "hourlywindspeed"},
     nullptr,
     {"hourlywindspeed", "mph or m/s"},
     {"hourlywinddirection", "degrees"}},
    {"Davis WeatherLink",
     {"date", "speed", "dir", "run"},
     nullptr,
     {"speed", "the console's own"},
     {"dir", "degrees"}},
});

void name_the_wind(const WindFormat& format, WindHeader& header) {
  for (auto& [name, meaning, first_cell] : header.columns) {
    if (meaning.quantity != Quantity::time && meaning.quantity != Quantity::date)
      meaning.quantity = Quantity::other;
    for (const auto& [named, quantity] :
         {std::pair{format.speed, Quantity::speed}, {format.direction, Quantity::direction}}) {
      if (is_among(bare_name(name), named.names))
        meaning = {.quantity = quantity, .unit = meaning.unit, .usual_unit = named.unit};
    }
  }
}

}  // namespace

bool apply_known_format(WindHeader& header, std::string_view above, std::string_view below) {
  Words names;
  for (const WindHeader::Column& column : header.columns) names.push_back(bare_name(column.name));
  const auto is_borne = [&](const char* mark) {
    return mark == nullptr || std::ranges::any_of(names, [&](const std::string& name) {
             return fnmatch(mark, name.c_str(), 0) == 0;
           });
  };
  const auto* format = std::ranges::find_if(
      record_formats, [&](const WindFormat& f) { return std::ranges::all_of(f.marks, is_borne); });
  if (format == record_formats.end()) return false;
  header.format = format->name;
  if (!format->speed.names.empty()) name_the_wind(*format, header);
  if (format->describe != nullptr) format->describe(header, {above, below});
  return true;
}

}  // namespace bough
