// Texture arrays and textures from the inside.
#pragma once

#include "memory/allocation.hpp"
#include "orochi_py/texture.hpp"

namespace oro {

struct TextureArrayImpl final : TextureArray {
  TextureArrayImpl(Lease lease, Handle handle, const backends::ArrayDescription& description, Dims shape)
      : context(std::move(lease)), handle(handle), description(description), shape(std::move(shape)) {}

  void require_open() const {
    if (closed()) throw ClosedError("the texture array is closed");
  }
  bool dispose() noexcept override;

  const Lease context;
  const Handle handle;
  const backends::ArrayDescription description;
  const Dims shape;
  Usage usage;
  Counted<HandleKind::texture_array> counted;
};

struct TextureImpl final : Texture {
  TextureImpl(TextureArrayImpl& array, std::uint64_t handle) : array(&array), handle(handle) {}

  void use(const Queue& queue) {
    usage.use(queue, *this);
    array->usage.use(queue, *array);
  }
  bool dispose() noexcept override;

  const Ref<TextureArrayImpl> array;
  const std::uint64_t handle;
  Usage usage;
  Counted<HandleKind::texture> counted;
};

inline TextureImpl& impl(Texture& texture) { return static_cast<TextureImpl&>(texture); }

}  // namespace oro
