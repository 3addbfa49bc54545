#include "table.hpp"

#include <sstream>
#include <stdexcept>

namespace isa {

void Table::add(const std::string& names, u32 form, const Meaning& meaning) {
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    if (!rows_.emplace(name, Row{meaning, form}).second) throw std::logic_error(name + " has two rows");
  }
}

const Row* Table::find(const std::string& name) const {
  const auto found = rows_.find(name);
  return found == rows_.end() ? nullptr : &found->second;
}

const Table& table() {
  static const Table& all = *[] {
    auto* made = new Table;
    for (const auto add_family :
         {add_scalar_arithmetic, add_scalar_control, add_vector_integers, add_vector_floats, add_division,
          add_conversions, add_comparisons, add_packed, add_cross_lane, add_loads_and_stores, add_atomics})
      add_family(*made);
    return made;
  }();
  return all;
}

}  // namespace isa
