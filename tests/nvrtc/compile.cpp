// Usage: compile FILE OPTION...  Compiles a file with NVRTC, which needs no GPU, and prints the
// log.
#include <nvrtc.h>

#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

int main(int argc, char** argv) {
  std::ostringstream source;
  if (argc < 2 || !(source << std::ifstream(argv[1]).rdbuf())) {
    std::cerr << "The first argument must be a readable source file.\n";
    return EXIT_FAILURE;
  }

  nvrtcProgram program = nullptr;
  nvrtcResult result =
      nvrtcCreateProgram(&program, source.str().c_str(), argv[1], 0, nullptr, nullptr);
  if (result == NVRTC_SUCCESS) {
    result = nvrtcCompileProgram(program, argc - 2, argv + 2);
    std::size_t bytes = 0;
    nvrtcGetProgramLogSize(program, &bytes);
    std::string log(bytes, '\0');
    nvrtcGetProgramLog(program, log.data());
    std::cout << log.data();
    nvrtcDestroyProgram(&program);
  }
  std::cout << nvrtcGetErrorString(result) << '\n';
  return result == NVRTC_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
