// A struct is a group, and a matrix is a dataset with its axes reversed. A cell array, and each field of a
// struct array, is a dataset of references.

#include "sim/import/trees/mat_hdf5.h"

#include <fmt/core.h>
#include <hdf5.h>

#include <array>

#include "core/hdf5_file.h"

namespace bough {
namespace {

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

}  // namespace

std::vector<MatScope> read_hdf5_mat_file(const TreeSource& source, const MatFilter& wanted,
                                         std::vector<std::string>& names) {
  return Hdf5Collector(source, wanted).read(names);
}

}  // namespace bough
