// Loads and stores in every address space. Each takes effect at once, so no cache is modelled.
#include "addresses.hpp"
#include "table.hpp"

namespace isa {
namespace {

template <unsigned words>
std::array<u32*, words> rows_from(Wave& wave, unsigned first) {
  std::array<u32*, words> rows{};
  for (unsigned word = 0; word < words; ++word) rows[word] = wave.vector(first + word);
  return rows;
}

template <unsigned words>
void load_words(Wave& wave, const Addresses& addresses, unsigned first_register, u32 further = 0) {
  const auto rows = rows_from<words>(wave, first_register);
  wave.for_active_lanes([&](unsigned lane) {
    u32 data[words];
    std::memcpy(data, addresses.locate(lane, sizeof data, Access::load, further), sizeof data);
    for (unsigned word = 0; word < words; ++word) rows[word][lane] = data[word];
  });
}

template <unsigned words>
void store_words(Wave& wave, const Addresses& addresses, unsigned first_register, u32 further = 0) {
  const auto rows = rows_from<words>(wave, first_register);
  wave.for_active_lanes([&](unsigned lane) {
    u32 data[words];
    for (unsigned word = 0; word < words; ++word) data[word] = rows[word][lane];
    std::memcpy(addresses.locate(lane, sizeof data, Access::store, further), data, sizeof data);
  });
}

/// Gives each of `names` the prefix.
std::string prefixed(const std::string& prefix, std::initializer_list<std::string> names) {
  std::string all;
  for (const std::string& name : names) all += prefix + name + " ";
  return all;
}

template <unsigned words>
void add_whole(Table& t, Space space, const std::string& prefix) {
  const std::string bits = "_b" + std::to_string(32 * words);
  const std::string dwords = words == 1 ? "_dword" : "_dwordx" + std::to_string(words);
  const bool is_shared = space == Space::shared;
  t.add(prefixed(prefix, {"load" + bits, is_shared ? "read" + bits : "load" + dwords}), memory_form,
        [space](Wave& wave, const Instruction& i) {
          load_words<words>(wave, {wave, i, space, 1}, i[0].index);
        });
  t.add(prefixed(prefix, {"store" + bits, is_shared ? "write" + bits : "store" + dwords}), memory_form,
        [space](Wave& wave, const Instruction& i) {
          store_words<words>(wave, {wave, i, space, 0}, i[1].index);
        });
}

/// The part of the register that a narrow access uses.
enum Part : u8 { all, low, high };

Operand part_of(const Operand& operand, Part part) {
  return part == all ? operand : operand.half(part == high);
}

template <class T>
void add_narrow_load(Table& t, Space space, const std::string& names, Part part) {
  t.add(names, memory_form, [space, part](Wave& wave, const Instruction& i) {
    const Addresses addresses(wave, i, space, 1);
    Lanes<u32> values{};
    wave.for_active_lanes([&](unsigned lane) {
      T value;
      std::memcpy(&value, addresses.locate(lane, sizeof value, Access::load), sizeof value);
      values[lane] = value;
    });
    write<u32>(wave, part_of(i[0], part), values);
  });
}

template <class T>
void add_narrow_store(Table& t, Space space, const std::string& names, Part part) {
  t.add(names, memory_form, [space, part](Wave& wave, const Instruction& i) {
    const Addresses addresses(wave, i, space, 0);
    const Lanes<u32> values = read<u32>(wave, part_of(i[1], part));
    wave.for_active_lanes([&](unsigned lane) {
      const T value = values[lane];
      std::memcpy(addresses.locate(lane, sizeof value, Access::store), &value, sizeof value);
    });
  });
}

void add_narrow(Table& t, Space space, const std::string& p) {
  add_narrow_load<u8>(t, space, prefixed(p, {"load_u8", "load_ubyte", "read_u8"}), all);
  add_narrow_load<i8>(t, space, prefixed(p, {"load_i8", "load_sbyte", "read_i8"}), all);
  add_narrow_load<u16>(t, space, prefixed(p, {"load_u16", "load_ushort", "read_u16"}), all);
  add_narrow_load<i16>(t, space, prefixed(p, {"load_i16", "load_sshort", "read_i16"}), all);
  add_narrow_store<u8>(t, space, prefixed(p, {"store_b8", "store_byte", "write_b8"}), all);
  add_narrow_store<u16>(t, space, prefixed(p, {"store_b16", "store_short", "write_b16"}), all);
  add_narrow_store<u8>(
      t, space, prefixed(p, {"store_d16_hi_b8", "store_b8_d16_hi", "store_byte_d16_hi", "write_b8_d16_hi"}),
      high);
  add_narrow_store<u16>(
      t, space,
      prefixed(p, {"store_d16_hi_b16", "store_b16_d16_hi", "store_short_d16_hi", "write_b16_d16_hi"}), high);
  // Only gfx1100 gets these: where memory has ECC, as on gfx942, they would not keep the other half.
  for (const auto& [part, d16] : {std::pair{low, std::string("_d16")}, {high, "_d16_hi"}}) {
    add_narrow_load<u8>(t, space, prefixed(p, {"load" + d16 + "_u8", "load_u8" + d16}), part);
    add_narrow_load<i8>(t, space, prefixed(p, {"load" + d16 + "_i8", "load_i8" + d16}), part);
    add_narrow_load<u16>(t, space, prefixed(p, {"load" + d16 + "_b16", "load_u16" + d16}), part);
  }
}

void add_space(Table& t, Space space, const std::string& prefix) {
  add_whole<1>(t, space, prefix);
  add_whole<2>(t, space, prefix);
  add_whole<3>(t, space, prefix);
  add_whole<4>(t, space, prefix);
  add_narrow(t, space, prefix);
}

/// Two elements of LDS at once. Their offsets count elements, or 64 of them.
template <unsigned words>
void add_pairs(Table& t, const std::string& old_form, const std::string& new_form, unsigned stride) {
  const std::string bits = "_b" + std::to_string(32 * words);
  const unsigned unit = 4 * words * stride;
  t.add("ds_read" + old_form + bits + " ds_load" + new_form + bits, pair_form,
        [unit](Wave& wave, const Instruction& i) {
          const Addresses addresses(wave, i, Space::shared, 1);
          for (const unsigned n : {0, 1})
            load_words<words>(wave, addresses, i[0].index + n * words, i.pair_offsets[n] * unit);
        });
  t.add("ds_write" + old_form + bits + " ds_store" + new_form + bits, pair_form,
        [unit](Wave& wave, const Instruction& i) {
          const Addresses addresses(wave, i, Space::shared, 0);
          for (const unsigned n : {0, 1})
            store_words<words>(wave, addresses, i[1 + n].index, i.pair_offsets[n] * unit);
        });
}

void add_scalar_loads(Table& t) {
  for (const unsigned words : {1, 2, 4, 8, 16}) {
    const std::string dwords = words == 1 ? "dword" : "dwordx" + std::to_string(words);
    t.add(prefixed("s_load_", {dwords, "b" + std::to_string(32 * words)}), memory_form,
          [words](Wave& wave, const Instruction& i) {
            const u64 further = i[2].kind == Operand::scalar ? wave.scalar(i[2], 4) : i[2].value;
            const u64 address = (wave.scalar(i[1], 8) + further + i.offset) & ~u64{3};
            const char* from = wave.global->locate(address, 4 * words, Access::load);
            if (i[0].kind != Operand::scalar || i[0].index + words > scalar_registers)
              refuse("this destination");
            std::memcpy(&wave.scalars[i[0].index], from, 4 * words);
          });
  }
}

}  // namespace

void add_loads_and_stores(Table& t) {
  for (const auto& [space, prefix] : flat_family) add_space(t, space, prefix);
  add_space(t, Space::shared, "ds_");
  add_pairs<1>(t, "2", "_2addr", 1);
  add_pairs<2>(t, "2", "_2addr", 1);
  add_pairs<1>(t, "2st64", "_2addr_stride64", 64);
  add_pairs<2>(t, "2st64", "_2addr_stride64", 64);
  add_scalar_loads(t);
}

}  // namespace isa
