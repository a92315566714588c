// Memory, launches and the check of the result. GPU(Malloc) is cudaMalloc or hipMalloc.
namespace program {

using Bytes = std::vector<unsigned char>;
using Sizes = std::vector<long long>;
using Words = std::vector<unsigned long long>;

constexpr int kWrong = 1;
constexpr int kCannotRun = 3;

inline void require(GPU(Error_t) error, const char* what, int status = kCannotRun) {
  if (error == GPU(Success)) return;
  std::printf("%s: %s: %s\n", status == kWrong ? "FAIL" : "cannot run", what,
              GPU(GetErrorString)(error));
  std::exit(status);
}

/// The launches were shaped for one size of wave.
inline void open_gpu(int wave) {
  GPU_PROPERTIES gpu{};
  require(GPU(GetDeviceProperties)(&gpu, 0), "finding a GPU");
  std::printf("%s\n", gpu.name);
  if (gpu.warpSize == wave) return;
  std::printf("cannot run: this is for waves of %d, not %d\n", wave, gpu.warpSize);
  std::exit(kCannotRun);
}

inline Bytes hex(const char* text) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  Bytes bytes;
  for (; *text != 0; text += 2) bytes.push_back(digit(text[0]) << 4 | digit(text[1]));
  return bytes;
}

inline Bytes from_file(const char* path, long offset, size_t count) {
  Bytes bytes(count);
  std::FILE* file = std::fopen(path, "rb");
  if (file == nullptr || std::fseek(file, offset, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, count, file) != count) {
    std::printf("cannot run: %s is missing from the current folder, or is cut short\n", path);
    std::exit(kCannotRun);
  }
  std::fclose(file);
  return bytes;
}

struct Memory {
  char* start;
  size_t first;  // the bytes before the first element
  Bytes before;  // what it held before the launches
  bool is_scratch;
};

inline std::map<std::string, Memory> memories;

/// Every byte is `poison`, but for `contents`, which begin at `first`.
inline void allocate(const std::string& name, size_t bytes, size_t first, int poison,
                     const Bytes& contents = {}) {
  Memory memory{nullptr, first, Bytes(bytes, poison), name.rfind("scratch ", 0) == 0};
  std::copy(contents.begin(), contents.end(), memory.before.data() + first);
  require(GPU(Malloc)(reinterpret_cast<void**>(&memory.start), std::max<size_t>(bytes, 1)),
          "allocating");
  require(GPU(Memcpy)(memory.start, memory.before.data(), bytes, GPU(MemcpyHostToDevice)),
          "uploading");
  memories[name] = memory;
}

/// The address that is `offset` bytes past the first element.
inline unsigned long long at(const char* name, long long offset = 0) {
  const Memory& memory = memories.at(name);
  return reinterpret_cast<uintptr_t>(memory.start) + memory.first + offset;
}

/// A table that holds addresses of earlier allocations.
inline void upload(const char* name, size_t bytes, const Words& words) {
  const auto* first = reinterpret_cast<const unsigned char*>(words.data());
  allocate(name, bytes, 0, 0, Bytes(first, first + bytes));
}

/// A kernel's argument number kIndex, from the words that it is made of.
template <size_t kIndex, class... Parameters>
auto argument(void (* /*kernel*/)(Parameters...), const Words& words) {
  std::tuple_element_t<kIndex, std::tuple<Parameters...>> value{};
  std::memcpy(static_cast<void*>(&value), words.data(), std::min(sizeof value, 8 * words.size()));
  return value;
}

template <class Kernel>
void allow_shared(Kernel kernel, int bytes) {
  require(GPU(FuncSetAttribute)(reinterpret_cast<const void*>(kernel),
                                GPU(FuncAttributeMaxDynamicSharedMemorySize), bytes),
          "asking for shared memory", kWrong);
}

/// Waiting here would hide what goes wrong between one kernel and the next.
inline void launched(const char* kernel) { require(GPU(GetLastError)(), kernel, kWrong); }

/// Which bit patterns are not finite numbers.
enum Specials { kIeee, kNanAtTop, kNanAtMinusZero, kNotAFloat };

struct Format {
  int bytes;
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  [[nodiscard]] double value_of(unsigned long long bits) const {
    if (specials == kNotAFloat)
      return bytes == 4 ? static_cast<int>(bits) : static_cast<long long>(bits);
    const unsigned long long sign = 1ULL << (exponent_bits + mantissa_bits);
    const unsigned long long one = 1ULL << mantissa_bits;
    const unsigned long long code = bits % sign;
    const int exponent = static_cast<int>(code / one);
    const bool is_subnormal = exponent == 0 && mantissa_bits > 0;
    double size = std::ldexp(static_cast<double>(code % one + (is_subnormal ? 0 : one)),
                             (is_subnormal ? 1 : exponent) - bias - mantissa_bits);
    if (specials == kIeee && code >= sign - one) size = code == sign - one ? HUGE_VAL : NAN;
    if (specials == kNanAtTop ? code == sign - 1 : specials == kNanAtMinusZero && bits == sign)
      size = NAN;
    return bits >= sign && !std::isnan(size) ? -size : size;
  }
};

/// What an element may hold besides the reference's bits.
enum Rule { kAnything = 1, kNan = 2, kInfinity = 4, kMinusInfinity = 8, kRange = 16 };

struct Output {
  const char* name;
  Format format;
  Sizes shape;
  Sizes strides;
  Bytes want;    // the reference's elements, in row-major order
  Bytes rules;   // one for each element
  Bytes ranges;  // two floats for each element that is a sum: its tolerance
};

inline bool is_allowed(double value, int rule, const float (&range)[2]) {
  if ((rule & kAnything) != 0) return true;
  if (std::isnan(value)) return (rule & kNan) != 0;
  if (std::isinf(value)) return (rule & (value > 0 ? kInfinity : kMinusInfinity)) != 0;
  return (rule & kRange) != 0 && value >= range[0] && value <= range[1];
}

/// Counts the wrong elements, and puts back what each held before.
inline size_t check(const Output& output, Bytes& after) {
  constexpr size_t kMostShown = 8;
  const Memory& memory = memories.at(output.name);
  const Format& format = output.format;
  size_t wrong = 0;
  for (size_t i = 0; i < output.rules.size(); ++i) {
    Sizes index(output.shape.size());
    size_t place = memory.first;
    for (size_t axis = index.size(), rest = i; axis-- > 0; rest /= output.shape[axis]) {
      index[axis] = static_cast<long long>(rest % output.shape[axis]);
      place += index[axis] * output.strides[axis] * format.bytes;
    }
    unsigned long long got = 0;
    unsigned long long want = 0;
    float range[2] = {};
    std::memcpy(&got, &after[place], format.bytes);
    std::memcpy(&want, &output.want[i * format.bytes], format.bytes);
    if (!output.ranges.empty()) std::memcpy(range, &output.ranges[i * sizeof range], sizeof range);
    std::memcpy(&after[place], &memory.before[place], format.bytes);
    if (got == want || is_allowed(format.value_of(got), output.rules[i], range) ||
        ++wrong > kMostShown)
      continue;

    std::string where;
    for (const long long number : index)
      where += (where.empty() ? "" : ",") + std::to_string(number);
    std::printf("%s[%s]   got %.9g (0x%0*llx)   want %.9g (0x%0*llx)", output.name, where.c_str(),
                format.value_of(got), 2 * format.bytes, got, format.value_of(want),
                2 * format.bytes, want);
    if ((output.rules[i] & kRange) != 0)
      std::printf("   must be from %.9g to %.9g", range[0], range[1]);
    std::printf("\n");
  }
  std::printf("%s: %zu of %zu elements are wrong\n", output.name, wrong, output.rules.size());
  return wrong;
}

/// Checks the outputs' elements, and that inputs, gaps and guard bands are as they were.
inline int conclude(const std::vector<Output>& outputs) {
  require(GPU(DeviceSynchronize)(), "running the kernels", kWrong);
  size_t wrong = 0;
  for (const auto& [name, memory] : memories) {
    if (memory.is_scratch) continue;
    Bytes after(memory.before.size());
    require(GPU(Memcpy)(after.data(), memory.start, after.size(), GPU(MemcpyDeviceToHost)),
            "downloading");
    for (const Output& output : outputs) wrong += output.name == name ? check(output, after) : 0;
    const auto changed = std::mismatch(after.begin(), after.end(), memory.before.begin()).first;
    if (changed == after.end()) continue;
    std::printf(
        "%s: the byte at %lld from its first element must not be written, and was\n", name.c_str(),
        static_cast<long long>(changed - after.begin()) - static_cast<long long>(memory.first));
    ++wrong;
  }
  std::printf(wrong == 0 ? "PASS\n" : "FAIL\n");
  return wrong == 0 ? 0 : kWrong;
}

}  // namespace program
