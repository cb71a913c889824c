import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import warehouses
from support import Repo

pytest_plugins = ["servers", "pace"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_CI_VARIABLES = (
    "GITHUB_",
    "CI_",
    "GITLAB_",
    "TF_BUILD",
    "JENKINS_URL",
    "BITBUCKET_",
    "SYSTEM_PULL",
    "BUILDKITE_",
    "CHANGE_TARGET",
    "GIT_",
    "FORCE_COLOR",
    "DOWNWIND_STORE",
    "DOWNWIND_HUB",
    "DOWNWIND_TOKEN",
    "DOWNWIND_REGISTRY",
)


def pytest_addoption(parser):
    parser.addoption("--update", action="store_true", help="rewrite the expected files of the case folders")


@pytest.fixture(autouse=True, scope="session")
def plain_environment(tmp_path_factory):
    """Tests make repositories of their own, which have nothing to do with the pull request that runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(_CI_VARIABLES + warehouses.LOGINS) or name == "CI"]:
            patch.delenv(name)
        for name, value in warehouses.OFFLINE.items():
            patch.setenv(name, value)
        patch.setenv("SNOWFLAKE_HOME", str(tmp_path_factory.mktemp("snowflake")))
        # Spark's JVMs live for seconds, so starting fast matters more than running fast.
        patch.setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("DOWNWIND_DEBUG", "1")
        yield


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture(scope="session")
def corpus():
    path = Path(os.environ.get("DOWNWIND_CORPUS") or Path(__file__).parents[2] / "shared" / "corpus")
    if not path.is_dir():
        pytest.skip(f"the corpus is not at {path}; set DOWNWIND_CORPUS")
    return path


@pytest.fixture
def golden(request):
    def compare(path, text):
        if request.config.getoption("--update"):
            path.write_text(text)
        assert text == path.read_text(), "run pytest with --update to accept the new text"

    return compare
