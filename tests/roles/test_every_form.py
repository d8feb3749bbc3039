"""Every form of every page, with a second tab open on it."""

import re

import pytest
from django.db import transaction
from django.urls import resolve

from tests.roles.world import TABLES
from tests.support.pages import forms_of, text_of

STALE = "Someone changed this after you opened the page."
# The pages whose forms make, start or decide something, and so cannot undo a change. Any other form must carry a stamp.
CREATING = re.compile(
    r".*_(add|new|create|attach|add_sub_pipeline|ask|import|spreadsheet|start|try)"
    r"|admin:(try_tool|accounts_user_changelist|packages_packageversion_(change|revoke)|scenarios_run_change)"
    r"|admin:drafts_draft_tool"  # its rows move, so it has a seal: see tests/apps/console/tools
    r"|chat:.*|members:keys|upload|login|password_.*"
)
# About half of the work, which two processes can then share.
ABOUT_TOOLS = ("/admin/agents/", "/admin/connectors/", "/admin/datasets/", "/admin/scenarios/")


def change_forms(world, about_tools):
    paths = {
        route.path.format_map(vars(world))
        for table in TABLES.values()
        for route in table.ROUTES
        if route.method == "GET" and "admin" in route.allowed and not route.path.startswith(("/api/", "/mcp/"))
    }
    for path in sorted(path for path in paths if path.startswith(ABOUT_TOOLS) == about_tools):
        if not CREATING.fullmatch(resolve(path.partition("?")[0]).view_name):
            page = world.admin.pages.get(path)
            if page.status_code == 200 and "html" in page["Content-Type"]:
                yield from (form for form in forms_of(page) if any(edits_of(form)))


def edits_of(form):
    """One other value for each field, in turn."""
    for control in form.element.select("input[name], textarea[name], select[name]"):
        name, kind = control["name"], control.get("type", control.name)
        if name not in form.values or control.find_parent("template"):
            continue
        sent = form.values[name]
        if kind == "checkbox":
            yield name, list(set(sent) ^ {control.get("value", "on")})
        elif kind == "radio" and control["value"] not in sent:
            yield name, [control["value"]]
        elif kind == "select":
            yield from [(name, [each["value"]]) for each in control.select("option") if each["value"] not in sent][:1]
        elif kind in ("text", "textarea"):
            yield name, [f"{sent[0]}x"]
        elif kind == "number":
            yield name, [str(int(float(sent[0] or 0)) + 1)]


def reopened(form):
    return next(each for each in forms_of(form.client.get(form.page)) if "stamp" in each.values)


def without_tokens(form):
    return {name: sorted(values) for name, values in form.values.items() if not name.endswith(("token", "stamp"))}


def undoes_nothing(first_tab, name, value):
    """Whether the edit could be tried: the service may refuse it, or store nothing."""
    first_tab.send(**{name: value})
    stored = without_tokens(reopened(first_tab))
    if stored == without_tokens(first_tab):
        return False

    stale = first_tab.send()

    assert STALE in text_of(stale), name
    assert without_tokens(reopened(first_tab)) == stored, name
    # The form that comes back has caught up, so that saving it again undoes nothing either.
    assert without_tokens(next(each for each in forms_of(stale) if "stamp" in each.values)) == stored, name
    return True


@pytest.mark.recovery
@pytest.mark.parametrize(("about_tools", "at_least"), [(True, 8), (False, 11)], ids=["tools", "others"])
def test_no_form_that_was_opened_earlier_undoes_a_change(world, subtests, about_tools, at_least):
    forms = list(change_forms(world, about_tools))
    assert len(forms) >= at_least
    for form in forms:
        with subtests.test(form.page):
            assert "stamp" in form.values
            tried = []
            # One field of each kind: all go through the same code, and a page takes long to make.
            for name, value in edits_of(form):
                kind = (control := form.element.find(attrs={"name": name})).get("type", control.name)
                if kind not in tried:
                    with transaction.atomic():
                        tried += [kind] * undoes_nothing(form, name, value)
                        transaction.set_rollback(True)
            assert tried
