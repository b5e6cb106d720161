import pytest

from pyro_embedalign.formats import open_records


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def opened(write):
    return lambda name, content, *fields, **options: open_records(
        write(name, content), fields=fields or None, **options
    )


@pytest.fixture
def read(opened):
    """The pairs in a file with this name and content."""
    return lambda *arguments, **options: [record[:2] for record in opened(*arguments, **options)]
