// Mutates a saved program. The reader must refuse the result, or give something that is safe to launch.
#include "compile/compile.hpp"
#include "fuzz.hpp"
#include "orochi_py/errors.hpp"

namespace {

using namespace oro;
using namespace oro::compile;
using namespace std::string_view_literals;

constexpr std::size_t size_offset = 12;
constexpr std::size_t header_size = 20;

std::vector<Binary> sample() {
  using Kind = Parameter::Kind;
  const std::vector<Parameter> parameters{
      {"const float*", Kind::pointer, 8, 8, {DType::real, 4}, 1, 4, true},
      {"short", Kind::scalar, 2, 2, {DType::integer, 2}},
      {"float4", Kind::vector, 16, 16, {DType::real, 4}, 4},
      {"Pair", Kind::structure, 24, 8, {DType::opaque, 24}},
      {"hipTextureObject_t", Kind::texture, 8, 8, {DType::opaque, 0}},
  };
  return {
      {"sm_90", "image", "log", {{"ns::k<int>", {"ns::k<int32_t>"}, "_Z1k", parameters}}, {{"v", "v", 4}}},
      {"gfx90a:xnack-", "other", "", {{"none", {}, "none", {}}}, {}}};
}

/// Mends the size and the checksum, so that a mutation reaches the parser behind them.
std::string sealed(std::string body) {
  if (body.size() < header_size) return body;
  const std::uint64_t size = body.size() + digest_size;
  for (std::size_t i = 0; i < 8; ++i) body[size_offset + i] = static_cast<char>(size >> (8 * i));
  return body + sha256(body);
}

bool is_accepted(const std::string& bytes) {
  Archive archive;
  try {
    archive = decode_archive(bytes, "input");
  } catch (const ProgramFileError&) {
    return false;
  }
  for (const Binary& binary : archive.binaries) {
    fuzz::require(!runs_on(binary.target, "gfx1100:xnack+"), "no binary runs on another processor", bytes);
    for (const KernelEntry& kernel : binary.kernels) {
      for (const Parameter& parameter : kernel.parameters) fuzz::require_launchable(parameter, bytes);
    }
  }
  const std::string again = encode_archive(archive);
  fuzz::require(encode_archive(decode_archive(again, "input")) == again, "what was read can be saved", bytes);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string whole = encode_archive({sample(), 32});
  const std::string body = whole.substr(0, whole.size() - digest_size);
  fuzz::require(sealed(body) == whole && is_accepted(whole), "the sample is read");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    fuzz::require(!is_accepted(whole.substr(0, size)), "a truncated file is refused", whole.substr(0, size));
  }

  fuzz::Mutator mutator(argc, argv);
  constexpr std::string_view likely = "\0\1\2\3\4\5\6\x08\x10\x7f\x80\xff"sv;
  int accepted = 0;
  for (int round = 0; round < 10000; ++round) {
    const std::string altered = mutator.mutate(whole, likely);
    fuzz::require(altered == whole || !is_accepted(altered), "an altered file is refused", altered);
    accepted += is_accepted(sealed(mutator.mutate(body, likely))) ? 1 : 0;
  }
  fuzz::require(accepted > 300 && accepted < 9000, "mutations reach the parser, and end both ways");
  std::printf("%d resealed mutations were accepted, and all were sound\n", accepted);
}
