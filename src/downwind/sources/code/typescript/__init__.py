"""The front end for TypeScript."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd(
    "typescript",
    "TypeScript",
    (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".prisma"),
    r"[.-](?:min|bundle|chunk|stories)\.\w+$|(?:^|/)(?:dist|\.next|\.yarn|bower_components)/|generated/prisma/"
    r"|(?:^|/)(?:build|public|static|assets|wwwroot|resources)/.*\.js$",
    r"(?:^|/)(?:[tj]sconfig[\w.-]*|package)\.json$",
)
