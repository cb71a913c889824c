"""Says where a dbt project may define metrics, and with which settings."""

from typing import Any

from downwind.model.settings import merged
from downwind.sources.dbt.packages import Package, visible
from downwind.sources.dbt.reading.project import Project
from downwind.sources.dbt.reading.settings import configured
from downwind.sources.side import MetricHost, Side


def metric_host(
    side: Side,
    project: Project,
    packages: list[Package],
    groups: dict[str, tuple[str, ...]],
    namespace: str,
) -> MetricHost:
    """For a root project and the packages that come after it."""
    root, bare = packages[0], project.bare()

    def render(text: str) -> str:
        if "{" not in text:
            return text
        from downwind.sources.dbt.rendering.render import rendered_values

        return str(rendered_values(bare, [{"value": text}])[0]["value"])

    files = []
    homes: dict[str, tuple[Package, str]] = {}
    for package in packages:
        paths = {
            path: start for path, start in visible(side, package, "model").items() if path.endswith((".yml", ".yaml"))
        }
        homes |= {path: (package, start) for path, start in paths.items()}
        files.append((package.tree, list(paths)))

    def settings(kind: str, path: str, name: str) -> dict[str, Any]:
        package, start = homes[path]
        fqn = [package.name, *path[len(start) :].split("/")[:-1], name]
        given = merged(*(configured(one.settings.configs.get(kind, {}), fqn) for one in (package, root)))
        return given | {"enabled": render(str(given.get("enabled", True)))}

    return MetricHost(root.system, project.dialect, files, render, bare.key, settings, groups, namespace)
