"""The front end for Kotlin. It builds on Java's and reads Java's files too, so that one program holds both."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd(
    "kotlin",
    "Java",
    (".java", ".kt"),
    r"(?:^|/)(?:target|build)/generated|(?:package|module)-info\.java$|(?:^|/)(?:\.mvn|buildSrc)/",
    class_name="Kotlin",
)
