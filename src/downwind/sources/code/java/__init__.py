"""The front end for Java."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd(
    "java", "Java", (".java",), r"(?:^|/)(?:target|build)/generated|(?:package|module)-info\.java$|(?:^|/)\.mvn/"
)
