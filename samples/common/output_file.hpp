// A file for a sample's results.
#pragma once

#include <cerrno>
#include <fstream>
#include <iostream>
#include <string>
#include <system_error>
#include <utility>

namespace samples {

// Open it before the work starts, so that a bad path is reported at once.
class OutputFile {
public:
  explicit OutputFile(std::string path) : path_(std::move(path)), stream_(path_, std::ios::binary) {
    check();
  }

  std::ostream& stream() { return stream_; }

  // Throws if any write failed, and otherwise tells the user where the file is.
  void close() {
    stream_.close();
    check();
    std::cout << "wrote " << path_ << '\n';
  }

private:
  void check() const {
    if (!stream_) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }

  std::string path_;
  std::ofstream stream_;
};

}  // namespace samples
