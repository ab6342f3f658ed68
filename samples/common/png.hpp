// Writes a picture to a PNG file.
#pragma once

#include <common/output_file.hpp>
#include <common/picture.hpp>

#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <ostream>
#include <stdexcept>

namespace samples {

// Writes the picture and closes the file.
inline void write_png(OutputFile& file, Picture const& picture) {
  auto const append = [](void* stream, void* bytes, int size) {
    static_cast<std::ostream*>(stream)->write(static_cast<char const*>(bytes), size);
  };
  if (stbi_write_png_to_func(append, &file.stream(), picture.width, picture.height, sizeof(Pixel),
                             picture.pixels.data(), 0) == 0) {
    throw std::runtime_error("not enough memory to encode the picture");
  }
  file.close();
}

}  // namespace samples
