"""The front end for Java, and for Kotlin, since one program may hold both."""

from downwind.sources.code.front_ends import FrontEnd

# Kotlin's modules build on these and hand Java's files back to them, so they are the way in for both.
FRONT_END = FrontEnd(
    "kotlin",
    "Java",
    (".java", ".kt"),
    r"(?:^|/)(?:target|build)/generated|(?:package|module)-info\.java$|(?:^|/)(?:\.mvn|buildSrc)/",
    is_compiled=True,
    class_name="Kotlin",
)
