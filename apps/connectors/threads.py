"""Work that would stall the event loop, on threads that package tools never wait for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.utils import translation

T = TypeVar("T")

GENERAL = ThreadPoolExecutor(4, thread_name_prefix="hns-connectors")
# Each waits for the process that reads one web page, which may take seconds and must not hold up other kinds of tool.
PAGES = ThreadPoolExecutor(4, thread_name_prefix="hns-pages")
SELECTORS = ThreadPoolExecutor(4, thread_name_prefix="hns-selectors")


async def off_loop(function: Callable[..., T], *args: Any, threads: ThreadPoolExecutor = GENERAL) -> T:
    in_same_language = translation.override(translation.get_language())(function)
    return await asyncio.get_running_loop().run_in_executor(threads, in_same_language, *args)
