"""Python: its front end, its built-ins, and what its frameworks mean."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd("python", "Python", (".py", ".ipynb"), r"\.ipynb_checkpoints")
