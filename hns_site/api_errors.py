"""How the REST API presents each kind of failure."""

import errno
import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, SuspiciousOperation
from django.db import DataError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.defaults import bad_request, page_not_found
from rest_framework import exceptions, status, views
from rest_framework.response import Response

from apps.core.errors import Forbidden, Refused, TooMany
from apps.sandbox.config import MB
from apps.sandbox.errors import SandboxBusy, SandboxUnavailable, ScriptFailed

logger = logging.getLogger(__name__)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every failure answers with a `message`, and with `errors` by field when the body was at fault."""
    if isinstance(error, TooMany):
        return Response({"message": str(error)}, status.HTTP_429_TOO_MANY_REQUESTS, headers={"Retry-After": "30"})
    if isinstance(error, Refused):
        errors = {"errors": {error.field: [str(error)]}} if error.field else {}
        return Response({"message": str(error), **errors}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, ScriptFailed):
        return Response({"message": error.message}, status.HTTP_422_UNPROCESSABLE_ENTITY)
    if isinstance(error, SandboxBusy | SandboxUnavailable):
        return Response({"message": str(error)}, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "1"})
    if outage := _outage(error):
        logger.error("%s", outage, exc_info=error)
        return Response({"message": outage}, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "30"})
    if isinstance(error, RequestDataTooBig):
        return Response({"message": _too_large()}, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
    if isinstance(error, RecursionError):
        error = exceptions.ParseError(_("The JSON is nested too deeply."))
    elif isinstance(error, SuspiciousOperation):  # too many fields or files
        error = exceptions.ParseError(str(error))
    elif isinstance(error, DataError):  # a NUL in the address reaches PostgreSQL as a look-up
        error = exceptions.ParseError(_("The request holds a value that the database does not accept."))
    elif isinstance(error, Forbidden):
        error = exceptions.PermissionDenied(str(error))
    elif isinstance(error, Http404 | ObjectDoesNotExist):
        error = exceptions.NotFound()

    response = views.exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.ValidationError):
        response.data = {"message": _flatten(response.data), "errors": response.data}
    elif response is not None:
        response.data = {"message": response.data["detail"]}
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """An address that matches no route never reaches `handle_exception`."""
    if request.path.startswith("/api/"):
        return JsonResponse({"message": exceptions.NotFound.default_detail}, status=status.HTTP_404_NOT_FOUND)
    return page_not_found(request, exception)


def unreadable(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Outside REST, a body that is too large is found out before any view."""
    if isinstance(exception, RequestDataTooBig):
        return render(request, "413.html", {"reason": _too_large()}, status=status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
    return bad_request(request, exception)


def _too_large() -> str:
    message = _(
        "The request is too large. Apart from its files it may have %(limit)s MB, 3 more than HNS_MAX_ARGUMENTS_MB."
    )
    return message % {"limit": settings.DATA_UPLOAD_MAX_MEMORY_SIZE // MB}


def _outage(error: Exception) -> str | None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _("The server's disk is full. Tell an administrator, and try again later.")
    if isinstance(error, OperationalError):
        return _("The database does not answer, or its disk is full. Tell an administrator, and try again later.")
    return None


def _flatten(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_flatten(problem)}" for name, problem in detail.items())
    return " ".join(map(_flatten, detail)) if isinstance(detail, list) else str(detail)
