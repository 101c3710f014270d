// Which of a wind record's columns are read, and in what units.

#include <fmt/format.h>

#include "sim/import/wind/measured_wind.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"
#include "tests/support/winds.h"

namespace bough {
namespace {

using test::read_wind;
using test::wind_refusal;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Two samples that are alike.
MeasuredWind steady(std::string_view names, std::string_view cells) {
  return read_wind(fmt::format("time,{0}\n0,{1}\n1,{1}\n", names, cells));
}

std::vector<double> times_of(std::string_view names, const std::vector<std::string_view>& rows) {
  return read_wind(fmt::format("{},speed\n{},5\n", names, fmt::join(rows, ",5\n"))).times;
}

TEST(WindColumns, ComponentsPairWhateverTheirAxesAreCalled) {
  for (const char* names :
       {"u_along,v_cross,w_vert", "u_east,v_north,w_up", "U (streamwise),V (lateral),W (vertical)",
        "wind_east,wind_north,wind_up", "U_north,V_north,W_north", "Ux_20Hz,Uy_20Hz,Uz_20Hz"}) {
    const MeasuredWind record = steady(names, "1,2,3");
    EXPECT_EQ(record.velocities[0], (Vec3{1, 2, 3})) << names;
    EXPECT_THAT(record.warnings, IsEmpty()) << names;
  }
  EXPECT_THAT(
      steady("u_main,v_side,w_top", "1,2,3").warnings,
      ElementsAre(AllOf(HasSubstr("v_side"), HasSubstr("wind.v_column")), HasSubstr("wind.w_column")));
}

TEST(WindColumns, AVoltageOrAGustIsNotTheSpeed) {
  for (const char* names : {"Batt_V,Anemometer", "V (volts),Anemo_Avg", "wind_gusts_speed,wind_speed_10m",
                            "Hi Speed,Wind Speed Outdoor", "U,FF"}) {
    EXPECT_EQ(norm(steady(fmt::format("{},WindDir", names), "12,3,0").velocities[0]), 3) << names;
  }
  EXPECT_THAT(wind_refusal("time,Panel_V,WindDir,cup\n0,12,0,3\n1,12,0,3\n"), HasSubstr("wind.speed_column"));
}

TEST(WindColumns, AStatedUnitIsUsedOrRefused) {
  EXPECT_NEAR(steady("wind_speed_km_per_h", "36").velocities[0].x, 10, 1e-12);
  EXPECT_NEAR(steady("Wind speed miles per hour", "10").velocities[0].x, 4.4704, 1e-12);
  EXPECT_NEAR(steady("u_mm_s", "5000").velocities[0].x, 5, 1e-12);
  EXPECT_THAT(wind_refusal("time,wind_speed_bft\n0,5\n1,5\n"), HasSubstr(R"("bft", is not known)"));
  EXPECT_THAT(wind_refusal("time,speed_furlongs_per_day\n0,5\n1,5\n"), HasSubstr("is not known"));
  EXPECT_THAT(times_of("time (milli sec)", {"0", "50"}), ElementsAre(0, 0.05));
  EXPECT_THAT(wind_refusal("time (ticks),speed\n0,5\n1,5\n"),
              AllOf(HasSubstr("ticks"), HasSubstr("wind.time_units")));
}

TEST(WindColumns, AUnitIsFoundWhereverTheFileGivesIt) {
  for (const char* text :
       {"time,speed (0.1 m/s),dir (10s deg)\n0,100,9\n1,100,9\n",
        "time,speed [tenths of m/s],dir [tens of degrees]\n0,100,9\n1,100,9\n",
        "time,WS_0.1ms,WD\n0,100,90\n1,100,90\n", "time,speed (1/10 m/s),dir (°)\n0,100,90\n1,100,90\n",
        "time,speed,dir\n,[m+1s-1],[deg_from_north]\n0,10,90\n1,10,90\n",
        ",km/h,10 deg\ntime,speed,dir\n0,36,9\n1,36,9\n",
        "Wind in km/h\nDirections in tens of degrees\ntime,speed,dir\n0,36,9\n1,36,9\n",
        "Wind in km/h,,\ntime,speed,dir\n0,36,90\n1,36,90\n",
        "long_name,speed,Mean wind speed,km/h\ntime,speed,dir\n0,36,90\n1,36,90\n",
        "# FF: (km/h)\nSTN,YYYYMMDD,FF,DD\n1,20200314,36,90\n1,20200315,36,90\n",
        "Units: km/h\ntime speed dir\n0 36 90\n1 36 90\n",
        "# FX = gust (kt)\n# FF = of 10 minutes (in 0.1 m/s)\n# t,FX,FF,DD\n0,1,100,90\n1,1,100,90\n",
        "time,speed,dir\n0,36,90\n1,36,90\n\nspeed: at 10 m (km/h)\ndir: (0 = N, 90 = E) (degree)\n",
        "time,speed,speed units,dir\n0,36,kph,90\n1,10,mps,90\n",
        "time,speed,unit,dir\n0,36,km/h,90\n1,36,km/h,90\n",
        "Station KT, 20 Hz\ntime,speed,dir\n0,10,90\n1,10,90\n"}) {
    const MeasuredWind record = read_wind(text);
    for (const Vec3& velocity : record.velocities) EXPECT_LT(norm(velocity - Vec3{-10, 0, 0}), 1e-9) << text;
  }
}

TEST(WindColumns, ANoteThatOnlyMentionsAUnitStatesNone) {
  for (const char* note :
       {"Wind speed resolution: 0.1 m/s", "Calm threshold = 0.1 m/s", "Wind gusts reached 70 mph",
        "Wind direction resolution: 0.1 deg", "Directions are rounded to the nearest 10 degrees",
        "# speed: the mean (cup anemometer)", "Pressure sensor height: 1.5 m"}) {
    const MeasuredWind record = read_wind(fmt::format("{}\ntime,speed,dir\n0,10,90\n1,10,90\n", note));
    EXPECT_LT(norm(record.velocities[0] - Vec3{-10, 0, 0}), 1e-9) << note;
    EXPECT_EQ(record.height, std::nullopt) << note;
  }
  EXPECT_THAT(read_wind("# All values in kts\ntime,speed\n0,1\n1,1\n").assumptions,
              Contains(HasSubstr("\"kts\", as line 1 says")));
}

TEST(WindColumns, BracketsMayHoldMoreThanAUnit) {
  for (const char* name : {"\"Speed, km/h (LGR S/N: 20, SEN S/N: 10)\"", "\"Speed (km/h, 10 m)\"",
                           "WS (km/h @ 2m)", "speed (mean; km/h)", "speed км/ч"})
    EXPECT_NEAR(steady(name, "36").velocities[0].x, 10, 1e-9) << name;
}

TEST(WindColumns, AServicesOwnUnitsAreKnownOrAskedFor) {
  for (const auto& [names, cells] : std::vector<std::pair<std::string, std::string>>{
           {"STN,YYYYMMDD,FH,DD,U", "1,20200314,100,90,70"},
           {"wspd,wdir,wpgt", "36,90,50"},
           {"LOCAL_DATE,UTC_DATE,WIND_SPEED,WIND_DIRECTION", "2020-03-14,2020-03-14,36,9"},
           {"station,valid,sknt,drct,peak_wind_drct", "A,1,19.4384449244,90,0"},
           {"speed,Magnetic Direction,True Direction", "10,80,90"}}) {
    const MeasuredWind record = read_wind(fmt::format("{0}\n{1}\n{1}\n", names, cells), {.sample_rate = 1});
    EXPECT_LT(norm(record.velocities[0] - Vec3{-10, 0, 0}), 1e-9) << names;
  }
  EXPECT_THAT(wind_refusal("STATION,time,HourlyWindSpeed\n1,0,5\n1,1,5\n"), HasSubstr("wind.speed_units"));
  EXPECT_EQ(steady("u10,v10,z,latitude", "1,1,255,52").height, 10);
  EXPECT_EQ(steady("station,height,speed", "A,112,5").height, std::nullopt);
}

TEST(WindColumns, AUnitThatIsNotUnderstoodIsNeverTakenForMetresASecond) {
  for (const char* head :
       {"time,speed (0.5 m/s)", "time,speed (m/s*10)", "time,speed (furlong/2wk)", "time,speed_tenths",
        "time,speed_ms_x10", "time,speed 里/时", "In m/s, scaled by 10\ntime,speed", "time,speed\ns,Bft",
        "Wind in Beaufort\ntime,speed", "Units: imperial\ntime,speed", "# speed: mean (in shaku)\ntime,speed",
        ",Bft\ntime,speed", "Wind in knots\nGusts in km/h\ntime,speed"}) {
    const std::string text = fmt::format("{}\n0,5\n1,5\n", head);
    EXPECT_THAT(wind_refusal(text), AllOf(HasSubstr("line"), HasSubstr("wind.speed_units"))) << head;
    EXPECT_EQ(read_wind(text, {.speed_units = SpeedUnit::cm_per_s}).velocities[0].x, 0.05) << head;
  }
  EXPECT_THAT(wind_refusal("time,speed,speed_unit\n0,5,m/s\n1,5,bft\n"), HasSubstr("line 3"));
}

TEST(WindColumns, ComponentsTurnedIntoTheMeanWindGiveWayToItsDirection) {
  for (const char* names : {"U,V,W,WS,WD", "u,v,w,T,wind_dir"})
    EXPECT_LT(norm(steady(names, "5,0,0.5,5,90").velocities[0] - Vec3{-5, 0, 0.5}), 1e-9) << names;
  EXPECT_EQ(steady("U,V,W,WS,WD", "3,4,0,5,90").velocities[0], (Vec3{3, 4, 0}));
}

TEST(WindColumns, TheHeightIsTheFilesOrElseUnknown) {
  for (const auto& [names, cells] :
       std::vector<std::pair<std::string, std::string>>{{"WS30.48m", "5"},
                                                        {"Wind Speed (100 ft) (m/s)", "5"},
                                                        {"Wind at 30.48 m", "5"},
                                                        {"speed,height", "5,30.48"},
                                                        {"speed,Sensor height (ft)", "5,100"},
                                                        {"speed,z_ft", "5,100"},
                                                        {"speed,Height,Height_Units", "5,100,feet"}})
    EXPECT_NEAR(steady(names, cells).height.value_or(0), 30.48, 1e-9) << names;
  for (const char* note :
       {"Anemometer height: 100 ft", "Measurement height (m),30.48", "# speed: mean at 30.48 m (m/s)"})
    EXPECT_NEAR(read_wind(fmt::format("{}\ntime,speed\n0,5\n1,5\n", note)).height.value_or(0), 30.48, 1e-9)
        << note;
  for (const char* text : {"time,speed\n0,5\n1,5\n", "time,WS_10min\n0,5\n1,5\n", "time,WS_2_m_s\n0,5\n1,5\n",
                           "time,speed,height\n0,5,2\n1,5,3\n",
                           "Elevation: 250 m\nWind station at 40 m above sea level\ntime,speed\n0,5\n1,5\n"})
    EXPECT_EQ(read_wind(text).height, std::nullopt) << text;

  const std::string mast = "time,WS10m,WS50m,WD48m,WD8m\n0,1,2,180,0\n1,1,2,180,0\n";
  EXPECT_NEAR(read_wind(mast).velocities[0].y, -1, 1e-9);
  EXPECT_NEAR(read_wind(mast, {.height = 50}).velocities[0].y, 2, 1e-9);
}

// Each holds two hours of 10 m/s from the east.
TEST(WindColumns, KnownFormatsAreReadByTheirOwnMarks) {
  struct Sample {
    std::string_view format, head, row;
    double height;
  };
  for (const auto& [format, head, row, height] : std::vector<Sample>{
           {"EPW", "LOCATION,Town,-,NLD,IWEC,1,52,4,1,-2\nDATA PERIODS,1,1,Data,Sunday, 1/ 1,12/31",
            "1995,1,1,{},60,?9,5,1,79,100100,0,0,0,0,0,0,0,0,0,0,90,10,6,6", 10},
           {"PVGIS", "Elevation (m):\t250\ntime(UTC),T2m,WS10m,WD10m", "20160101:0{}10,3,10,90", 10},
           {"EddyPro",
            "file_info,,,rotated_wind,,,\nfilename,date,time,u_rot,v_rot,wind_speed,wind_dir\n,[yyyy-mm-dd],["
            "HH:MM],[m+1s-1],[m+1s-1],[m+1s-1],[deg_from_north]",
            "a.csv,2024-03-29,0{}:30,10,0,10,90", 0},
           {"FLUXNET",
            "TIMESTAMP_START,TIMESTAMP_END,WD_FILTER_NR,U_UNROT,V_UNROT,WS_1_1_1,WD_1_1_1,BADM_INST_HEIGHT_"
            "SA",
            "201710170{0}00,201710170{0}59,9,6,8,10,90,2.5", 2.5},
           {"WindNinja station",
            "Station_Name,Datum,Height,\"Height_Units(meters,feet)\",Speed,\"Speed_Units(mph,kph)\","
            "Direction(degrees),Radius_of_Influence,date_time",
            "A,WGS84,20,feet,36,kph,90,-1,2018-06-21T0{}:59:00Z", 6.096},
           {"LI-COR",
            "Model:\tLI-7200\nTimestamp:\t01:00:00\nDATAH\tSeconds\tDate\tTime\tAux 1 - U (m/s)\tAux 2 - V "
            "(m/s)\tAux 3 - W (m/s)\tCooler Voltage (V)",
            "DATA\t1\t2019-04-26\t0{}:00:00:050\t-10\t0\t0\t2", 0},
           {"DWD", "STATIONS_ID;MESS_DATUM;QN_3;   F;   D;eor", "   44;202003140{};10;  10.0;  90;eor", 0},
           {"NRG",
            "Channel:\t2\nHeight:\t80.00\nData\nTimestamp\tCh1_Analog_2.00m_N_Avg_C\tCh2_Anem_80.00m_S_Avg_m/"
            "s\tCh2_Anem_80.00m_S_SD_m/s\tCh13_Vane_20.00m_N_Avg_Deg\tCh14_Vane_78.00m_N_Avg_Deg",
            "2022-03-17 0{}:00:00\t20\t10\t1\t0\t90", 80},
           {"NRG",
            "Channel #\t1\nDescription\tNRG #40 Anem.\nHeight\t100 ft\nUnits\tkm/h\n\nChannel "
            "#\t7\nDescription\t#200P Wind Vane\nUnits\tdeg\n\nDate & Time Stamp\tCH1Avg\tCH1SD\tCH7Avg",
            "1/13/2010 0{}:00:00\t36\t1\t90", 30.48}}) {
    SCOPED_TRACE(head);
    const std::string text = fmt::format("{}\n{}\n{}\n", head, fmt::format(fmt::runtime(row), 1),
                                         fmt::format(fmt::runtime(row), 2));
    const test::ScratchFolder folder;
    EXPECT_TRUE(looks_like_measured_wind(folder.write("file", text)));
    const MeasuredWind record = read_wind(text);
    EXPECT_EQ(record.format, format);
    EXPECT_THAT(record.times, ElementsAre(0, 3600));
    EXPECT_LT(norm(record.velocities[1] - Vec3{-10, 0, 0}), 1e-9);
    EXPECT_NEAR(record.height.value_or(0), height, 1e-9);
  }
}

TEST(WindColumns, AMarkThatMaySeparateThousandsIsSettledOrRefused) {
  EXPECT_THAT(wind_refusal("time;speed (cm/s)\n0;812\n1;1,168\n"),
              AllOf(HasSubstr("line 3"), HasSubstr("ambiguous")));
  EXPECT_THAT(wind_refusal("time;u\n0;1.5\n1;-9,999\n"), HasSubstr("ambiguous"));
  EXPECT_THAT(wind_refusal("time (ms);u\n950;1\n1,000;2\n"), HasSubstr("ambiguous"));
  EXPECT_THAT(read_wind("time (ms);u\n950;1.5\n1,000;2\n").times, ElementsAre(0, 0.05));
  EXPECT_EQ(read_wind("time;speed\n0;5,125\n1;6,250\n").velocities[1].x, 6.25);
}

TEST(WindColumns, NumbersBesideADateAreTimesOfThatDay) {
  EXPECT_THAT(times_of("date,time (s)", {"2024-03-14,36000", "2024-03-14,36001", "2024-03-15,36000"}),
              ElementsAre(0, 1, 86400));
  EXPECT_THAT(times_of("date,time (s)", {"2024-03-14,7", "2024-03-14,8", "2024-03-15,9"}),
              ElementsAre(0, 1, 2));
  EXPECT_THAT(wind_refusal("date,time,speed\n2024-03-14,7,5\n2024-03-14,8,5\nTotal,15,10\n2024-03-14,9,5\n"),
              HasSubstr("line 4"));
  EXPECT_THAT(times_of("date,hour", {"2024-03-14,23", "2024-03-15,0"}), ElementsAre(0, 3600));
}

TEST(WindColumns, DigitsOfAClockAreNotSeconds) {
  EXPECT_THAT(times_of("Date,Time", {"2024-03-14,950", "2024-03-14,1000"}), ElementsAre(0, 600));
  EXPECT_THAT(times_of("Year,Day,Time", {"2023,365,2350", "2024,1,0", "2024,1,10"}),
              ElementsAre(0, 600, 1200));
  EXPECT_THAT(times_of("Time (hhmmss)", {"5959", "10000"}), ElementsAre(0, 1));
  EXPECT_THAT(times_of("Time", {"120058", "120059", "120100"}), ElementsAre(0, 1, 2));
  EXPECT_THAT(times_of("Time", {"0", "100", "200"}), ElementsAre(0, 100, 200));
  EXPECT_THAT(times_of("Time", {"100", "150", "200", "250"}), ElementsAre(0, 50, 100, 150));
  EXPECT_THAT(wind_refusal("Time (hhmm),speed\n950,5\n975,5\n"), HasSubstr("line 3"));
}

TEST(WindColumns, ATimeMayComeInPartsOrInTheAfternoon) {
  const MeasuredWind buoy = read_wind(
      "#YY MM DD hh mm WDIR WSPD GST\n#yr mo dy hr mn degT kts kts\n"
      "2024 02 29 23 50 0 36 50\n2024 03 01 00 00 0 36 50\n");
  EXPECT_THAT(buoy.times, ElementsAre(0, 600));
  EXPECT_NEAR(buoy.velocities[0].y, -18.52, 1e-12);
  EXPECT_THAT(times_of("date,time", {"01/13/1988,23:00", "01/13/1988,24:00", "01/14/1988,01:00"}),
              ElementsAre(0, 3600, 7200));
  EXPECT_THAT(times_of("date,time", {"3/14/20,11:00 a", "3/14/20,1:00 p"}), ElementsAre(0, 7200));
  EXPECT_THAT(times_of("time", {"2020-03-14 12:00 GMT+1", "2020-03-14 09:00 -3:00"}), ElementsAre(0, 3600));
  EXPECT_THAT(times_of("second,minute,hour", {"59.5,59,9", "0,0,10"}), ElementsAre(0, 0.5));
  EXPECT_THAT(times_of("time", {"14/03/2024 11:59:59 a.m.", "14/03/2024 12:00:00 p. m."}), ElementsAre(0, 1));
}

TEST(WindColumns, ATemperatureIsNotTheClock) {
  EXPECT_THAT(times_of("DATE,T", {"2024-03-14 12:00,12.5", "2024-03-14 12:01,12.6"}), ElementsAre(0, 60));
  EXPECT_THAT(wind_refusal("T (°C),u,v\n20,1,2\n21,1,2\n"), HasSubstr("no column gives the time"));
  EXPECT_THAT(wind_refusal("T,u,v\n20,1,2\n20,2,2\n20.1,3,2\n20.1,4,2\n20.2,5,2\n"),
              HasSubstr("may be a temperature"));
}

TEST(WindColumns, RowsOfSeveralAnemometersAreNotOneFastRecord) {
  std::string rows;
  for (int second = 0; second < 20; ++second)
    rows += fmt::format("{0},2,3.{0:02}\n{0},10,8.{0:02}\n", second);
  EXPECT_THAT(wind_refusal("time,height,u\n" + rows),
              AllOf(HasSubstr("line 3"), HasSubstr("several anemometers")));
  EXPECT_THAT(read_wind("time,boom,u\n" + rows).warnings, Contains(HasSubstr("several anemometers")));
}

}  // namespace
}  // namespace bough
