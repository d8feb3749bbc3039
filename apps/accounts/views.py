"""Signing in and choosing a password."""

from typing import Any

from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.views.generic import FormView

from apps.accounts import passwords
from apps.accounts.forms import ForgottenPasswordForm, PasswordChangeForm, SetPasswordForm, SignInForm


def asked_page(request: HttpRequest) -> str:
    page = request.POST.get("next", request.GET.get("next", ""))
    # Whoever typed the bare address asked for no page in particular, and lands where their role works.
    is_ours = page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None)
    return page if is_ours and page != "/" else ""


class SignInView(views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_redirect_url(self, request: HttpRequest | None = None) -> str:
        return asked_page(request or self.request)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, title=_("Sign in"), has_company=bool(settings.HNS_OIDC_ISSUER))


class PasswordChangeView(views.PasswordChangeView):
    template_name = "accounts/choose_password.html"
    title = _("Change my password")
    form_class = PasswordChangeForm
    success_url = reverse_lazy(settings.LOGIN_REDIRECT_URL)

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("Your password has been changed."))
        return super().form_valid(form)


class ForgottenPasswordView(FormView[ForgottenPasswordForm]):
    template_name = "accounts/forgotten_password.html"
    form_class = ForgottenPasswordForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, title=_("Forgotten password"), can_send=bool(settings.HNS_EMAIL_URL))

    def form_valid(self, form: ForgottenPasswordForm) -> HttpResponse:
        email = form.cleaned_data["email"]
        if not ratelimit.consume(self.request, action="reset_password", key=email.lower()):
            form.add_error(None, _("Too many links have been asked for. Use the last one, or try again in an hour."))
            return self.form_invalid(form)
        passwords.send_reset_links(email)
        messages.success(
            self.request,
            _("If this is the address of an account with a password or an invitation, a link is on its way to it."),
        )
        return redirect("login")


class ChoosePasswordView(views.PasswordResetConfirmView):
    template_name = "accounts/choose_password.html"
    title = _("Choose your password")
    form_class = SetPasswordForm
    success_url = reverse_lazy(settings.LOGIN_REDIRECT_URL)
    token_generator = passwords.tokens
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | {"title": self.title}
