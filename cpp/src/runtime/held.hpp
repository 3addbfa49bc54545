// An Owner, for where only an Object can be kept.
#pragma once

#include "orochi_py/object.hpp"

namespace oro {

struct Held final : Object {
  explicit Held(Owner owner) : owner(std::move(owner)) {}

  const Owner owner;
};

}  // namespace oro
