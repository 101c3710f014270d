#include "core/hdf5_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <hdf5.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "core/process.h"
#include "core/text.h"

namespace bough::hdf5 {
namespace {

using Dimensions = std::vector<hsize_t>;

hid_t type_of(Number number) {
  if (number == Number::byte) return H5T_NATIVE_UINT8;
  if (number == Number::int64) return H5T_NATIVE_INT64;
  return number == Number::int32     ? H5T_NATIVE_INT32
         : number == Number::float32 ? H5T_NATIVE_FLOAT
                                     : H5T_NATIVE_DOUBLE;
}

Handle space_of(const Dimensions& size, const hsize_t* most = nullptr) {
  return Handle(H5Screate_simple(static_cast<int>(size.size()), size.data(), most));
}

Dimensions dimensions_of(const Handle& dataset) {
  const Handle space(H5Dget_space(dataset));
  Dimensions size(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, size.data(), nullptr);
  return size;
}

// The spaces of some of a dataset's rows, in memory and in the file.
std::pair<Handle, Handle> rows_of(const Handle& dataset, std::size_t first, std::size_t count) {
  Dimensions size = dimensions_of(dataset);
  Dimensions corner(size.size());
  size.front() = count;
  corner.front() = first;
  Handle part(H5Dget_space(dataset));
  H5Sselect_hyperslab(part, H5S_SELECT_SET, corner.data(), nullptr, size.data(), nullptr);
  return {space_of(size), std::move(part)};
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

// Without timestamps, the same run gives the same bytes.
Handle untimed(hid_t kind) {
  Handle options(H5Pcreate(kind));
  H5Pset_obj_track_times(options, false);
  return options;
}

Handle utf8_names() {
  Handle options(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(options, H5T_CSET_UTF8);
  return options;
}

Handle access_options() {
  Handle options(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(options, true, true);
  // Or a small dataset would be written as its handle closes, where a failure goes unseen.
  H5Pset_sieve_buf_size(options, 0);
  return options;
}

Handle shareable_access() {
  Handle options = access_options();
  H5Pset_fapl_sec2(options);  // whose handle is a descriptor, whatever HDF5_DRIVER says
  H5Pset_libver_bounds(options, H5F_LIBVER_V110, H5F_LIBVER_V110);
  return options;
}

// By the flags of a version 3 superblock.
bool is_marked_as_shared(const std::filesystem::path& path) {
  const std::string start = first_bytes(path, 12);
  return start.size() == 12 && start[8] == 3 && (start[11] & 4) != 0;
}

std::string innermost_error() {
  std::string message;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
  return message;
}

bool is_lock_taken(std::string_view error) {
  return error.starts_with(fmt::format("unable to lock file, errno = {},", EWOULDBLOCK));
}

// HDF5 excuses only ENOSYS, but NFS may answer ENOLCK, and Lustre or Cray's DVS ENOTSUPP.
bool are_locks_missing(std::string_view error) {
  return error.starts_with("unable to lock") && !is_lock_taken(error);
}

// The library's message, or the system's if it quotes one.
std::string last_error() {
  std::string message = innermost_error();
  constexpr std::string_view marker = "error message = '";
  if (is_lock_taken(message)) return "another program is using it";
  if (are_locks_missing(message)) return "its file system has no locks. Unset HDF5_USE_FILE_LOCKING";
  const std::size_t found = message.find(marker);
  if (found == std::string::npos) return message;
  const std::size_t start = found + marker.size();
  return message.substr(start, message.find('\'', start) - start);
}

hid_t open_file(const std::filesystem::path& path, unsigned mode, const Handle& access) {
  const hid_t id = H5Fopen(path.c_str(), mode, access);
  if (id >= 0 || !are_locks_missing(innermost_error())) return id;
  H5Pset_file_locking(access, false, true);
  return H5Fopen(path.c_str(), mode, access);
}

hid_t create_file(const std::filesystem::path& path, hid_t options, const Handle& access) {
  const hid_t id = H5Fcreate(path.c_str(), H5F_ACC_EXCL, options, access);
  if (id >= 0 || !are_locks_missing(innermost_error())) return id;
  std::filesystem::remove(path);  // HDF5 made it, and only then tried the lock
  H5Pset_file_locking(access, false, true);
  return H5Fcreate(path.c_str(), H5F_ACC_EXCL, options, access);
}

// The shared mode rests on the order of its writes. A client of NFS or SMB sends them in any order, and some
// never if its machine dies, unless each waits for the server. Returns false with errno set.
bool keep_writes_in_order(int descriptor, const std::filesystem::path& path) {
  constexpr std::array<std::uint32_t, 3> unordered{NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC};
  struct statfs system{};
  if (fstatfs(descriptor, &system) != 0 ||
      std::ranges::count(unordered, static_cast<std::uint32_t>(system.f_type)) == 0)
    return true;
  // HDF5 has no option for the flag, and fcntl() cannot add it. A build without pwrite() trusts its position.
  const Descriptor waiting(::open(path.c_str(), O_RDWR | O_DSYNC | O_CLOEXEC));
  return waiting.number() >= 0 && fsync(descriptor) == 0 &&
         lseek(waiting.number(), lseek(descriptor, 0, SEEK_CUR), SEEK_SET) >= 0 &&
         dup2(waiting.number(), descriptor) >= 0;
}

}  // namespace

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

File::File(std::filesystem::path path, bool writing) : path_(std::move(path)), writing_(writing) {
  // The library's own clean-up at exit crashes on a file that a full disk kept it from closing.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

File File::create(const std::filesystem::path& path) {
  File file(path, true);
  file.file_ = file.owned(create_file(path, H5P_DEFAULT, access_options()), "the file");
  return file;
}

File File::create_shareable(const std::filesystem::path& path) {
  File file(path, true);
  file.file_ = file.owned(create_file(path, untimed(H5P_FILE_CREATE), shareable_access()), "the file");
  return file;
}

File File::reopen(const std::filesystem::path& path) {
  File file(path, true);
  file.file_ = file.owned(open_file(path, H5F_ACC_RDWR, shareable_access()), "the file");
  return file;
}

File File::open(const std::filesystem::path& path) {
  File file(path, false);
  const Handle options = access_options();
  hid_t id = open_file(path, H5F_ACC_RDONLY, options);
  // The shared mode would also open a file that has been cut short.
  file.is_unclosed_ = id < 0 && is_marked_as_shared(path);
  if (id < 0) id = open_file(path, H5F_ACC_RDONLY | (file.is_unclosed_ ? H5F_ACC_SWMR_READ : 0), options);
  file.file_ = file.owned(id, "it as HDF5");
  return file;
}

// As `h5clear --status --increment=0` does.
File File::take_over(const std::filesystem::path& path) {
  File file(path, true);
  const Handle options = access_options();
  hbool_t yes = true;
  for (const char* name : {"clear_status_flags", "skip_eof_check"}) H5Pset(options, name, &yes);
  file.file_ = file.owned(open_file(path, H5F_ACC_RDWR, options), "the file");
  file.checked(H5Fincrement_filesize(file.file_, 0), "the file");
  return file;
}

// Closing would write what the failed write should have come before.
File::~File() {
  if (has_failed_ && is_unclosed_) file_.abandon();
}

// H5Fstart_swmr_write would spare the reopening, but crashes if a write fails.
void File::share_as(const std::filesystem::path& path) {
  close();
  file_ = owned(open_file(path_, H5F_ACC_RDWR | H5F_ACC_SWMR_WRITE, shareable_access()), "the file");
  is_unclosed_ = true;
  void* descriptor = nullptr;
  checked(H5Fget_vfd_handle(file_, H5P_DEFAULT, &descriptor), "the file");
  if (!keep_writes_in_order(*static_cast<int*>(descriptor), path_))
    throw RunError(fmt::format("{}: cannot write the file ({})", path_.string(), std::strerror(errno)));
  std::filesystem::rename(path_, path);
  path_ = path;
}

void File::close() {
  flush();
  const hid_t id = file_;
  file_.abandon();
  checked(H5Fclose(id), "the file");
}

bool File::is_one(const std::filesystem::path& path) { return first_bytes(path, 4) == "\x89HDF"; }

void File::refuse(const std::string& path, const std::string& cause) const {
  throw InputError(fmt::format("{}: /{} {}", path_.string(), path, cause));
}

std::int64_t File::checked(std::int64_t status, const std::string& subject) const {
  if (status >= 0) return status;
  has_failed_ = writing_;
  const std::string message = fmt::format("{}: cannot {} {} ({})", path_.string(),
                                          writing_ ? "write" : "read", subject, last_error());
  if (writing_) throw RunError(message);
  throw InputError(message);
}

void File::make_group(const std::string& path) {
  if (path.empty() || has(path)) return;
  make_group(std::filesystem::path(path).parent_path());
  const Handle options = untimed(H5P_GROUP_CREATE);
  H5Pset_link_creation_order(options, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  owned(H5Gcreate2(file_, path.c_str(), utf8_names(), options, H5P_DEFAULT), path);
}

void File::set(const std::string& object, const char* name, std::int64_t type, const void* value,
               const Shape& shape) {
  make_group(object);
  const Handle owner = owned(H5Oopen(file_, object.c_str(), H5P_DEFAULT), object);
  const Handle space = shape.empty() ? Handle(H5Screate(H5S_SCALAR)) : space_of({shape.begin(), shape.end()});
  const Handle target =
      owned(H5Aexists(owner, name) > 0 ? H5Aopen(owner, name, H5P_DEFAULT)
                                       : H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT),
            name);
  checked(H5Awrite(target, type, value), name);
}

void File::set_text(const std::string& object, const char* name, const std::string& value) {
  const char* characters = value.c_str();
  set(object, name, text_type(), static_cast<const void*>(&characters));
}

void File::set_integer(const std::string& object, const char* name, std::int64_t value) {
  set(object, name, H5T_NATIVE_INT64, &value);
}

void File::set_number(const std::string& object, const char* name, double value) {
  set(object, name, H5T_NATIVE_DOUBLE, &value);
}

void File::set_ascii(const std::string& object, const char* name, const std::string& value) {
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, value.size());
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  set(object, name, type, value.data());
}

void File::set_list(const std::string& object, const char* name, const std::vector<std::int64_t>& values) {
  set(object, name, H5T_NATIVE_INT64, values.data(), {values.size()});
}

void File::set_list(const std::string& object, const char* name, const std::vector<double>& values) {
  set(object, name, H5T_NATIVE_DOUBLE, values.data(), {values.size()});
}

// The enumeration that h5py reads as a bool.
void File::set_flag(const std::string& object, const char* name, bool value) {
  const std::array<std::int8_t, 2> members{0, 1};
  const Handle type(H5Tenum_create(H5T_NATIVE_INT8));
  H5Tenum_insert(type, "FALSE", &members.front());
  H5Tenum_insert(type, "TRUE", &members.back());
  set(object, name, type, &members[value ? 1 : 0]);
}

Handle File::create_dataset(const std::string& path, Number number, const Handle& space,
                            const Handle& options, const std::string& units) {
  make_group(std::filesystem::path(path).parent_path());
  Handle dataset = owned(
      H5Dcreate2(file_, path.c_str(), type_of(number), space, utf8_names(), options, H5P_DEFAULT), path);
  set_text(path, "units", units);
  return dataset;
}

void File::write(const std::string& path, Number number, const Shape& shape, std::size_t first,
                 std::size_t count, const void* values, const std::string& units) {
  const Handle dataset = first > 0 ? open_dataset(path)
                                   : create_dataset(path, number, space_of({shape.begin(), shape.end()}),
                                                    untimed(H5P_DATASET_CREATE), units);
  if (count == 0) return;
  const auto [in_memory, in_file] = rows_of(dataset, first, count);
  checked(H5Dwrite(dataset, type_of(number), in_memory, in_file, H5P_DEFAULT, values), path);
}

Handle File::create_series(const std::string& path, Number number, const Shape& row_shape,
                           std::size_t chunk_rows, std::size_t band, const std::string& units) {
  Dimensions size{0};
  Dimensions most{H5S_UNLIMITED};
  Dimensions chunk{chunk_rows};
  for (const std::size_t length : row_shape) {
    size.push_back(length);
    most.push_back(length == 0 ? H5S_UNLIMITED : length);  // A chunk cannot be empty.
    chunk.push_back(std::max<std::size_t>(length, 1));
  }
  if (chunk.size() > 1) chunk[1] = band;
  const Handle options = untimed(H5P_DATASET_CREATE);
  H5Pset_chunk(options, static_cast<int>(chunk.size()), chunk.data());
  H5Pset_shuffle(options);
  H5Pset_deflate(options, 1);
  return create_dataset(path, number, space_of(size, most.data()), options, units);
}

Handle File::open_dataset(const std::string& path) const {
  return owned(H5Dopen2(file_, path.c_str(), H5P_DEFAULT), "/" + path);
}

void File::write_chunk(const Handle& series, std::size_t first_row, std::size_t rows, std::size_t band_start,
                       std::span<const std::uint8_t> deflated) {
  Dimensions size = dimensions_of(series);
  Dimensions corner{first_row, band_start};
  corner.resize(size.size());
  size.front() = std::max<hsize_t>(size.front(), first_row + rows);  // or HDF5 would drop the rows beyond
  checked(H5Dset_extent(series, size.data()), "frames");
  if (!deflated.empty())
    checked(H5Dwrite_chunk(series, H5P_DEFAULT, 0, corner.data(), deflated.size(), deflated.data()),
            "frames");
}

std::vector<std::uint8_t> File::read_chunk(const std::string& path, std::size_t first_row, std::size_t rows,
                                           std::size_t band_start) const {
  const Handle series = open_dataset(path);
  const Dimensions size = dimensions_of(series);
  if (size.empty() || size.front() < first_row + rows) refuse(path, "has too few frames");
  if (std::ranges::count(size, 0) > 0) return {};
  Dimensions corner{first_row, band_start};
  corner.resize(size.size());
  hsize_t bytes = 0;
  checked(H5Dget_chunk_storage_size(series, corner.data(), &bytes), "/" + path);
  std::vector<std::uint8_t> deflated(bytes);
  std::uint32_t skipped_filters = 0;
#if H5_VERS_MAJOR >= 2
  std::size_t room = deflated.size();
  checked(H5Dread_chunk2(series, H5P_DEFAULT, corner.data(), &skipped_filters, deflated.data(), &room),
          "/" + path);
#else
  checked(H5Dread_chunk(series, H5P_DEFAULT, corner.data(), &skipped_filters, deflated.data()), "/" + path);
#endif
  return deflated;
}

std::vector<std::string> File::all_series() const {
  std::vector<std::string> paths;
  const auto collect = [](hid_t root, const char* path, const H5L_info_t* /*link*/, void* list) -> herr_t {
    const Handle dataset(H5Dopen2(root, path, H5P_DEFAULT));
    if (dataset >= 0 && H5Pget_layout(Handle(H5Dget_create_plist(dataset))) == H5D_CHUNKED)
      static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return 0;
  };
  checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, collect, &paths), "its datasets");
  return paths;
}

void File::shorten(const std::string& series, std::size_t rows) {
  const Handle dataset = open_dataset(series);
  Dimensions size = dimensions_of(dataset);
  if (size.front() <= rows) return;
  size.front() = rows;
  checked(H5Dset_extent(dataset, size.data()), "/" + series);
}

void File::flush() { checked(H5Fflush(file_, H5F_SCOPE_LOCAL), "frames"); }

bool File::has(const std::string& path) const {
  return path == "." || H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0;
}

bool File::has_attribute(const std::string& object, const char* name) const {
  return H5Aexists_by_name(file_, object.c_str(), name, H5P_DEFAULT) > 0;
}

Handle File::attribute(const std::string& object, const char* name) const {
  Handle found = owned(H5Aopen_by_name(file_, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT), name);
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(found))) != 1) {
    throw InputError(fmt::format("{}: the attribute {} must hold one value", path_.string(), name));
  }
  return found;
}

std::string File::text(const std::string& object, const char* name) const {
  char* characters = nullptr;
  checked(H5Aread(attribute(object, name), text_type(), static_cast<void*>(&characters)), name);
  std::string value = characters != nullptr ? characters : "";
  H5free_memory(characters);
  return value;
}

double File::number(const std::string& object, const char* name) const {
  double value = 0;
  checked(H5Aread(attribute(object, name), H5T_NATIVE_DOUBLE, &value), name);
  return value;
}

std::vector<std::string> File::children(const std::string& group) const {
  std::vector<std::string> names;
  if (!has(group)) return names;
  const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/,
                          void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  const auto iterate = [&](H5_index_t order) {
    return H5Literate_by_name(file_, group.c_str(), order, H5_ITER_INC, nullptr, collect, &names,
                              H5P_DEFAULT);
  };
  // A file that another tool has copied may have lost the order.
  if (iterate(H5_INDEX_CRT_ORDER) < 0) checked(iterate(H5_INDEX_NAME), group);
  return names;
}

Shape File::shape(const std::string& path) const {
  const Dimensions size = dimensions_of(open_dataset(path));
  if (size.empty()) throw InputError(fmt::format("{}: /{} must be an array", path_.string(), path));
  return {size.begin(), size.end()};
}

void File::require_shape(const std::string& path, std::size_t rows, const Shape& row_shape) const {
  const Shape found = shape(path);
  if (found.front() >= rows && std::ranges::equal(std::span(found).subspan(1), row_shape)) return;
  Shape wanted{rows};
  wanted.insert(wanted.end(), row_shape.begin(), row_shape.end());
  throw InputError(fmt::format("{}: /{} has the shape {}, where {} is needed", path_.string(), path,
                               fmt::join(found, " x "), fmt::join(wanted, " x ")));
}

void File::read(const std::string& path, Number number, std::size_t first, std::size_t count,
                void* values) const {
  const Handle dataset = open_dataset(path);
  const auto [in_memory, in_file] = rows_of(dataset, first, count);
  checked(H5Dread(dataset, type_of(number), in_memory, in_file, H5P_DEFAULT, values), "/" + path);
}

}  // namespace bough::hdf5
