"""The forms of other systems, which have a button to save them and test the connection."""

from functools import partial
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.console.admin_base import ServiceAdmin


class TestableAdmin(ServiceAdmin):
    def test(self, request: HttpRequest, instance: Any, response: HttpResponse) -> None:
        """Say in a message how it went. `response` leads back to the form, and may be sent elsewhere."""
        raise NotImplementedError

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        return self._tested(request, obj) or super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return self._tested(request, obj) or super().response_change(request, obj)

    def _tested(self, request: HttpRequest, instance: Any) -> HttpResponse | None:
        if "_test" not in request.POST:
            return None
        response = redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", instance.pk)
        # After the commit: a silent server must not keep the write lock from everyone else.
        transaction.on_commit(partial(self.test, request, instance, response))
        return response
