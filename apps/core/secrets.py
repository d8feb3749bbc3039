"""Secrets at rest, encrypted with a key derived from the installation's secret key."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet
from django.db import models
from django.utils.crypto import salted_hmac


def cipher(purpose: str = "hns.secrets") -> Fernet:
    """Each purpose has its own key, so that a stored secret cannot be sent back as if it had been typed."""
    return Fernet(base64.urlsafe_b64encode(salted_hmac(purpose, "", algorithm="sha256").digest()))


class Secrets(dict[str, str]):
    """Named secrets, which a log line or a traceback cannot print by accident."""

    def __repr__(self) -> str:
        return f"<secrets: {', '.join(self)}>"


class SecretsField(models.TextField[Any, Any]):
    """A dict of secrets. The database and every export hold only its ciphertext."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"default": Secrets, "editable": False, "blank": True, **kwargs})

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Secrets:
        return self.to_python(value or {})  # an outer join gives NULL

    def to_python(self, value: Any) -> Secrets:
        return Secrets(json.loads(cipher().decrypt(value)) if isinstance(value, str) else value)

    def get_prep_value(self, value: Any) -> str:
        return cipher().encrypt(json.dumps(value).encode()).decode()

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))
