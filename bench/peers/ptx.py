"""Follows one thread through a kernel's PTX, to count the instructions that it runs.

Only the path matters. So stores are dropped, and all memory but the job holds a number near 1.
An instruction that is not known here is an error, never a guess.
"""

import operator
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MEMORY = b"\x80\x3f" * 8  # ordinary in every floating dtype
FLOATS = {"f16": "e", "f32": "f", "f64": "d"}
ARITHMETIC: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs", "xor")},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "shl": lambda a, b: a << min(b, 64),
    "shr": operator.rshift,
    "min": min,
    "max": max,
    "mad": lambda a, b, c: a * b + c,
    "div": lambda a, b: a / b if isinstance(a, float) else abs(a) // b * (-1 if a < 0 else 1),
    "rem": lambda a, b: abs(a) % b * (-1 if a < 0 else 1),
    "selp": lambda a, b, chooses_a: a if chooses_a else b,
    "bfi": lambda a, b, at, n: b & ~(((1 << n) - 1) << at) | (a & ((1 << n) - 1)) << at,
    "prmt": lambda a, b, picks: sum(
        ((b << 32 | a) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i for i in range(4)
    ),
    **dict.fromkeys(("mov", "cvt", "cvta"), lambda a: a),
}


@dataclass
class Instruction:
    guard: str
    words: list[str]  # of the opcode
    operands: list[str]


@dataclass
class Kernel:
    code: list[Instruction]
    labels: dict[str, int]


def parse(module: str) -> dict[str, Kernel]:
    kernels = {}
    for name, body in re.findall(r"\.entry (\w+)\(.*?\n\{\n(.*?)\n\}\n", module, re.DOTALL):
        kernel = kernels[name] = Kernel([], {})
        for line in body.splitlines():
            if label := re.fullmatch(r"(\$\w+):", line):
                kernel.labels[label[1]] = len(kernel.code)
            elif found := re.match(r"[\s{]*(?:@(\S+) )?([a-z][\w.]*)\s*([^;]*)", line):
                operands = re.findall(r"\{[^}]*\}|[^, ]+", found[3])
                kernel.code.append(Instruction(found[1], found[2].split("."), operands))
    return kernels


def bits_in(kind: str) -> int:
    return 1 if kind == "pred" else int(kind[1:])


def decode(bits: int, kind: str) -> Any:
    size = bits_in(kind)
    bits &= (1 << size) - 1
    if kind in FLOATS:
        return struct.unpack(FLOATS[kind], bits.to_bytes(size // 8, "little"))[0]
    return bits - (bits >> (size - 1) << size) if kind[0] == "s" else bits


def encode(value: Any, kind: str) -> int:
    if kind in FLOATS:
        return int.from_bytes(struct.pack(FLOATS[kind], value), "little")
    return int(value)


def compare(test: str, a: Any, b: Any) -> bool:
    is_unordered = a != a or b != b
    if test in ("nan", "num"):
        return bool(is_unordered == (test == "nan"))
    return test.endswith("u") if is_unordered else bool(getattr(operator, test[:2])(a, b))


class Thread:
    def __init__(self, job: bytes, block: int, thread: int) -> None:
        self.job, self.registers = job, {"%ctaid.x": block, "%tid.x": thread}

    def bits(self, operand: str) -> int:
        """A symbol, such as the job's, is at address 0."""
        if operand[:2] in ("0f", "0d"):
            return int(operand[2:], 16)
        if re.match(r"-?\d", operand):
            return int(operand.rstrip("U"), 0)
        return self.registers.get(operand, 0)

    def read(self, operand: str, kind: str) -> Any:
        parts = operand.strip("{}").split(", ")
        size = bits_in(kind) // len(parts)
        return decode(
            sum(self.bits(p) % (1 << size) << size * i for i, p in enumerate(parts)), kind
        )

    def write(self, operand: str, bits: int, size: int, is_signed: bool = False) -> None:
        parts = operand.strip("{}").split(", ")
        size //= len(parts)
        for i, part in enumerate(parts):
            self.registers[part] = decode(bits >> size * i, f"{'us'[is_signed]}{size}")

    def load(self, words: list[str], target: str, address: str) -> None:
        at = sum(map(self.bits, address.strip("[]").split("+")))
        size = bits_in(words[-1]) * (target.count(",") + 1)
        found = self.job[at:] if "param" in words else MEMORY
        self.write(target, int.from_bytes(found[:16], "little"), size, words[-1][0] == "s")

    def compute(self, words: list[str], target: str, *sources: str) -> None:
        name, kind = words[0], words[-1]
        result = words[-2] if name == "cvt" else "pred" if name == "setp" else kind
        result = f"{kind[0]}{2 * bits_in(kind)}" if "wide" in words else result
        kinds = [kind, "u32" if name in ("shl", "shr") else kind]
        kinds += ["pred" if name == "selp" else result, "u32"]
        values = [self.read(source, k) for source, k in zip(sources, kinds, strict=False)]
        value = compare(words[1], *values) if name == "setp" else ARITHMETIC[name](*values)
        value = value >> bits_in(kind) if "hi" in words else value
        self.write(target, encode(value, result), bits_in(result), result[0] == "s")

    def count(self, kernel: Kernel) -> int:
        """Every instruction counts, also one that its guard turns off."""
        at = count = 0
        while (now := kernel.code[at]).words[0] != "ret":
            at, count = at + 1, count + 1
            if now.guard and bool(self.bits(now.guard.lstrip("!"))) == now.guard.startswith("!"):
                continue
            if now.words[0] == "bra":
                at = kernel.labels[now.operands[0]]
            elif now.words[0] == "ld":
                self.load(now.words, *now.operands)
            elif now.words[0] not in ("st", "bar"):
                self.compute(now.words, *now.operands)
        return count
