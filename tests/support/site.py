"""The installation that tests share: real Celery workers and a real web server, as threads of the test process."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn
from celery.signals import task_postrun, task_prerun
from celery.worker import state
from django.apps import apps
from django.conf import settings

from apps.core import leases, loop
from apps.core.models import Leased
from hns_site.deadline import DeadlineProtocol
from hns_site.processes import run_worker
from tests.support.waiting import eventually


class Workers:
    def __init__(self):
        self._change = threading.Condition()
        self._is_paused = False
        self._busy = set()
        task_prerun.connect(self._before)
        task_postrun.connect(self._after)
        self._thread = threading.Thread(target=run_worker, args=(list(settings.HNS_QUEUE_SLOTS), 64), daemon=True)
        self._thread.start()

    def _before(self, task_id, **details):
        with self._change:
            self._change.wait_for(lambda: not self._is_paused)
            self._busy.add(task_id)

    def _after(self, task_id, **details):
        with self._change:
            self._busy.discard(task_id)
            self._change.notify_all()

    def pause(self):
        """Let running work end, with whatever it waits for, and start no other."""
        with self._change:
            assert self._change.wait_for(lambda: not self._busy, 60), "The workers never came to rest."
            self._is_paused = True

    def resume(self):
        with self._change:
            self._is_paused = False
            self._change.notify_all()

    @contextmanager
    def paused(self):
        """Messages wait meanwhile, so that a test can arrange what is queued or play the worker itself."""
        self.pause()
        try:
            yield
        finally:
            self.resume()

    def settle(self):
        """Wait until all background work has ended. This stands in for the scheduler's sweeps."""
        models = [model for model in apps.get_models() if issubclass(model, Leased)]

        def is_settled():
            with self._change:  # a sweep takes the processor from the work, which seldom needs one
                self._change.wait_for(lambda: not self._busy, 0.5)
            if is_pending := any(model.objects.pending().exists() for model in models):
                leases.sweep()
            return not is_pending and not self._busy

        eventually(is_settled)

    def stop(self):
        self.resume()
        state.should_stop = 0
        self._thread.join(10)


@contextmanager
def web_server():
    """The real ASGI application, on the process's own event loop. Gives its address."""
    from hns_site.asgi import application

    listener = socket.create_server(("127.0.0.1", 0))
    # asyncio leaves this out on such a socket, and each answer on a kept connection would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    options = {"http": DeadlineProtocol, "lifespan": "off", "ws": "none", "log_config": None, "access_log": False}
    server = uvicorn.Server(uvicorn.Config(application, **options))

    async def start():
        return asyncio.create_task(server.serve([listener]))

    serving = loop.run(start())
    eventually(lambda: server.started)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = server.force_exit = True
    eventually(serving.done)
