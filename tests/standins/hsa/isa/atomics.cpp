// Atomics on global memory and LDS. They are real ones, since the host may use the same words.
#include "addresses.hpp"
#include "table.hpp"

namespace isa {
namespace {

template <class Word>
using Update = std::function<Word(Word old, Word data, Word expected)>;

template <class Word>
void run_atomic(Wave& wave, const Instruction& i, Space space, bool returns, const Operand& data,
                const Operand& expected, const Update<Word>& update) {
  const Addresses addresses(wave, i, space, returns ? 1 : 0);
  const Lanes<Word> values = read<Word>(wave, data), comparands = read<Word>(wave, expected);
  Lanes<Word> olds{};
  wave.for_active_lanes([&](unsigned lane) {
    auto* word = reinterpret_cast<Word*>(addresses.locate(lane, sizeof(Word), Access::store));
    if (reinterpret_cast<u64>(word) % sizeof(Word))
      throw Fault{Fault::memory, "memory fault: a misaligned atomic"};
    Word& old = olds[lane] = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(word, &old, update(old, values[lane], comparands[lane]), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
  });
  if (returns) write<Word>(wave, i[0], olds);
}

/// `names` follow global_atomic_ and flat_atomic_. A comparand is in the registers after the data.
template <class Word>
void add_global(Table& t, std::initializer_list<std::string> names, const Update<Word>& update,
                bool compares = false) {
  for (const auto& [space, prefix] : {flat_family[0], flat_family[1]}) {
    for (const std::string& name : names) {
      t.add(prefix + ("atomic_" + name), memory_form,
            [space = space, update, compares](Wave& wave, const Instruction& i) {
              const Operand& data = i[i.returns_old ? 2 : 1];
              const Operand expected{compares ? Operand::vector : Operand::null,
                                     data.index + unsigned{sizeof(Word)} / 4};
              run_atomic(wave, i, space, i.returns_old, data, expected, update);
            });
    }
  }
}

/// Where an LDS compare-and-swap has its comparand: the two generations differ.
enum class Comparand : u8 { none, first, second };

template <class Word>
void add_shared(Table& t, const std::string& operation, const std::string& type, const Update<Word>& update,
                Comparand comparand = Comparand::none) {
  for (const bool returns : {false, true}) {
    t.add("ds_" + operation + (returns ? "_rtn_" : "_") + type, memory_form,
          [=](Wave& wave, const Instruction& i) {
            const std::size_t first = returns ? 2 : 1, is_swapped = comparand == Comparand::first;
            const Operand expected = comparand == Comparand::none ? Operand() : i[first + !is_swapped];
            run_atomic(wave, i, Space::shared, returns, i[first + is_swapped], expected, update);
          });
  }
}

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T, class Function>
Update<WordOf<T>> on_bits(Function function) {
  using Word = WordOf<T>;
  return [function](Word old, Word data, Word) {
    return bit_cast<Word>(T(function(bit_cast<T>(old), bit_cast<T>(data))));
  };
}

/// gfx942 leaves the type out of a global integer atomic's name, and calls it `old_name`.
template <class T, class Function>
void add_integer(Table& t, const std::string& operation, char kind, const std::string& old_name,
                 Function function) {
  const std::string type = kind + std::to_string(8 * sizeof(T));
  add_global(t, {operation + "_" + type, old_name + (sizeof(T) == 8 ? "_x2" : "")}, on_bits<T>(function));
  add_shared(t, operation, type, on_bits<T>(function));
}

template <class T>
void add_integers(Table& t) {
  using Signed = std::make_signed_t<T>;
  const auto least = [](auto old, auto x) { return std::min(old, x); };
  const auto most = [](auto old, auto x) { return std::max(old, x); };
  add_integer<T>(t, "add", 'u', "add", std::plus());
  add_integer<T>(t, "sub", 'u', "sub", std::minus());
  add_integer<T>(t, "and", 'b', "and", std::bit_and());
  add_integer<T>(t, "or", 'b', "or", std::bit_or());
  add_integer<T>(t, "xor", 'b', "xor", std::bit_xor());
  add_integer<T>(t, "min", 'u', "umin", least);
  add_integer<T>(t, "max", 'u', "umax", most);
  add_integer<Signed>(t, "min", 'i', "smin", least);
  add_integer<Signed>(t, "max", 'i', "smax", most);
  add_integer<T>(t, "inc", 'u', "inc", [](T old, T limit) { return old >= limit ? 0 : old + 1; });
  add_integer<T>(t, "dec", 'u', "dec",
                 [](T old, T limit) { return old == 0 || old > limit ? limit : old - 1; });

  const std::string bits = "b" + std::to_string(8 * sizeof(T)), x2 = sizeof(T) == 8 ? "_x2" : "";
  const Update<T> swap = [](T, T data, T) { return data; };
  const Update<T> compare_and_swap = [](T old, T data, T expected) { return old == expected ? data : old; };
  add_global(t, {"swap_" + bits, "swap" + x2}, swap);
  add_shared(t, "wrxchg", bits, swap);
  add_shared(t, "storexchg", bits, swap);
  add_global(t, {"cmpswap_" + bits, "cmpswap" + x2}, compare_and_swap, true);
  add_shared(t, "cmpst", bits, compare_and_swap, Comparand::first);
  add_shared(t, "cmpstore", bits, compare_and_swap, Comparand::second);
}

template <class Word>
void add_float(Table& t, const std::string& operation, const std::string& type, const Update<Word>& update) {
  add_global(t, {operation + "_" + type}, update);
  add_shared(t, operation, type, update);
}

template <class F>
void add_floats(Table& t) {
  add_float(t, "add", suffix<F>(), on_bits<F>(std::plus()));
  add_float(t, "min", suffix<F>(), on_bits<F>(minimum<F>));
  add_float(t, "max", suffix<F>(), on_bits<F>(maximum<F>));
}

template <class Sum>
Update<u32> on_both_halves(Sum sum) {
  return [sum](u32 old, u32 data, u32) { return sum(old, data) | u32{sum(old >> 16, data >> 16)} << 16; };
}

}  // namespace

void add_atomics(Table& t) {
  add_integers<u32>(t);
  add_integers<u64>(t);
  add_floats<f32>(t);
  add_floats<f64>(t);
  add_float(t, "pk_add", "f16",
            on_both_halves([](u16 a, u16 b) { return half_bits(half_value(a) + half_value(b)); }));
  add_float(t, "pk_add", "bf16",
            on_both_halves([](u16 a, u16 b) { return bfloat_bits(bfloat_value(a) + bfloat_value(b)); }));
}

}  // namespace isa
