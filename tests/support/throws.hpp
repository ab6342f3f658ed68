// Matching an exception's type and message.
#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string_view>

namespace test {

// For `EXPECT_TRUE(throws<E>(call, "one", "two"))`: whether `call()` throws an E whose message
// holds each of the texts.
template <class E, class Call, class... Texts>
testing::AssertionResult throws(Call const& call, Texts const&... texts) {
  try {
    static_cast<void>(call());
  } catch (E const& error) {
    std::string_view const message = error.what();
    for (std::string_view const text : std::initializer_list<std::string_view>{texts...}) {
      if (message.find(text) == std::string_view::npos) {
        return testing::AssertionFailure() << '"' << text << "\" is not in: " << message;
      }
    }
    return testing::AssertionSuccess() << "it threw: " << message;
  } catch (std::exception const& error) {
    return testing::AssertionFailure() << "it threw another type: " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace test
