from tests.teams.conftest import editor, join, viewer  # noqa: F401
