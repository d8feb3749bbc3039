"""Work that would stall the event loop, on threads that package tools never wait for."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

GENERAL = ThreadPoolExecutor(4, thread_name_prefix="hns-connectors")
# Each waits for the process that reads one web page, which may take seconds and must not hold up other kinds of tool.
PAGES = ThreadPoolExecutor(4, thread_name_prefix="hns-pages")
SELECTORS = ThreadPoolExecutor(4, thread_name_prefix="hns-selectors")


async def off_loop(function: Callable[..., T], *args: Any, threads: ThreadPoolExecutor = GENERAL) -> T:
    context = contextvars.copy_context()  # holds the language
    return await asyncio.get_running_loop().run_in_executor(threads, lambda: context.run(function, *args))
