"""Runs a WASI program, which may use the current folder and read the tests' data."""

import os
import sys
from pathlib import Path

import wasmtime

config = wasmtime.WasiConfig()
config.argv = sys.argv[1:]
config.inherit_env()
config.inherit_stdout()
config.inherit_stderr()
data = str(Path(__file__).absolute().parents[2] / "tests" / "data")
config.preopen_dir(os.getcwd(), ".")
config.preopen_dir(data, data)

store = wasmtime.Store()
store.set_wasi(config)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
program = linker.instantiate(store, wasmtime.Module.from_file(store.engine, sys.argv[1]))
start = program.exports(store)["_start"]
assert isinstance(start, wasmtime.Func)
try:
    start(store)
except wasmtime.ExitTrap as ending:
    sys.exit(ending.code)
