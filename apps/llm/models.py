from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.fields import plain_name
from apps.core.notes import NoteField
from apps.core.secrets import Secrets, SecretsField

FIRST_DEFAULT_MODEL = "anthropic/claude-sonnet-4.6"
MODEL_LENGTH = 200
# Providers price a token, and people a million of them.
MILLION = 10**6

# Gemini's is a part of the address that is called.
model_name = RegexValidator(
    r"\A(?!.*\.\.)[\w@~][\w@~+=:./-]*\Z", _("Give the model's id, such as anthropic/claude-sonnet-4.6 or llama3.3:70b.")
)


def _model_field(**options: Any) -> "models.CharField[str, str]":
    return models.CharField(
        _("model"),
        max_length=MODEL_LENGTH,
        validators=[model_name],
        help_text=_("Its id at the provider, such as anthropic/claude-sonnet-4.6."),
        **options,
    )


def _temperature_field() -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        _("temperature"),
        max_digits=3,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(Decimal(0)), MaxValueValidator(Decimal(2))],
        help_text=_("From 0, the most regular, to 2. It may be left empty."),
    )


def _provider_field() -> "models.ForeignKey[Provider | None, Provider | None]":
    return models.ForeignKey(
        "llm.Provider",
        models.PROTECT,
        verbose_name=_("provider"),
        null=True,
        blank=True,
        related_name="+",
        help_text=_("Left empty, that of the default model."),
    )


def _price_field(label: Any, **options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(
        label,
        max_digits=10,
        decimal_places=4,
        validators=[MinValueValidator(Decimal(0))],
        help_text=_("In USD for a million tokens."),
        **options,
    )


class Provider(models.Model):
    class Kind(models.TextChoices):
        OPENROUTER = "openrouter", "OpenRouter"
        OPENAI = "openai", _("OpenAI, or a compatible server such as Ollama")
        ANTHROPIC = "anthropic", "Anthropic"
        GEMINI = "gemini", "Gemini"

    name = models.CharField(
        _("name"),
        max_length=150,
        unique=True,
        validators=[plain_name],
        help_text=_("Editors choose the provider by this name."),
    )
    kind = models.CharField(_("kind"), max_length=20, choices=Kind, default=Kind.OPENROUTER)
    base_url = models.CharField(
        _("address"),
        max_length=500,
        blank=True,
        help_text=_("Leave it empty for the provider's own service. For Ollama: http://localhost:11434/v1."),
    )
    secrets: Secrets = SecretsField(_("secrets"))  # type: ignore[assignment]
    # Whether its replies said what they cost, when it was last tested.
    reports_cost = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("model provider")
        verbose_name_plural = _("model providers")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def api_key(self) -> str:
        return self.secrets.get("api_key", "")

    @property
    def has_key(self) -> bool:
        return bool(self.api_key)

    @property
    def has_catalogue(self) -> bool:
        return self.kind == self.Kind.OPENROUTER


class Price(models.Model):
    """Entered by an administrator. It comes before the catalogue's and the maker's."""

    provider = models.ForeignKey(Provider, models.CASCADE, verbose_name=_("provider"), related_name="prices")
    model = _model_field()
    input_price = _price_field(_("input price"))
    output_price = _price_field(_("output price"))

    class Meta:
        verbose_name = _("model price")
        verbose_name_plural = _("model prices")
        ordering = ["provider", "model"]
        constraints = [models.UniqueConstraint(fields=["provider", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return f"{self.model} ({self.provider})"


class DefaultModel(models.Model):
    """A single row. It has a provider whenever there is one, so that declaring another moves no agent."""

    provider = models.ForeignKey(
        Provider,
        models.SET_NULL,
        verbose_name=_("provider"),
        null=True,
        related_name="+",
        help_text=_("It also serves the agents and profiles that name a model and no provider."),
    )
    model = _model_field(default=FIRST_DEFAULT_MODEL)
    temperature = _temperature_field()

    class Meta:
        verbose_name = verbose_name_plural = _("default model")

    def __str__(self) -> str:
        return self.model

    @classmethod
    def get(cls) -> Self:
        return cls.objects.select_related("provider").first() or cls(pk=1)


class Profile(models.Model):
    name = models.CharField(
        _("name"),
        max_length=150,
        unique=True,
        validators=[plain_name],
        help_text=_("What its agents need, such as “fast” or “long documents”."),
    )
    provider = _provider_field()
    model = _model_field()
    temperature = _temperature_field()
    min_context = models.PositiveIntegerField(
        _("smallest context"), null=True, blank=True, validators=[MaxValueValidator(10**9)], help_text=_("In tokens.")
    )
    max_input_price = _price_field(_("highest input price"), null=True, blank=True)
    max_output_price = _price_field(_("highest output price"), null=True, blank=True)

    class Meta:
        verbose_name = _("model profile")
        verbose_name_plural = _("model profiles")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Mode(models.TextChoices):
    DYNAMIC = "dynamic", _("The default model")
    PROFILE = "profil", _("A profile's model")
    MODEL = "model", _("A named model")


@dataclass(frozen=True)
class Choice:
    """How something says which model it wants. `resolution.resolve` says which that is today."""

    mode: str = Mode.DYNAMIC
    provider_id: int | None = None
    model: str = ""
    profile_id: int | None = None
    temperature: Decimal | None = None


class ModelChoice(models.Model):
    mode = models.CharField(_("which model"), max_length=10, choices=Mode, default=Mode.DYNAMIC)
    provider = _provider_field()
    model = _model_field(blank=True)
    profile = models.ForeignKey(
        Profile, models.PROTECT, verbose_name=_("profile"), null=True, blank=True, related_name="+"
    )
    temperature = _temperature_field()

    class Meta:
        abstract = True

    def clean(self) -> None:
        # What the mode does not use would be shown, and would keep a provider or a profile from being deleted.
        if self.mode != Mode.MODEL:
            self.provider, self.model = None, ""
        if self.mode != Mode.PROFILE:
            self.profile = None
        if self.mode == Mode.MODEL and not self.model:
            raise ValidationError({"model": _("Name the model.")})
        if self.mode == Mode.PROFILE and self.profile is None:
            raise ValidationError({"profile": _("Choose the profile.")})

    def choice(self) -> Choice:
        return Choice(self.mode, self.provider_id, self.model, self.profile_id, self.temperature)


class Catalogue(models.Model):
    """A single row: how the refreshes went."""

    refreshed_at = models.DateTimeField(null=True)
    # Why the last refresh failed, if it did.
    problem = NoteField(null=True)
    # The day of the last expiry notice, so that a tick that comes twice sends one.
    notified_on = models.DateField(null=True)

    class Meta:
        verbose_name = verbose_name_plural = _("model catalogue")

    def __str__(self) -> str:
        return "OpenRouter"

    @classmethod
    def get(cls) -> Self:
        return cls.objects.first() or cls(pk=1)


class CatalogueModelQuerySet(models.QuerySet["CatalogueModel"]):
    def listed(self) -> Self:
        return self.filter(withdrawn_on=None)

    def structured(self) -> Self:
        return self.listed().filter(supports_structured_outputs=True)

    def expiring(self) -> Self:
        return self.listed().exclude(expiration_date=None).order_by("expiration_date", "name")


class CatalogueModel(models.Model):
    """A model that OpenRouter lists. One that it has withdrawn stays, since a replacement is chosen by comparison."""

    name = models.CharField(_("model"), max_length=MODEL_LENGTH, unique=True)
    canonical_slug = models.CharField(max_length=MODEL_LENGTH, blank=True)
    title = models.CharField(_("name"), max_length=MODEL_LENGTH)
    context_length = models.PositiveIntegerField(_("context"), null=True)
    max_output_tokens = models.PositiveIntegerField(_("longest answer"), null=True)
    # In USD for a token.
    input_price = models.DecimalField(_("input price"), max_digits=22, decimal_places=18, null=True)
    output_price = models.DecimalField(_("output price"), max_digits=22, decimal_places=18, null=True)
    supports_tools = models.BooleanField(_("tools"))
    supports_structured_outputs = models.BooleanField(_("structured output"))
    supports_temperature = models.BooleanField(_("temperature"))
    expiration_date = models.DateField(_("expires on"), null=True)
    withdrawn_on = models.DateField(null=True)

    objects = CatalogueModelQuerySet.as_manager()

    class Meta:
        verbose_name = _("model")
        verbose_name_plural = _("model catalogue")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
