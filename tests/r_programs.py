import shutil
import subprocess
from functools import cache


@cache
def has_lmertest():
    check = ["Rscript", "-e", 'quit(status = system.file(package = "lmerTest") == "")']
    return bool(shutil.which("Rscript")) and subprocess.run(check).returncode == 0
