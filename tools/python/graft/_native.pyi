"""What every module that `GRAFT_PYTHON_MODULE` defines has."""

from graft._compiler import Compiler
from graft._errors import Error as Error
from graft._inputs import Inputs as Inputs
from graft._pass import Pass as Pass

__version__: str
_compiler: Compiler

backend = _compiler.backend
check = _compiler.check
chunk = _compiler.chunk
command = _compiler.command
compare = _compiler.compare
explain = _compiler.explain
layout = _compiler.layout
opt = _compiler.opt
opt_report = _compiler.opt_report
partition = _compiler.partition
passes = _compiler.passes
place = _compiler.place
plan = _compiler.plan
prove = _compiler.prove
run = _compiler.run
to_dot = _compiler.to_dot
to_text = _compiler.to_text
