"""The front end for Go."""

from downwind.sources.code.front_ends import FrontEnd

FRONT_END = FrontEnd("go", "Go", (".go",), r"_grpc\.pb\.go$|\.pb\.(?:gw|validate)\.go$", r"(?:^|/)go\.mod$")
