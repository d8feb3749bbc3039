from tests.roles.world import world  # noqa: F401
