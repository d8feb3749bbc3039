"""The settings of each kind of folder. Checking them never contacts a server."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import urlsplit

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.widgets import SecretArea, SecretInput
from apps.folders.backends.base import FolderError
from apps.folders.backends.local import LocalBackend
from apps.folders.backends.sharepoint_address import Address

WIDE = {"class": "vLargeTextField", "spellcheck": "false"}
SECRET_HELP = _("Stored encrypted, and never shown again.")


class SettingsForm(forms.Form):
    backend: ClassVar[str]
    secrets: ClassVar[tuple[str, ...]] = ()
    # Where the secrets go, and whose they are. When one of these changes, the stored secrets are not used.
    destination: ClassVar[tuple[str, ...]] = ()

    def __init__(self, given: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
        """`given` changes what is `stored`. A secret left empty is kept, unless another takes its place."""
        public = {name: value for name, value in stored.items() if name not in self.secrets}
        data = {**public, **given}
        super().__init__(data, initial=public)
        self.has_new_secret = any(given.get(name) for name in self.secrets)
        if not self.has_new_secret and set(self.destination).isdisjoint(self.changed_data):
            data.update({name: stored[name] for name in self.secrets if name in stored})

    def split(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The checked values: those that may be shown, and the secrets."""
        values = {name: value for name, value in self.cleaned_data.items() if value}
        secrets = {name: values.pop(name) for name in self.secrets if name in values}
        return values, secrets

    def require(self, name: str, message: str) -> None:
        if not self.cleaned_data.get(name) and name not in self.errors:
            self.add_error(name, message)


class TextField(forms.CharField):
    widget = forms.TextInput(WIDE)

    def __init__(self, *, max_length: int = 2000, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, **kwargs)
        # JSON can spell half a character, which no path, address or database can hold.
        self.validators.append(RegexValidator(r"[\ud800-\udfff]", _("This is not valid text."), inverse_match=True))

    def to_python(self, value: Any) -> str:
        # A browser sends a text area back with other line ends, which is no change.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class PatternField(forms.RegexField):
    widget = forms.TextInput(WIDE)

    def __init__(self, pattern: str, message: Any, **kwargs: Any) -> None:
        super().__init__(rf"\A(?:{pattern})\Z", strip=True, error_messages={"invalid": message}, **kwargs)


def secret_field(label: Any) -> forms.Field:
    return TextField(label=label, required=False, widget=SecretInput(WIDE), help_text=SECRET_HELP)


class LocalSettings(SettingsForm):
    backend = "apps.folders.backends.local.LocalBackend"

    path = TextField(
        label=_("Path"),
        help_text=_(
            "A folder of the server, beneath HNS_LOCAL_FOLDERS. A relative path starts from the first of them."
        ),
    )

    def clean_path(self) -> str:
        path: str = self.cleaned_data["path"]
        try:
            LocalBackend({"path": path}).require_allowed()
        except FolderError as error:
            raise ValidationError(str(error)) from None
        return path


class S3Settings(SettingsForm):
    backend = "apps.folders.backends.s3.S3Backend"
    secrets = ("secret_access_key",)
    destination = ("endpoint_url", "access_key_id")

    bucket = PatternField(
        r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}",
        _("Enter the bucket's name alone, without s3:// or a path."),
        label=_("Bucket"),
    )
    prefix = TextField(  # type: ignore[assignment]
        label=_("Prefix"), required=False, help_text=_("The folder inside the bucket, such as sales/prices.")
    )
    endpoint_url = TextField(label=_("Endpoint"), required=False, help_text=_("Leave it empty for Amazon S3."))
    region = PatternField(
        r"[A-Za-z](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?",
        _("Enter a region such as eu-west-3."),
        label=_("Region"),
        required=False,
    )
    access_key_id = PatternField(
        r"[!-~]{1,256}", _("An access key has no spaces or accents."), label=_("Access key"), required=False
    )
    secret_access_key = secret_field(_("Secret key"))
    use_machine_role = forms.BooleanField(
        label=_("Use the machine's role"),
        required=False,
        help_text=_("Instead of keys, use the AWS credentials of the machines that run HNS."),
    )

    def clean_endpoint_url(self) -> str:
        # Not Django's URLField, which refuses a host without a dot, such as a container's.
        from botocore.utils import is_valid_endpoint_url, is_valid_ipv6_endpoint_url

        url: str = self.cleaned_data["endpoint_url"]
        with suppress(ValueError):
            pieces = urlsplit(url)
            is_plain = pieces.scheme in ("http", "https") and pieces.port != 0 and set(url).isdisjoint("@?# ")
            if not url or (is_plain and (is_valid_endpoint_url(url) or is_valid_ipv6_endpoint_url(url))):
                return url
        raise ValidationError(gettext("Enter an address such as https://s3.example.com, without a name or password."))

    def clean(self) -> None:
        if self.cleaned_data["use_machine_role"] and self.has_new_secret:
            self.add_error("use_machine_role", gettext("Give keys or choose the machine's role, not both."))
        elif self.cleaned_data["use_machine_role"]:
            self.cleaned_data.update(access_key_id="", secret_access_key="")
        else:
            self.require("access_key_id", gettext("Enter an access key, or choose the machine's role."))
            self.require(
                "secret_access_key",
                gettext("Enter the secret key. A stored one is not kept when the endpoint or the access key changes."),
            )


class SharePointSettings(SettingsForm):
    backend = "apps.folders.backends.sharepoint.SharePointBackend"
    secrets = ("client_secret", "private_key")
    destination = ("tenant_id", "client_id", "certificate")

    url = TextField(
        label=_("Folder's address"),
        max_length=4000,
        help_text=_("Open the folder in SharePoint, and copy the address from the browser's address bar."),
    )
    tenant_id = PatternField(
        r"[A-Za-z0-9][A-Za-z0-9.-]{0,252}",
        _("Enter the tenant's ID, or its domain, such as contoso.onmicrosoft.com."),
        label=_("Directory (tenant) ID"),
        help_text=_("Both IDs are on the Overview page of the app registration, in Microsoft Entra ID."),
    )
    client_id = PatternField(
        r"[A-Za-z0-9-]{1,64}",
        _("Enter the application's ID, as Entra ID shows it."),
        label=_("Application (client) ID"),
    )
    client_secret = secret_field(_("Client secret"))
    certificate = TextField(
        label=_("Certificate"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea({**WIDE, "rows": 3}),
        help_text=_("Instead of a client secret: a certificate and its private key, both as PEM text."),
    )
    private_key = TextField(
        label=_("Private key"),
        required=False,
        max_length=20_000,
        widget=SecretArea({**WIDE, "rows": 3, "autocomplete": "off"}),
        help_text=SECRET_HELP,
    )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            Address.parse(url)
        except FolderError as error:
            raise ValidationError(str(error)) from None
        return url

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("client_secret") and values.get("private_key"):
            self.add_error("client_secret", gettext("Give a client secret or a certificate, not both."))
        elif values.get("client_secret"):
            values["certificate"] = ""
        elif values.get("certificate") or values.get("private_key"):
            self.require("certificate", gettext("Enter the certificate that goes with the private key."))
            self.require(
                "private_key",
                gettext("Enter the private key. A stored one is not kept when an ID or the certificate changes."),
            )
            if values.get("certificate") and values.get("private_key"):
                _check_pair(values["certificate"], values["private_key"])
        else:
            self.require(
                "client_secret",
                gettext("Enter a client secret, or a certificate. A stored secret is not kept when an ID changes."),
            )


def _check_pair(certificate: str, private_key: str) -> None:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    # The certificate is shown and logged, so a file that holds both must not be stored as one.
    if "PRIVATE KEY" in certificate:
        raise ValidationError(
            {"certificate": gettext("This text holds a private key. Move that part to its own field.")}
        )
    try:
        public_key = x509.load_pem_x509_certificate(certificate.encode()).public_key()
    except (ValueError, UnsupportedAlgorithm):
        raise ValidationError(
            {"certificate": gettext("Paste the whole text, from -----BEGIN CERTIFICATE----- on.")}
        ) from None
    try:
        key = load_pem_private_key(private_key.encode(), password=None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise ValidationError({"private_key": gettext("Paste an RSA private key as PEM text, without a passphrase.")})
    if key.public_key() != public_key:
        raise ValidationError({"private_key": gettext("This private key does not go with the certificate.")})
