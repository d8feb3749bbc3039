import asyncio
from contextlib import asynccontextmanager
from textwrap import dedent

import pytest

from apps.sandbox import template
from tests.support.pool import Server
from tests.support.sandbox import make_file


@pytest.fixture
def serve(tmp_path):
    @asynccontextmanager
    async def serving(**limits):
        faults = []
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: faults.append(context))
        server = Server(tmp_path, limits)
        try:
            yield server
        finally:
            await server.pool.close()
        assert faults == []

    return serving


@pytest.fixture
def boot_after(tmp_path, monkeypatch):
    """Give the test a template of its own, which starts after some code that makes the system look different."""
    templates = {}

    def boot_after(preamble):
        script = f"{dedent(preamble)}\nimport runpy\nrunpy.run_path({str(template.BOOT)!r}, run_name='__main__')"
        monkeypatch.setattr(template, "BOOT", make_file(tmp_path, "boot.py", script))
        monkeypatch.setattr(template, "_templates", templates)

    yield boot_after
    for each in templates.values():
        each.close()
