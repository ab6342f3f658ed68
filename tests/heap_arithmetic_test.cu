// The heap's pure functions, against models that go bit by bit and size by size.
#include <polyheap/detail/heap/bits.hpp>
#include <polyheap/detail/heap/geometry.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <set>
#include <vector>

using namespace polyheap::detail;

// Every run of neighbouring lanes, and random masks that are sparse, even and dense.
static std::vector<u32> lane_masks() {
  std::vector<u32> masks;
  for (u32 first = 0; first < 32; ++first) {
    u32 run = 0;
    for (u32 lane = first; lane < 32; ++lane) masks.push_back(run |= 1U << lane);
  }
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    auto const a = static_cast<u32>(random());
    auto const b = static_cast<u32>(random());
    masks.insert(masks.end(), {a & b, a, a | b});
  }
  std::erase(masks, 0);
  return masks;
}

static std::vector<u32> positions(u32 bits) {
  std::vector<u32> found;
  for (u32 position = 0; position < 32; ++position) {
    if ((bits >> position & 1) != 0) found.push_back(position);
  }
  return found;
}

TEST(HeapBits, CountingAndFindingAgreeWithAScan) {
  for (u32 const bits : lane_masks()) {
    std::vector<u32> const set = positions(bits);
    ASSERT_EQ(count_bits(bits), set.size()) << bits;
    ASSERT_EQ(lowest_bit(bits), set.front()) << bits;
    ASSERT_EQ(floor_log2(bits), set.back()) << bits;
    for (u32 rank = 0; rank < set.size(); ++rank) ASSERT_EQ(nth_bit(bits, rank), set[rank]) << bits;
  }
}

TEST(HeapBits, LowestSetBitsKeepsAPrefix) {
  for (u32 const bits : lane_masks()) {
    std::vector<u32> const set = positions(bits);
    u32 prefix = 0;
    for (u32 count = 0; count <= 33; ++count) {
      ASSERT_EQ(lowest_set_bits(bits, count), prefix) << bits << ", " << count;
      if (count < set.size()) prefix |= 1U << set[count];
    }
  }
  EXPECT_EQ(lowest_set_bits(0, 5), 0);
}

TEST(HeapBits, LowMaskTakesAnyCount) {
  u32 mask = 0;
  for (u32 count = 0; count < 100; ++count, mask = mask << 1 | 1) ASSERT_EQ(low_mask(count), mask);
}

TEST(HeapBits, NextBitFromGoesRound) {
  for (u32 const half : lane_masks()) {
    u64 const bits = std::rotl(u64{half}, static_cast<int>(half % 61));
    for (u32 start = 0; start < 130; start += 3) {
      u32 expected = start % 64;
      while ((bits >> expected & 1) == 0) expected = (expected + 1) % 64;
      ASSERT_EQ(next_bit_from(bits, start), expected) << bits << ", " << start;
    }
  }
}

TEST(HeapBits, RoundingUpReachesTheNextMultiple) {
  for (u32 unit = 1; unit <= 64; ++unit) {
    for (u32 value = 0, multiple = 0; value < 300; ++value) {
      if (multiple < value) multiple += unit;
      ASSERT_EQ(divide_up(value, unit), multiple / unit);
      if (std::has_single_bit(unit)) {
        ASSERT_EQ(align_up(value, unit), multiple);
      }
    }
  }
  EXPECT_EQ(divide_up<u64>(UINT64_MAX, 2), u64{1} << 63);
}

TEST(HeapBits, ScrambleHasNoCollisions) {
  std::set<u32> seen;
  for (u32 key = 0; key < 50'000; ++key) ASSERT_TRUE(seen.insert(scramble(key)).second) << key;
}

TEST(HeapBits, ConsecutiveKeysAreSpreadEvenly) {
  for (u32 const range : {1U, 2U, 7U, 64U, 1000U}) {
    for (u32 const first : {0U, 12'345U, UINT32_MAX - 50}) {
      std::vector<int> hits(range);
      for (u32 i = 0; i < 20 * range; ++i) ++hits.at(spread_evenly(first + i, range));
      EXPECT_GE(std::ranges::min(hits), 17) << range;
      EXPECT_LE(std::ranges::max(hits), 23) << range;
    }
  }
}

TEST(HeapGeometry, ASizeGetsTheSmallestClassThatHoldsIt) {
  u32 expected = 0;
  for (u32 bytes = 1; bytes <= max_class_bytes; ++bytes) {
    if (class_bytes(expected) < bytes) ++expected;
    ASSERT_EQ(class_of(bytes), expected) << bytes;
    ASSERT_GE(class_bytes(expected), bytes);
    ASSERT_LE(class_bytes(expected), std::max({16U, bytes + 7, bytes + bytes / 8}));
  }
  EXPECT_EQ(expected + 1, size_classes);
  EXPECT_EQ(class_bytes(expected), max_class_bytes);
}

TEST(HeapGeometry, AClassKeepsEveryAlignmentOfItsSizes) {
  for (u32 bytes = 1; bytes <= max_class_bytes; ++bytes) {
    ASSERT_EQ(class_bytes(class_of(bytes)) % std::max(8U, 1U << std::countr_zero(bytes)), 0)
        << bytes;
    ASSERT_EQ(natural_alignment(bytes), std::clamp(1U << std::countr_zero(bytes), 8U, 16U));
  }
}

TEST(HeapGeometry, InternalBlocksArePowersOfTwoInBinsOfTheirOwn) {
  for (u32 bytes = 1; bytes <= max_internal_bytes; ++bytes) {
    u32 const bin = internal_class_of(bytes);
    ASSERT_GE(bin, size_classes);
    ASSERT_LT(bin, fixed_bins);
    ASSERT_EQ(fixed_bin_bytes(bin), std::max(16U, std::bit_ceil(bytes)));
  }
}

TEST(HeapGeometry, ATypedPageHoldsItsSlotsAndTheirMarks) {
  for (u32 bytes = min_slot_bytes; bytes <= page_bytes; bytes += 8) {
    auto const fits = [&](u32 slots) {
      return slots * bytes + inside_mark_bytes(words_for(slots)) <= page_bytes;
    };
    u32 most = 1;
    while (fits(most + 1)) ++most;
    u32 const capacity = typed_capacity(bytes);
    ASSERT_TRUE(fits(capacity)) << bytes;
    ASSERT_GE(capacity * 200, most * 199) << bytes;
    ASSERT_LE(words_for(capacity), max_page_words) << bytes;
  }
}

TEST(HeapGeometry, ATypedSlotIsTheLeastThatIsLargeAndAlignedEnough) {
  for (u32 alignment = 1; alignment <= 4096; alignment *= 2) {
    for (u32 bytes = alignment; bytes <= 20 * alignment; bytes += alignment) {
      for (bool const guarded : {false, true}) {
        u32 expected = std::max(min_slot_bytes, bytes + (guarded ? guard_bytes : 0));
        while (expected % alignment != 0 || expected % 8 != 0) ++expected;
        ASSERT_EQ(typed_slot_bytes(bytes, alignment, guarded), expected)
            << bytes << ", " << alignment;
      }
    }
  }
}
