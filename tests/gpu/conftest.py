from tests.cli.conftest import embedalign, files  # noqa: F401
