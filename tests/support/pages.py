"""Reading a page as its visitor would."""

from bs4 import BeautifulSoup


def text_of(response, selector="main"):
    """The text of the elements that match, on one line. A table's cells are set apart."""
    assert response.status_code == 200
    page = BeautifulSoup(response.content, "html.parser")
    for cell in page.select("td, th, li, p, dd, dt"):
        cell.append(" ")
    return " ".join(" ".join(element.get_text() for element in page.select(selector)).split())


class Form:
    """A form of a page, in a tab that stays open. Sending it sends what a browser would."""

    def __init__(self, response, element):
        self.client, self.page, self.element = response.client, response.wsgi_request.get_full_path(), element
        self.values = {}
        for control in element.select("input[name], textarea[name], select[name]"):
            if not control.has_attr("disabled") and not control.find_parent("template"):
                self.values.setdefault(control["name"], []).extend(_values_of(control))

    def send(self, follow=False, **typed):
        address = self.element.get("action") or self.page
        return self.client.post(address, self.values | typed, follow=follow, headers={"Referer": self.page})


def forms_of(response):
    assert response.status_code == 200
    return [
        Form(response, each) for each in BeautifulSoup(response.content, "html.parser").select("main form[method=post]")
    ]


def form_of(response, field):
    """The form that has this field."""
    return next(form for form in forms_of(response) if form.element.find(attrs={"name": field}))


def _values_of(control):
    kind = control.get("type", control.name)
    if kind == "select":
        return [option["value"] for option in control.select("option[selected]") or control.select("option")[:1]]
    if kind == "textarea":
        return [control.text.removeprefix("\n").replace("\n", "\r\n")]
    if kind in ("checkbox", "radio"):
        return [control.get("value", "on")] if control.has_attr("checked") else []
    return [] if kind in ("submit", "file") else [control.get("value", "")]
