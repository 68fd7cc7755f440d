"""The packages, installed in a container that has never seen the checkout."""

import pytest
from support import BASE_IMAGE, ROOKERY, run


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # A debug binary is large, and compressing it well would take most of these tests' time.
    quickly = {"DPKG_DEB_COMPRESSOR_LEVEL": "1", "GZIP": "-1"}
    run("scripts/package", ROOKERY, env={"DIST": str(folder)} | quickly)
    return folder


@pytest.mark.parametrize(
    ("install", "prefix"),
    [
        ("dpkg --install /dist/*.deb", "/usr"),
        ("tar -xzf /dist/*.tar.gz -C /usr/local --strip-components 1", "/usr/local"),
    ],
)
def test_a_package_plays_a_first_tournament_in_an_empty_folder(dist, install, prefix):
    script = f"""
        {install}
        zcat {prefix}/share/man/man1/rookery-run.1.gz | grep -q Example
        source {prefix}/share/bash-completion/completions/rookery && complete -p rookery
        cd "$(mktemp -d)"
        rookery init && rookery run tournament.toml
    """
    container = ["--rm", "--network=none", f"--volume={dist}:/dist:ro", BASE_IMAGE]
    assert "finished, 36 of 36 games" in run("docker", "run", *container, "bash", "-ec", script)


def test_every_crate_can_be_packaged_with_the_files_that_it_embeds():
    listed = run("cargo", "package", "--workspace", "--list", "--allow-dirty", "--locked").split()
    embedded = ["values/chess.json", "boards/cross-4p.toml", "src/init/tournament.toml"]
    assert set(embedded) <= set(listed)
