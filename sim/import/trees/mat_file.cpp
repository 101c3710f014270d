#include "sim/import/trees/mat_file.h"

#include <fmt/core.h>
#include <hdf5.h>
#include <matio.h>
#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "core/hdf5_file.h"
#include "sim/import/trees/tree_format.h"

namespace bough {
namespace {

// A struct is a group, and a matrix is a dataset with its axes reversed. A cell array, and each field of a
// struct array, is a dataset of references.

using hdf5::Handle;

constexpr hsize_t most_objects = 2'000'000;

class Hdf5Collector {
 public:
  Hdf5Collector(const TreeSource& source, const MatFilter& wanted)
      : source_(source), wanted_(wanted), scopes_(1) {}

  std::vector<MatScope> read(std::vector<std::string>& names) && {
    H5Eset_auto(H5E_DEFAULT, nullptr, nullptr);
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, false, true);
    const Handle file(checked(H5Fopen(source_.file().c_str(), H5F_ACC_RDONLY, access)));
    names = members_of(file);
    for (const std::string& name : names) take(member(file, name), name, 0, 0);
    std::erase_if(scopes_, [](const MatScope& scope) { return scope.matrices.empty(); });
    return std::move(scopes_);
  }

 private:
  std::int64_t checked(std::int64_t status) const {
    if (status < 0) refuse_damaged_mat_file(source_, "its HDF5 cannot be read");
    return status;
  }

  Handle member(const Handle& group, const std::string& name) const {
    return Handle(checked(H5Oopen(group, name.c_str(), H5P_DEFAULT)));
  }

  // MATLAB's own groups start with #.
  std::vector<std::string> members_of(const Handle& group) const {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
      if (link->type == H5L_TYPE_HARD && name[0] != '#')
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return 0;
    };
    checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
    return names;
  }

  static bool holds(const Handle& object, H5T_class_t kind) {
    return H5Iget_type(object) == H5I_DATASET && H5Tget_class(Handle(H5Dget_type(object))) == kind;
  }

  void count(hsize_t objects) {
    objects_ += objects;
    if (objects_ > most_objects)
      source_.refuse(fmt::format(
          "it holds more than the limit of {} variables and fields; save the model alone", most_objects));
  }

  // Calls visit(element, index, count).
  template <class Visit>
  void for_each_reference(const Handle& dataset, const Visit& visit) {
    const std::int64_t size = checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))));
    count(size);
    std::vector<hobj_ref_t> references(size);
    checked(H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()));
    for (std::size_t n = 0; n < references.size(); ++n)
      visit(Handle(checked(H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &references[n]))), n,
            references.size());
  }

  void take(const Handle& object, const std::string& name, std::size_t scope, int depth) {
    if (depth > deepest_mat_nesting) return;
    count(1);
    const std::string path = scopes_[scope].path_to(name);
    if (H5Iget_type(object) == H5I_GROUP) {
      take_struct(object, path, depth);
    } else if (holds(object, H5T_REFERENCE)) {
      for_each_reference(object, [&](const Handle& cell, std::size_t n, std::size_t /*count*/) {
        take(cell, fmt::format("{}{{{}}}", path, n + 1), 0, depth + 1);
      });
    } else if ((holds(object, H5T_FLOAT) || holds(object, H5T_INTEGER)) &&
               H5Aexists(object, "MATLAB_empty") == 0) {
      take_matrix(object, name, scope);
    }
  }

  void take_struct(const Handle& group, const std::string& path, int depth) {
    std::vector<std::size_t> element_scopes;
    const auto scope_of = [&](std::size_t element, std::size_t elements) {
      while (element_scopes.size() <= element) {
        element_scopes.push_back(scopes_.size());
        scopes_.push_back({elements == 1 ? path : fmt::format("{}({})", path, element_scopes.size())});
      }
      return element_scopes[element];
    };
    for (const std::string& name : members_of(group)) {
      const Handle field = member(group, name);
      // A cell array has a class, where the field of a struct array has none.
      if (holds(field, H5T_REFERENCE) && H5Aexists(field, "MATLAB_class") == 0) {
        for_each_reference(field, [&](const Handle& value, std::size_t n, std::size_t elements) {
          take(value, name, scope_of(n, elements), depth + 1);
        });
      } else {
        take(field, name, scope_of(0, 1), depth + 1);
      }
    }
  }

  void take_matrix(const Handle& dataset, const std::string& name, std::size_t scope) {
    const Handle space(H5Dget_space(dataset));
    if (H5Sget_simple_extent_ndims(space) > 2) return;
    std::array<hsize_t, 2> size{1, 1};
    checked(H5Sget_simple_extent_dims(space, size.data(), nullptr));
    const auto [columns, rows] = size;
    if (rows == 0 || columns == 0 || !wanted_(name, rows, columns)) return;
    source_.require_within_limit(std::max(rows, columns));
    source_.require_within_limit(rows * columns / 64);
    MatMatrix matrix{name, rows, columns, std::vector<double>(rows * columns)};
    checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values.data()));
    scopes_[scope].matrices.push_back(std::move(matrix));
  }

  const TreeSource& source_;
  const MatFilter& wanted_;
  std::vector<MatScope> scopes_;
  hsize_t objects_ = 0;
};

// As read_mat_file, for version 7.3, which is HDF5. matio cannot read those that Python writes.
std::vector<MatScope> read_hdf5_mat_file(const TreeSource& source, const MatFilter& wanted,
                                         std::vector<std::string>& names) {
  return Hdf5Collector(source, wanted).read(names);
}

constexpr std::size_t header_bytes = 128;

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio reports through one global function, and carries on.
std::string& first_complaint() {
  thread_local std::string complaint;
  return complaint;
}

// NOLINTNEXTLINE(readability-non-const-parameter): matio sets the signature
void note_complaint(int level, char* message) {
  if (level <= MATIO_LOG_LEVEL_CRITICAL && first_complaint().empty()) first_complaint() = message;
}

// matio takes a version 5 file that ends within a variable for one that ends before it.
void require_whole(const TreeSource& source) {
  const std::string_view bytes = source.bytes();
  const bool little_endian = bytes[header_bytes - 2] == 'I';
  const auto word = [&](std::size_t at) {
    std::size_t value = 0;
    for (std::size_t n = 0; n < 4; ++n)
      value = 256 * value + static_cast<unsigned char>(bytes[at + (little_endian ? 3 - n : n)]);
    return value;
  };
  std::size_t end = header_bytes;
  while (end + 8 <= bytes.size()) end += 8 + word(end + 4);
  if (end > bytes.size())
    refuse_damaged_mat_file(source, fmt::format("it has {} of {} bytes or more", bytes.size(), end));
}

template <class Number>
std::vector<double> numbers_in(const matvar_t& matrix, std::size_t count) {
  if (matrix.nbytes < count * sizeof(Number)) return {};
  const auto* first = static_cast<const Number*>(matrix.data);
  return {first, first + count};
}

std::vector<double> values_of(const matvar_t& matrix, std::size_t count) {
  switch (matrix.class_type) {
      // clang-format off
    case MAT_C_DOUBLE: return numbers_in<double>(matrix, count);
    case MAT_C_SINGLE: return numbers_in<float>(matrix, count);
    case MAT_C_INT8: return numbers_in<std::int8_t>(matrix, count);
    case MAT_C_UINT8: return numbers_in<std::uint8_t>(matrix, count);
    case MAT_C_INT16: return numbers_in<std::int16_t>(matrix, count);
    case MAT_C_UINT16: return numbers_in<std::uint16_t>(matrix, count);
    case MAT_C_INT32: return numbers_in<std::int32_t>(matrix, count);
    case MAT_C_UINT32: return numbers_in<std::uint32_t>(matrix, count);
    case MAT_C_INT64: return numbers_in<std::int64_t>(matrix, count);
    case MAT_C_UINT64: return numbers_in<std::uint64_t>(matrix, count);
    default: return {};
      // clang-format on
  }
}

class Collector {
 public:
  explicit Collector(const MatFilter& wanted) : wanted_(wanted), scopes_(1) {}

  void take(matvar_t* variable, const std::string& name, std::size_t scope, int depth) {
    if (variable == nullptr || variable->data == nullptr || variable->rank < 2 || depth > deepest_mat_nesting)
      return;
    std::size_t count = 1;
    for (int axis = 0; axis < variable->rank; ++axis) count *= variable->dims[axis];
    if (variable->class_type == MAT_C_STRUCT || variable->class_type == MAT_C_CELL) {
      const std::string path = scopes_[scope].path_to(name);
      for (std::size_t n = 0; n < count; ++n) take_element(variable, path, n, count, depth);
    } else if (variable->isComplex == 0 && variable->rank == 2 &&
               wanted_(name, variable->dims[0], variable->dims[1])) {
      if (std::vector<double> values = values_of(*variable, count); !values.empty())
        scopes_[scope].matrices.push_back({name, variable->dims[0], variable->dims[1], std::move(values)});
    }
  }

  std::vector<MatScope> scopes() && {
    std::erase_if(scopes_, [](const MatScope& scope) { return scope.matrices.empty(); });
    return std::move(scopes_);
  }

 private:
  void take_element(matvar_t* array, const std::string& path, std::size_t index, std::size_t count,
                    int depth) {
    if (array->class_type == MAT_C_CELL)
      return take(Mat_VarGetCell(array, static_cast<int>(index)), fmt::format("{}{{{}}}", path, index + 1), 0,
                  depth + 1);
    const std::size_t scope = scopes_.size();
    scopes_.push_back({count == 1 ? path : fmt::format("{}({})", path, index + 1)});
    char* const* names = Mat_VarGetStructFieldnames(array);
    for (unsigned field = 0; names != nullptr && field < Mat_VarGetNumberOfFields(array); ++field) {
      if (names[field] != nullptr)
        take(Mat_VarGetStructFieldByIndex(array, field, index), names[field], scope, depth + 1);
    }
  }

  const MatFilter& wanted_;
  std::vector<MatScope> scopes_;
};

std::vector<MatScope> read_scopes(const TreeSource& source, const MatFilter& wanted,
                                  std::vector<std::string>& names) {
  if (source.bytes().starts_with("MATLAB 7.3")) return read_hdf5_mat_file(source, wanted, names);
  first_complaint().clear();
  Mat_LogInitFunc("bough", note_complaint);
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(Mat_Open(source.file().c_str(), MAT_ACC_RDONLY),
                                                          Mat_Close);
  if (!file) refuse_damaged_mat_file(source, "it does not open");
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) require_whole(source);

  Collector collector(wanted);
  while (const Variable variable{Mat_VarReadNext(file.get()), Mat_VarFree}) {
    if (variable->name == nullptr) continue;
    collector.take(variable.get(), names.emplace_back(variable->name), 0, 0);
  }
  if (!first_complaint().empty()) refuse_damaged_mat_file(source, first_complaint());
  return std::move(collector).scopes();
}

}  // namespace

void refuse_damaged_mat_file(const TreeSource& source, std::string_view how) {
  source.refuse(fmt::format("this MAT file is damaged or cut short ({}); save or copy it again", how));
}

bool is_mat_file(std::string_view bytes) {
  if (bytes.starts_with("MATLAB ") &&
      bytes.substr(0, header_bytes).find(" MAT-file") != std::string_view::npos)
    return true;
  return bytes.size() >= header_bytes && bytes.substr(header_bytes - 4, 4) == std::string_view("\0\1IM", 4);
}

std::vector<MatScope> read_mat_file(const TreeSource& source, const MatFilter& wanted,
                                    std::vector<std::string>& names) {
  if (source.bytes().size() <= header_bytes) refuse_damaged_mat_file(source, "it has no variables");
  // A copy of the process would wait for ever on the lock that another reader held in HDF5.
  static std::mutex one_reader;
  const std::scoped_lock lock(one_reader);
  require_survivable(source, [&] { read_scopes(source, wanted, names); });
  return read_scopes(source, wanted, names);
}

}  // namespace bough
