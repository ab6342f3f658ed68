"""Modules, with their kernels and class data."""

import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _compiler, _nvrtc, _runtime, _types
from ._arguments import Address, Call
from ._cache import cached
from ._catalogue import Overload, Variable
from ._containers import Container, Pool, Vector
from ._errors import CudaError
from ._heap import Heap, check_count
from ._image import Image
from ._index import Index
from ._names import check_name
from ._scanner import read_source, scan
from ._source import Source
from ._streams import Stream

T = TypeVar("T")
C = TypeVar("C", bound=Container)


def _listed(name: str, values: Iterable[T]) -> list[T]:
    if isinstance(values, str | os.PathLike):
        raise TypeError(f"{name} is a list: write {name}=[{values!r}].")
    return list(values)


def _current_architecture() -> str:
    major, minor = _runtime.compute_capability(_runtime.current_device())
    return f"sm_{major}{minor}"


def _extent(name: str, value: int | Sequence[int], least: int) -> tuple[int, int, int]:
    sizes = value if isinstance(value, Sequence) else (value,)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name} has one to three dimensions, but got {value!r}.")
    x, y, z, *_ = (*(check_count(name, size, least, bits=31) for size in sizes), 1, 1)
    return x, y, z


class Kernel:
    """One of a module's `__global__` functions."""

    def __init__(self, module: "Module", name: str, overloads: list[Overload]) -> None:
        """For the package's own use: see Module.kernel()."""
        self._module, self._name, self._overloads = module, name, overloads

    def __call__(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        *arguments: object,
        shared_bytes: int = 0,
        stream: object = None,
    ) -> None:
        """Launches `grid` blocks of `block` threads. Does not synchronise.

        The default stream is that of the first container among the arguments, or else the legacy
        stream. A grid of no blocks does nothing.
        """
        image = self._module._image()
        blocks, threads = _extent("grid", grid, 0), _extent("block", block, 1)
        shared_bytes = check_count("shared_bytes", shared_bytes, bits=31)
        own = [each._stream for each in arguments if isinstance(each, Container)]
        queue = own[0] if own and stream is None else Stream.of(stream)
        call = Call(self._name, image, queue, arguments, per_object=False)
        symbol = self._module._index.catalogue["symbols"][call.choose(self._overloads)["kernel"]]
        if 0 not in blocks:
            with call:
                image.library.launch(
                    image.kernel(symbol),
                    blocks,
                    threads,
                    shared_bytes,
                    queue.handle,
                    call.parameters(),
                )

    def __repr__(self) -> str:
        return f"<polyheap.Kernel {self._name}>"


class ClassData:
    """The value of a `polyheap::class_data<Class, T>` in one module. It starts as zeros."""

    def __init__(self, module: "Module", variable: Variable) -> None:
        """For the package's own use: see Module.class_data()."""
        self._module, self._type, self._slot = module, variable["type"], variable["slot"]

    @property
    def address(self) -> int:
        """Where the value is on the device."""
        return self._module._image().addresses[self._slot]

    def set(self, value: object, *, stream: object = None) -> None:
        """Assigns a number, or a NumPy struct of the same size, after the stream's work.

        Synchronises.
        """
        image, queue = self._module._image(), Stream.of(stream)
        call = Call("set", image, queue, (value,), per_object=False)
        call.bind([self._type])
        data = np.frombuffer(call.parameters()[0], np.uint8)
        _runtime.copy(image.device, self.address, data.ctypes.data, data.nbytes, queue.handle)

    def get(self, dtype: DTypeLike | None = None, *, stream: object = None) -> Any:  # noqa: ANN401
        """A NumPy copy, after the stream's work. `dtype` can say what a struct holds.

        Synchronises.
        """
        data = np.empty(1, _types.result_dtype(self._type, dtype))
        device, queue = self._module._image().device, Stream.of(stream)
        _runtime.copy(device, data.ctypes.data, self.address, data.nbytes, queue.handle)
        return data[0]

    def __repr__(self) -> str:
        return f"<polyheap.ClassData of {self._type['name']}>"


class Module:
    """CUDA C++ classes, functions and kernels, compiled into one image.

    `source` is the code, or a path object for its file. It may use `<polyheap/device.hpp>`.
    With an `arch` such as "sm_90" it compiles without a GPU; the default is the current device's.
    `names` adds instances of templates that the source never spells out, and what macros define.
    `include_dirs` hold the user's own headers, and `options` go to NVRTC.

    The result is cached on disk. It is loaded, at first use, on the device that is current then.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        arch: str | None = None,
        *,
        names: Iterable[str] = (),
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        options: Iterable[str] = (),
    ) -> None:
        extras = [check_name(name) for name in _listed("names", names)]
        folders = [
            Path(each).resolve(strict=True) for each in _listed("include_dirs", include_dirs)
        ]
        flags = _listed("options", options)
        if any(flag.startswith(("-I", "--include-path")) for flag in flags):
            raise ValueError("Give folders as include_dirs, so that the cache sees their headers.")
        if isinstance(source, os.PathLike):
            text, file_name = read_source(Path(source)), os.fspath(source)
            folders.insert(0, Path(source).resolve().parent)
        elif isinstance(source, str):
            text, file_name = source.removeprefix("\ufeff"), "<source>"
            if text.endswith((".cu", ".cuh", ".hpp")) and "\n" not in text:
                raise ValueError(f"A string is code. For a file, give pathlib.Path({text!r}).")
        else:
            raise TypeError(f"source is a string or a path, not {type(source).__name__}.")
        if "\0" in text:
            raise ValueError(f"{file_name} has a null character. Source must be UTF-8 text.")
        self._arch = _current_architecture() if arch is None else arch
        _nvrtc.check_architecture(self._arch)

        outline = scan(text, folders, extras)
        unit = Source(text, file_name, self._arch, tuple(flags), tuple(folders), outline.files)
        self._cubin, catalogue = cached(
            (unit, extras), lambda: _compiler.build(unit, outline, extras)
        )
        self._index = Index(unit, catalogue)
        self._loaded: Image | None = None
        self._lock = threading.Lock()

    @property
    def arch(self) -> str:
        """The architecture that it was compiled for."""
        return self._arch

    @property
    def cubin(self) -> bytes:
        """The linked image, for tools such as cuobjdump."""
        return self._cubin

    @property
    def log(self) -> str:
        """The compiler's warnings."""
        return self._index.catalogue["log"]

    def vector(self, base: str, *, heap: Heap | None = None, stream: object = None) -> Vector:
        """An empty ordered container of objects that derive from `base`.

        The defaults are the device's default heap and the legacy stream.
        """
        return self._container(Vector, base, heap, stream)

    def pool(self, base: str, *, heap: Heap | None = None, stream: object = None) -> Pool:
        """An empty unordered container of objects that derive from `base`.

        The defaults are the device's default heap and the legacy stream.
        """
        return self._container(Pool, base, heap, stream)

    def kernel(self, name: str) -> Kernel:
        """A `__global__` function, which need not be `extern "C"`."""
        return Kernel(self, name, self._index.kernel(name))

    def address_of(self, name: str, signature: str | None = None) -> int:
        """A pointer to a device function, which only this module's code may call.

        A `signature` such as "int(float, float)" picks an overload.
        """
        overload = self._index.function(name, signature)
        image = self._image()
        address = Address(image.addresses[overload["slot"]])
        address.image, address.signature = image, overload["result"]["name"]
        return address

    def class_data(self, class_name: str, type_name: str) -> ClassData:
        """The source's `polyheap::class_data<class_name, type_name>`."""
        return ClassData(self, self._index.class_data(class_name, type_name))

    def __repr__(self) -> str:
        catalogue = self._index.catalogue
        tables = {
            "classes": list(catalogue["classes"]),
            "functions": list(catalogue["functions"]),
            "kernels": list(catalogue["kernels"]),
        }
        parts = "".join(f"; {kind}: {', '.join(table)}" for kind, table in tables.items() if table)
        return f"<polyheap.Module for {self._arch}{parts}>"

    def _container(self, kind: type[C], base: str, heap: Heap | None, stream: object) -> C:
        class_ = self._index.class_(base)
        if not isinstance(heap, Heap | None):
            raise TypeError(f"heap must be a polyheap.Heap, not {type(heap).__name__}.")
        queue = Stream.of(stream)
        return kind(self._index, class_, self._image(), heap, queue)

    def _image(self) -> Image:
        with self._lock:
            if self._loaded is None:
                actual = _current_architecture()
                try:
                    self._loaded = Image(self._cubin, self._index.catalogue)
                except CudaError as error:
                    error.add_note(f"The module is for {self._arch}, and the device is {actual}.")
                    raise
            return self._loaded
