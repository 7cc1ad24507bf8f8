import io
import shutil
import subprocess
from functools import cache

import pandas as pd

# For each path that it is given, R clears its workspace and sources the script in its own folder.
_SERVER = """local({
  paths <- file("stdin", "r")
  while (length(path <- readLines(paths, 1))) {
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    source(path, chdir = TRUE, print.eval = TRUE, encoding = "UTF-8")
    cat("finished\\n")
    flush(stdout())
  }
})"""


def has_lmertest():
    return has_package("lmerTest")


@cache
def has_package(name):
    check = ["Rscript", "-e", f'quit(status = system.file(package = "{name}") == "")']
    return bool(shutil.which("Rscript")) and subprocess.run(check).returncode == 0


def printed_by(script):
    """The table that an R script prints. Scripts share one R, since lmerTest takes 2 s to load."""
    process, lines = _server(), []
    print(script, file=process.stdin, flush=True)
    for line in process.stdout:
        if line == "finished\n":
            return pd.read_csv(io.StringIO("".join(lines)))
        lines.append(line)
    _server.cache_clear()
    raise AssertionError(f"R stopped with an error in {script}")


@cache
def _server():
    """It ends with this process, when its input closes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(["Rscript", "-e", _SERVER], encoding="utf-8", **pipes)
