"""The Conan recipe. It packages the core alone, which needs only the C library."""

import re
from pathlib import Path
from typing import Any, ClassVar

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, rmdir


class Tensork(ConanFile):  # type: ignore[misc]
    name = "tensork"
    description = "Embeddable tensor kernels in C: FFT, transpose, lerp and their gradients"
    license = "MIT"
    package_type = "library"
    languages = "C"
    settings: Any = ("os", "arch", "compiler", "build_type")
    options: ClassVar[Any] = {"shared": [True, False]}
    default_options: ClassVar[Any] = {"shared": False}
    exports_sources = ("CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "src/*")
    test_package_folder = "tests/package/conan"

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include/tensork/base.h").read_text(encoding="utf-8")
        self.version = ".".join(re.findall(r"#define TENSORK_VERSION_\w+ (\d+)", header))

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        for option in ("WITH_FFTW", "WITH_BLAS", "BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_BENCH"):
            toolchain.cache_variables[f"TENSORK_{option}"] = False
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        package = Path(self.package_folder)
        copy(self, "LICENSE", self.source_folder, package / "licenses")
        for folder in ("lib/cmake", "lib/pkgconfig", "share"):  # Conan writes its own
            rmdir(self, package / folder)

    def package_info(self) -> None:
        self.cpp_info.libs = ["tensork"]
        needed = {"Linux": ["m", "pthread"], "Windows": ["advapi32"]}
        self.cpp_info.system_libs = needed.get(str(self.settings.os), [])
