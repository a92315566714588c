// The launchers of the basics tier. The runner has declined what the chip lacks.
#include "device/interface/ops/basics.hpp"

#include <string>

#include "device/interface/images.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::basics {

/// Null if there is no such tensor.
template <class T = char>
static T* data_of(Host& host, const char* name) {
  const View view = host.view(name);
  const bool is_dense = is_contiguous(view) && is_aligned(view.data, 16) &&
                        (view.batches == 1 || view.batch_stride == view.rows * view.cols);
  if (view.batches * view.rows * view.cols > 1 && !is_dense)
    host.unsupported("the basics take dense, aligned tensors");
  return reinterpret_cast<T*>(view.data);
}

static uint32_t number(const Host& host, const char* attribute) {
  return static_cast<uint32_t>(host.integer(attribute));
}

/// The member of an enumeration that has the place of the attribute `kind` among `words`.
template <class Kind>
static Kind kind_among(const Host& host, std::initializer_list<const char*> words) {
  int place = 0;
  while (!host.is("kind", words.begin()[place])) ++place;
  return static_cast<Kind>(place);
}

/// Declines a case that tests what the run does without.
static void rely_on(Host& host, NativePath path) {
  const std::string name = kNativePathNames[static_cast<int>(path)];
  if (!host.may_use(path)) host.unsupported(("the run is without " + name).c_str());
}

static Geometry geometry_of(const Host& host, size_t shared_bytes = 0) {
  const int64_t blocks = host.integer("blocks");
  return {{blocks == 0 ? 1 : blocks}, {host.integer("threads")}, shared_bytes};
}

static Accesses accesses_of(Host& host) {
  return {data_of(host, "x"), data_of(host, "y"), number(host, "count"), number(host, "width"),
          number(host, "threads")};
}

static void launch_nothing(Host& /*host*/) {}

static void launch_store(Host& host) {
  host.launch("basic_store_kernel", geometry_of(host), accesses_of(host));
}

static void launch_load(Host& host) {
  host.launch("basic_load_kernel", geometry_of(host), accesses_of(host));
}

static void launch_shared(Host& host) {
  const Accesses args = accesses_of(host);
  if (host.is("static", "true"))
    return host.launch("basic_static_shared_kernel", geometry_of(host), args);
  host.launch("basic_dynamic_shared_kernel", geometry_of(host, size_t{args.count} * args.width),
              args);
}

/// The marker bytes from `first` on.
template <class T>
static T marked_from(uint32_t first) {
  uint8_t bytes[sizeof(T)];
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(marker(first++));
  return __builtin_bit_cast(T, bytes);
}

static void launch_arguments(Host& host) {
  host.launch("basic_arguments_kernel", {}, data_of(host, "y"), number(host, "bytes"),
              marked_from<uint8_t>(0), marked_from<uint64_t>(1), marked_from<uint16_t>(9),
              marked_from<double>(11), marked_from<uint8_t>(19), marked_from<float>(20),
              marked_from<uint64_t>(24), marked_from<Tail>(32));
}

static void launch_grid(Host& host) {
  const Places args{data_of<uint32_t>(host, "block"),
                    data_of<uint32_t>(host, "thread"),
                    data_of<uint32_t>(host, "sizes"),
                    {number(host, "grid_z"), number(host, "grid_y"), number(host, "grid_x")},
                    {number(host, "block_z"), number(host, "block_y"), number(host, "block_x")}};
  const Extent grid{args.grid[2], args.grid[1], args.grid[0]};
  const Extent block{args.threads[2], args.threads[1], args.threads[0]};
  host.launch("basic_launch_kernel", {grid, block}, args);
}

static void launch_barrier(Host& host) {
  Rounds args{data_of<uint32_t>(host, "y"), nullptr, number(host, "rounds"),
              host.is("scope", "wave")};
  const int64_t threads = host.integer("threads");
  const bool is_shared = host.is("space", "shared");
  if (!is_shared) {
    const View slots = host.scratch(Type::i32, host.integer("blocks"), threads);
    args.slots = reinterpret_cast<uint32_t*>(slots.data);
  }
  host.launch("basic_barrier_kernel", geometry_of(host, is_shared ? 4 * threads : 0), args);
}

static void launch_shuffle(Host& host) {
  host.launch("basic_shuffle_kernel", geometry_of(host), data_of(host, "y"), host.view("y").bytes,
              kind_among<Shuffle>(host, {"broadcast", "index", "up", "down", "xor"}),
              static_cast<int>(host.integer("width")));
}

static void launch_vote(Host& host) {
  host.launch("basic_vote_kernel", geometry_of(host), host.view("x"), host.view("y"),
              kind_among<Vote>(host, {"ballot", "any", "all"}),
              static_cast<int>(host.integer("width")));
}

static void launch_atomic(Host& host) {
  const Updates args{
      data_of(host, "start"),
      data_of(host, "x"),
      data_of(host, "end"),
      data_of(host, "old"),
      number(host, "slots"),
      number(host, "pack") * host.view("x").bytes,
      host.type("dtype"),
      kind_among<Atomic>(host, {"add", "sub", "min", "max", "umin", "umax", "and", "or", "xor",
                                "inc", "dec", "exch", "cas", "cas_loop"})};
  if (args.bytes == 16) {
    rely_on(host, NativePath::vector_atomics);
  } else if (host.view("x").bytes == 2) {
    rely_on(host, args.bytes == 2 ? NativePath::half_atomics : NativePath::packed_atomics);
  }
  if (host.is("space", "shared")) {
    const size_t bytes = ceil_div(int64_t{args.slots} * args.bytes, 4) * 4;  // a loop swaps words
    return host.launch("basic_shared_atomic_kernel", geometry_of(host, bytes), args);
  }
  host.launch("basic_atomic_start_kernel", {{}, {host.integer("threads")}}, args);
  host.launch("basic_global_atomic_kernel", geometry_of(host), args);
}

static void launch_convert(Host& host) {
  const Conversion args{data_of(host, "x"), data_of(host, "y"), number(host, "quads"),
                        host.type("from"), host.type("to")};
  const bool is_fp8 = host.view("x").bytes == 1 || host.view("y").bytes == 1;
  if (is_fp8) rely_on(host, NativePath::fp8_conversion);
  host.launch(is_fp8 ? "basic_convert_fp8_kernel" : "basic_convert_half_kernel", geometry_of(host),
              args);
}

static void launch_matrix(Host& host) {
  const auto is_e5m2 = [&](const char* type) {
    return host.is(type, "e5m2") || host.is(type, "e5m2fnuz");
  };
  const Tiles args{data_of<uint8_t>(host, "a"), data_of<uint8_t>(host, "b"),
                   data_of<float>(host, "c"),   data_of<float>(host, "d"),
                   is_e5m2("a_type"),           is_e5m2("b_type")};
  const int64_t tiles = host.integer("tiles");
  if (host.is("unit", "wgmma")) {
    rely_on(host, NativePath::wgmma);
    const Geometry geometry{{tiles}, {128}};
    if (!host.runs_compiled_code()) return host.launch("basic_wgmma_kernel", geometry, args);
    return host.launch_from(hopper_images(), "basic_wgmma_kernel", geometry, args);
  }
  const bool is_f16 = host.is("a_type", "f16");
  if (!is_f16 && host.is("unit", "mfma")) rely_on(host, NativePath::fp8_mfma);
  if (!is_f16 && host.is("unit", "wmma")) rely_on(host, NativePath::fp8_wmma);
  const char* on_cdna = is_f16 ? "basic_mfma_f16_kernel" : "basic_mfma_fp8_kernel";
  const char* on_rdna = is_f16 ? "basic_wmma_f16_kernel" : "basic_wmma_fp8_kernel";
  const char* on_nvidia = is_f16 ? "basic_mma_f16_kernel" : "basic_mma_fp8_kernel";
  host.launch(host.is("unit", "mfma")   ? on_cdna
              : host.is("unit", "wmma") ? on_rdna
                                        : on_nvidia,
              {{}, {tiles * host.target().wave_size}}, args);
}

[[maybe_unused]] static const bool kRegistered[] = {
    register_launcher("", "basic_copy", launch_nothing),
    register_launcher("", "basic_store", launch_store),
    register_launcher("", "basic_arguments", launch_arguments),
    register_launcher("", "basic_launch", launch_grid),
    register_launcher("", "basic_load", launch_load),
    register_launcher("", "basic_shared", launch_shared),
    register_launcher("", "basic_barrier", launch_barrier),
    register_launcher("", "basic_shuffle", launch_shuffle),
    register_launcher("", "basic_vote", launch_vote),
    register_launcher("", "basic_atomic", launch_atomic),
    register_launcher("", "basic_convert", launch_convert),
    register_launcher("", "basic_matrix", launch_matrix)};

}  // namespace kcts::kernels::basics
