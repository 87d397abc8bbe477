"""The Conan recipe. It packages the core and libtensork_fftw3, which need only the C library."""

import re
from pathlib import Path
from typing import Any, ClassVar

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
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

    def validate(self) -> None:
        if self.settings.compiler not in ("gcc", "clang", "apple-clang", "intel-cc", "emcc", "qcc"):
            raise ConanInvalidConfiguration(
                "libtensork needs gcc's or clang's vector extensions, which "
                f"{self.settings.compiler} lacks. With Visual Studio, use clang-cl."
            )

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
        posix = ["m", "pthread"]
        needed = {"Linux": posix, "FreeBSD": posix, "Android": ["m"], "Windows": ["advapi32"]}
        # The usual names go to the core, since the two libraries are seldom wanted together.
        self.cpp_info.set_property("cmake_target_name", "tensork::all")
        self.cpp_info.set_property("pkg_config_name", "tensork-all")
        for name, library in (("tensork", "tensork"), ("fftw3", "tensork_fftw3")):
            component = self.cpp_info.components[name]
            component.libs = [library]
            component.system_libs = needed.get(str(self.settings.os), [])
            component.set_property("cmake_target_name", f"tensork::{name}")
            component.set_property("pkg_config_name", library.replace("_", "-"))
        self.cpp_info.components["fftw3"].includedirs = ["include/tensork-fftw3"]
