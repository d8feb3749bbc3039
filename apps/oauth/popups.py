from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# Whatever someone may pass through between an application's Connect button and its callback.
ON_THE_WAY_TO_CONSENT = ("/oauth/authorize", "/sign-in/", "/password/forgotten/", "/language/")


class KeepOpenerMiddleware(MiddlewareMixin):
    """An application may sign people in within a popup, whose last page reports to the window that opened it.

    One answer with Django's `same-origin`, even a redirect, parts the two for good. All other pages keep it.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if request.path.startswith(ON_THE_WAY_TO_CONSENT):
            response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response
