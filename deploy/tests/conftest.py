import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def image():
    """The name of the image that all clusters share, so that only the first one builds it."""
    name = f"rookery-test-{os.getpid()}"
    yield name
    subprocess.run(["docker", "rmi", name], capture_output=True, check=False)
