// The blocks and objects of the stress test. A 16-bit tag decides the type, the size and every
// checked word of each, so whoever holds the tag can tell if anything else wrote there.
#pragma once

#include <polyheap/polyheap.hpp>

#include <cstddef>
#include <cstdint>

namespace stress {

namespace ph = polyheap;
using std::uint32_t;
using std::uint64_t;

// SplitMix64's output function.
POLYHEAP_FN constexpr uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

// The last of `count` words, and at most eight more that are spread over the rest.
class Pattern {
public:
  POLYHEAP_FN Pattern(void* first, uint32_t count, uint32_t tag)
      : words_(static_cast<uint32_t*>(first)),
        count_(count),
        key_(static_cast<uint32_t>(mix(reinterpret_cast<std::uintptr_t>(first) << 16 | tag))) {}

  POLYHEAP_FN void write() const {
    for (uint32_t i = 0; i < count_; i += 1 + count_ / 8) words_[i] = key_ + i;
    words_[count_ - 1] = key_ + count_ - 1;
  }

  [[nodiscard]] POLYHEAP_FN bool intact() const {
    bool same = words_[count_ - 1] == key_ + count_ - 1;
    for (uint32_t i = 0; i < count_; i += 1 + count_ / 8) same &= words_[i] == key_ + i;
    return same;
  }

private:
  uint32_t* words_;
  uint32_t count_;
  uint32_t key_;
};

struct Item {
  POLYHEAP_FN explicit Item(uint32_t own_tag) : tag(own_tag) {}
  POLYHEAP_FN virtual ~Item() {}  // NOLINT(modernize-use-equals-default)
  POLYHEAP_FN virtual Pattern pattern() = 0;

  uint32_t tag;
};

template <uint32_t Words>
struct Sized : Item {
  POLYHEAP_FN explicit Sized(uint32_t own_tag) : Item(own_tag) { Sized::pattern().write(); }
  POLYHEAP_FN Pattern pattern() override { return {words, Words, tag}; }

  uint32_t words[Words];
};

struct Front {
  POLYHEAP_FN virtual ~Front() {}  // NOLINT(modernize-use-equals-default)
};

// Its Item does not lie at the start of its slot.
struct alignas(64) Offset : Front, Sized<30> {
  POLYHEAP_FN explicit Offset(uint32_t own_tag) : Sized(own_tag) {}
};

// `source` is a heap_ref or a pool_ref.
template <class Source>
POLYHEAP_DEVICE Item* create_item(Source const& source, uint32_t tag) {
  if (tag % 4 == 0) return source.template create<Offset>(tag);
  if (tag % 4 == 1) return source.template create<Sized<9>>(tag);
  return source.template create<Sized<1>>(tag);
}

// A block or object and its tag in one word, which threads pass to each other. 0 is nothing.
// The tag's low byte is its family, and its high byte varies the size within some families.
class Payload {
public:
  static constexpr uint32_t large_family = 255;

  POLYHEAP_FN explicit Payload(uint64_t word) : word_(word) {}

  POLYHEAP_DEVICE static Payload make(ph::heap_ref heap, uint32_t tag) {
    void* const address = is_object(tag)
                              ? create_item(heap, tag)
                              : heap.allocate(std::size_t{4} * words(tag), alignment(tag));
    if (address == nullptr) return Payload(0);
    if (!is_object(tag)) Pattern(address, words(tag), tag).write();
    return Payload(reinterpret_cast<std::uintptr_t>(address) << 16 | tag);
  }

  [[nodiscard]] POLYHEAP_FN uint64_t word() const { return word_; }

  [[nodiscard]] POLYHEAP_DEVICE bool intact() const {
    if (is_object(tag())) return item()->tag == tag() && item()->pattern().intact();
    return (word_ >> 16) % alignment(tag()) == 0 &&
           Pattern(address(), words(tag()), tag()).intact();
  }

  POLYHEAP_DEVICE void free() const {
    if (is_object(tag())) {
      ph::destroy(item());
    } else {
      ph::deallocate(address());
    }
  }

private:
  POLYHEAP_FN static bool is_object(uint32_t tag) { return tag % 256 < 16; }
  POLYHEAP_FN static std::size_t alignment(uint32_t tag) { return tag % 32 == 16 ? 128 : 4; }

  // Most are up to 256 bytes, some up to 4 or 32 KiB, and the large ones up to 288 KiB.
  POLYHEAP_FN static uint32_t words(uint32_t tag) {
    uint32_t const family = tag % 256;
    uint32_t const scale = 1 + tag / 256;
    if (family == large_family) return 8192 + 256 * scale;
    if (family == large_family - 1) return 32 * scale;
    return family >= 240 ? 4 * scale : 1 + family % 64;
  }

  [[nodiscard]] POLYHEAP_FN uint32_t tag() const { return word_ & 0xffff; }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address shares its word with the tag
  [[nodiscard]] POLYHEAP_FN void* address() const { return reinterpret_cast<void*>(word_ >> 16); }
  [[nodiscard]] POLYHEAP_FN Item* item() const { return static_cast<Item*>(address()); }

  uint64_t word_;
};

}  // namespace stress
