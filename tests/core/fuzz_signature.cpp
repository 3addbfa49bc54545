// Mutates what the compile layer parses: probe names, kernel names, and source for the include lexer.
#include <array>
#include <stdexcept>

#include "compile/compile.hpp"
#include "compile/lexer.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "fuzz.hpp"

namespace {

using namespace oro::compile;

constexpr int rounds = 20000;

// Of (float*, const float*, float, int), of (HIP's float4, __half*), and of no parameter.
constexpr std::array probes{
    "_Z16orochi_signatureI12orochi_factsIFvPfPKffiEJLy7777777ELy34359738376ELy34359738376ELy17179869188E"
    "Ly17179869188ELy17179869188ELy17179869188ELy17179869188ELy17179869188ELy258ELy770ELy2ELy0EEEEvv",
    "_Z16orochi_signatureI12orochi_factsIFv15HIP_vector_typeIfLj4EEP6__halfEJLy7777777ELy68719476752E"
    "Ly34359738376ELy68719476752ELy8589934594ELy3ELy259EEEEvv",
    "_Z16orochi_signatureI12orochi_factsIFvvEJLy7777777EEEEvv"};

std::vector<oro::Parameter> parameters_of(const char* probe) {
  auto parameters = read_probe(probe);
  fuzz::require(parameters.has_value(), "a sample is read", probe);
  return parameters.value_or(std::vector<oro::Parameter>());
}

void fuzz_probes(fuzz::Mutator& mutator) {
  fuzz::require(parameters_of(probes[0]).at(1).type == "const float*", "a type is spelled");
  fuzz::require(parameters_of(probes[1]).at(0).lanes == 4, "a vector is recognised");
  fuzz::require(parameters_of(probes[2]).empty(), "no parameter is none");
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string symbol =
        mutator.mutate(probes.at(mutator.below(probes.size())), "0123456789LyEIJPKFS_");
    const auto parameters = read_probe(symbol);
    if (!parameters) continue;
    ++accepted;
    for (const oro::Parameter& parameter : *parameters) fuzz::require_launchable(parameter, symbol);
  }
  fuzz::require(accepted > rounds / 50 && accepted < rounds, "mutated probes end both ways");
}

void fuzz_names(fuzz::Mutator& mutator) {
  const Binary binary{
      "cpu", "image", "", {{"ns::k<int, 2>", {}, "a", parameters_of(probes[0])}, {"k", {}, "b", {}}}, {}};
  const std::string whole = "ns::k<int, 2>(float*, float const *, float, int)";
  fuzz::require(find_kernel(binary, whole).symbol == "a", "the sample name is found");
  for (int round = 0; round < rounds; ++round) {
    const std::string name = mutator.mutate(whole, "<>(),:* []");
    try {
      find_kernel(binary, name);
    } catch (const std::invalid_argument& error) {
      fuzz::require(
          name.find('\0') != std::string::npos || std::string(error.what()).find(name) != std::string::npos,
          "a refusal names what was asked for", name);
    }
  }
}

void fuzz_source(fuzz::Mutator& mutator) {
  const std::string whole =
      "# /* c */ include \\\n\"a.h\" // \xc3\xa9\n#if __has_include(<b.h>)\nnamespace n { auto s = R\"x(\n"
      "#include <no.h>\n)x\"; int k = 1'0 + '\\''; }\n";
  fuzz::require(find_includes(whole).named.size() == 2, "the sample's includes are found");
  for (int round = 0; round < rounds; ++round) {
    const std::string text = mutator.mutate(whole, "\"'\\\n/*<>(){}R");
    for (const Include& include : find_includes(text).named) {
      fuzz::require(text.substr(include.offset + 1, include.name.size()) == include.name,
                    "a name is in place", text);
    }
    Scopes scopes{{"k", {}}};
    find_scopes(text, scopes);
    fuzz::require(to_utf8(to_utf8(text)) == to_utf8(text), "repaired text is valid", text);
  }
}

}  // namespace

int main(int argc, char** argv) {
  fuzz::Mutator mutator(argc, argv);
  fuzz_probes(mutator);
  fuzz_names(mutator);
  fuzz_source(mutator);
  std::puts("no mutation broke a parser");
}
