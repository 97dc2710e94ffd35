import pytest

from headway.env_file import EnvFile


@pytest.fixture(autouse=True)
def keys_from_the_checkout(request, tmp_path, isolated):
    """Each test runs in a folder of its own, where the checkout's .env would not be found."""
    dot_env = request.config.rootpath / ".env"
    if dot_env.exists():
        (tmp_path / ".env").symlink_to(dot_env)
        EnvFile.find().trust()
