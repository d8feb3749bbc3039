from django.utils import translation

from apps.console.forms.arguments import ArgumentsForm
from apps.console.templatetags.values import readable
from apps.datasets.clock import AS_OF


def test_built_in_names_are_in_the_persons_language_and_an_authors_are_left_alone():
    def parts(**properties):
        return ArgumentsForm.showing({"type": "object", "properties": properties}, {}).root.children

    with translation.override("fr"):
        of, group_by, as_of = parts(of={}, group_by={}, as_of=AS_OF)
        [works_order] = parts(of={})
        answer = readable({"rows": [{"prix": None, "prix_text": "sur devis"}]})

    assert [of.label, group_by.label, works_order.label] == ["Colonne à additionner", "Regrouper par", "Of"]
    assert as_of.label == "À la date du"
    assert "<dt>Lignes</dt>" in answer
    assert "Prix (mention)" in answer
