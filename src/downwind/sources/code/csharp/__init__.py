"""The front end for C#, with Razor."""

from downwind.sources.code.front_ends import FrontEnd

# Each of EF Core's migrations has a designer file, which repeats the whole model as it then was.
FRONT_END = FrontEnd(
    "csharp",
    "C#",
    (".cs", ".cshtml", ".razor"),
    r"\.(?:[Dd]esigner|g|g\.i)\.cs$|(?:^|/)obj/",
    is_compiled=True,
    class_name="CSharp",
    self_named=(".razor",),
)
