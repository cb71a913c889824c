"""The front end for PHP, with Blade."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd(
    "php",
    "PHP",
    (".php",),
    r"(?:^|/)(?:lang|storage/framework|bootstrap/cache)/|(?:^|/)(?:_ide_helper\w*|\.phpstorm\.meta)\.php$",
    generated=("where{Name}", "orWhere{Name}"),
)
