#include "text.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <iomanip>
#include <sstream>

namespace polyheap::detail {
namespace {

std::string without_unnamed_namespaces(std::string name) {
  for (std::string_view const noise : {"{anonymous}::", "(anonymous namespace)::", "<unnamed>::"}) {
    for (size_t at = 0; (at = name.find(noise, at)) != std::string::npos;)
      name.erase(at, noise.size());
  }
  return name;
}

}  // namespace

type_facts read_type(type_record const* record, stream_ref stream) {
  type_record const type = read_from_device(record, stream);
  std::string signature(type.signature_length, '\0');
  copy_bytes(signature.data(), type.signature, signature.size(), stream);
  wait_for(stream);

  // Each compiler ends the signature with "T = name]".
  size_t const first = signature.find("T = ") + 4;
  return {without_unnamed_namespaces(signature.substr(first, signature.rfind(']') - first)),
          type.bytes, type.alignment};
}

std::string spell_type(std::type_info const& type) {
  std::unique_ptr<char, decltype(&std::free)> const spelt(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  return without_unnamed_namespaces(spelt ? spelt.get() : type.name());
}

std::string spell_bytes(u64 bytes) {
  if (bytes < 10240) return std::to_string(bytes) + " bytes";
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  std::ostringstream text;
  text << std::setprecision(4) << value << ' ' << units[unit];
  return text.str();
}

}  // namespace polyheap::detail
