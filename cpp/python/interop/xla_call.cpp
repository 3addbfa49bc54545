#include "interop/xla_call.hpp"

#include <cstring>
#include <map>

#include "base/mutex.hpp"

namespace oro::python::xla {
namespace {

using Word = std::int64_t;
using Kind = Argument::Kind;
using Triple = std::array<Word, 3>;

// Whole words only, so that no padding gets into the list.
struct LauncherRecord {
  Word kernel, fingerprint;
  Triple grid, block, cluster;
  Launcher::Threads threads;
  Word shared_bytes, is_cooperative, has_cluster, has_threads, is_empty;
};

struct ArgumentRecord {
  Word kind;
  std::array<Word, 4> values;
};

/// Its number may stand for another kernel in another process, which the fingerprint tells.
struct KnownKernel {
  Ref<Kernel> kernel;
  Word number, fingerprint;
};

struct KnownKernels {
  base::Mutex<base::Rank::xla_kernels> mutex;
  std::map<std::pair<const Program*, std::string>, KnownKernel> by_name;
  std::vector<const KnownKernel*> by_number;
};

KnownKernels& known_kernels() {
  static auto& kernels = *new KnownKernels;
  return kernels;
}

Word fingerprint_of(const Kernel& kernel) {
  const Source* source = kernel.program().source();
  std::string all = kernel.name() + '\n' + kernel.program().name();
  if (source) {
    all += source->text;
    for (const auto& [name, value] : source->defines) all.append(name).append("=").append(value);
  }
  return static_cast<Word>(std::hash<std::string>()(all));
}

const KnownKernel& make_known(Kernel& kernel) {
  KnownKernels& known = known_kernels();
  const std::lock_guard lock(known.mutex);
  KnownKernel& entry = known.by_name[{&kernel.program(), kernel.name()}];
  if (entry.kernel) return entry;
  entry = {&kernel, static_cast<Word>(known.by_number.size()), fingerprint_of(kernel)};
  return *known.by_number.emplace_back(&entry);
}

const KnownKernel* kernel_numbered(Word number) {
  KnownKernels& known = known_kernels();
  const std::lock_guard lock(known.mutex);
  return static_cast<std::size_t>(number) < known.by_number.size() ? known.by_number[number] : nullptr;
}

template <class To, class From>
To same_bits(From value) {
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

Triple to_triple(Dim3 size) { return {size.x, size.y, size.z}; }

Dim3 from_triple(Triple size) {
  return {static_cast<std::uint32_t>(size[0]), static_cast<std::uint32_t>(size[1]),
          static_cast<std::uint32_t>(size[2])};
}

template <class Record>
void append(std::vector<Word>& words, const Record& record) {
  const auto parts = same_bits<std::array<Word, sizeof record / sizeof(Word)>>(record);
  words.insert(words.end(), parts.begin(), parts.end());
}

[[noreturn]] void refuse_stranger() {
  throw std::invalid_argument("the launch was not traced in this process: trace the function again here");
}

}  // namespace

CallWriter::CallWriter(const Launcher& launcher) {
  const LaunchConfig& config = launcher.config();
  const KnownKernel& known = make_known(launcher.kernel());
  append(words_, LauncherRecord{known.number, known.fingerprint, to_triple(config.grid),
                                to_triple(config.block), to_triple(config.cluster.value_or(1)),
                                launcher.threads().value_or(Launcher::Threads{}), config.shared_bytes,
                                config.cooperative, config.cluster.has_value(),
                                launcher.threads().has_value(), launcher.is_empty()});
}

void CallWriter::add_sequence(std::size_t count) {
  append(words_, ArgumentRecord{static_cast<Word>(Kind::sequence), {static_cast<Word>(count)}});
}

void CallWriter::add_array(bool is_result, std::size_t index, DType dtype) {
  append(words_, ArgumentRecord{static_cast<Word>(Kind::array),
                                {is_result, static_cast<Word>(index), dtype.kind, dtype.size}});
}

void CallWriter::add_value(const Argument& value) {
  ArgumentRecord record{static_cast<Word>(value.kind), {value.width}};
  if (value.kind == Kind::integer || value.kind == Kind::boolean) {
    const Argument::Integer& integer = value.integer;
    record.values = {value.width, static_cast<Word>(integer.magnitude), same_bits<Word>(integer.rounded),
                     (integer.negative ? 1 : 0) + (integer.beyond_64_bits ? 2 : 0)};
  } else if (value.kind != Kind::null) {
    record.values = {value.width, same_bits<Word>(value.real[0]), same_bits<Word>(value.real[1])};
  }
  append(words_, record);
}

template <class Record>
Record CallReader::read() {
  constexpr std::ptrdiff_t size = sizeof(Record) / sizeof(Word);
  if (end_ - next_ < size) refuse_stranger();
  Record record;
  std::memcpy(&record, std::exchange(next_, next_ + size), sizeof record);
  return record;
}

Launcher CallReader::read_launcher() {
  const auto record = read<LauncherRecord>();
  const KnownKernel* known = kernel_numbered(record.kernel);
  if (!known || known->fingerprint != record.fingerprint) refuse_stranger();
  const Ref<Kernel>& kernel = known->kernel;
  const auto shared_bytes = static_cast<std::uint32_t>(record.shared_bytes);
  if (record.has_threads) return Launcher::over(kernel, record.threads, std::nullopt, {}, shared_bytes);
  if (record.is_empty) return Launcher::over(kernel, {}, from_triple(record.block), {}, shared_bytes);
  const auto cluster = record.has_cluster ? std::optional(from_triple(record.cluster)) : std::nullopt;
  return {kernel,
          {from_triple(record.grid),
           from_triple(record.block),
           {},
           shared_bytes,
           record.is_cooperative != 0,
           cluster}};
}

Argument::Sequence CallReader::read_arguments() {
  const Argument all = read_argument();
  if (all.kind != Kind::sequence) refuse_stranger();
  return all.sequence;
}

Argument CallReader::read_argument() {
  const auto [kind, values] = read<ArgumentRecord>();
  Argument argument;
  argument.kind = static_cast<Kind>(kind);
  switch (argument.kind) {
    case Kind::null:
      return argument;
    case Kind::boolean:
    case Kind::integer:
      argument.width = static_cast<std::uint8_t>(values[0]);
      argument.integer = {static_cast<std::uint64_t>(values[1]), (values[3] & 1) != 0, (values[3] & 2) != 0,
                          same_bits<double>(values[2])};
      return argument;
    case Kind::real:
    case Kind::complex:
      argument.width = static_cast<std::uint8_t>(values[0]);
      argument.real = {same_bits<double>(values[1]), same_bits<double>(values[2])};
      return argument;
    case Kind::array:
      return describe(values[0] ? results_ : operands_, values[1],
                      {static_cast<DType::Kind>(values[2]), static_cast<std::uint32_t>(values[3])});
    case Kind::sequence: {
      if (values[0] < 0 || values[0] > end_ - next_) refuse_stranger();
      const auto count = static_cast<std::size_t>(values[0]);
      auto* items = arena_.take<Argument>(count);
      for (std::size_t i = 0; i < count; ++i) new (&items[i]) Argument(read_argument());
      argument.sequence = {items, count};
      return argument;
    }
    default:
      refuse_stranger();
  }
}

Argument CallReader::describe(const Buffers& buffers, std::int64_t index, DType dtype) {
  if (index < 0 || index >= buffers.count) refuse_stranger();
  const Buffer& buffer = *buffers.items[index];
  const auto rank = static_cast<std::size_t>(buffer.rank);
  if (rank > Dims::max_size) throw std::invalid_argument("an array has at most 64 dimensions");
  auto* strides = arena_.take<std::int64_t>(rank);
  std::size_t nbytes = dtype.size;
  for (std::size_t axis = rank; axis-- > 0; nbytes *= static_cast<std::size_t>(buffer.shape[axis]))
    strides[axis] = static_cast<std::int64_t>(nbytes);

  Argument argument;
  argument.kind = Kind::array;
  Argument::Array& array = argument.array;
  array.device = &device_;
  array.stream = stream_;
  array.address = reinterpret_cast<Address>(buffer.data);
  array.nbytes = nbytes;
  array.last_axis = rank == 0 ? 1 : buffer.shape[rank - 1];
  array.dtype = dtype;
  array.contiguous = true;
  array.read_only = &buffers == &operands_;
  array.rank = static_cast<std::uint8_t>(rank);
  array.shape = rank == 0 ? strides : buffer.shape;  // Null would stand for one axis.
  array.strides = strides;
  return argument;
}

}  // namespace oro::python::xla
