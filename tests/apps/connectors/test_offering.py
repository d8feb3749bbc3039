"""Which outside tools a pipeline's members have."""

from functools import partial

from django.urls import reverse


def tick_all(admin):
    admin.post("connections/desk/test/")
    for tool in admin.get("connections/desk/tools/").json()["results"]:
        assert admin.post(f"connections/desk/tools/{tool['name']}/tick/", sha256=tool["sha256"]).status_code == 200


def test_a_new_tool_that_changes_something_is_private_unless_an_editor_says_otherwise(crm, service, attach, member):
    attach = partial(attach, offer=False)
    made = [
        attach(name="read"),
        attach(name="search", method="POST", changes_nothing=True),
        attach(name="offered", method="DELETE", is_public=True),
        attach(name="write", method="POST"),
        attach("webhook", name="hook"),
        attach(name="kept", is_public=False),
    ]

    assert [tool["is_public"] for tool in made] == [True, True, True, False, False, False]
    assert member.tools() == ["offered", "read", "search", "data_status"]
    assert (member.call("hook").status_code, service.received) == (404, [])


def test_the_form_left_alone_offers_a_tool_only_while_it_changes_nothing(crm, pipeline, visit, editor, member):
    page = visit(reverse("admin:connectors_outsidetool_new", args=[pipeline.pk, "api"]), editor)
    page.locator("[name=name]").fill("order")
    page.locator("[name=description]").fill("An order.")

    for field, choice, is_offered in [
        ("method", "POST", False),
        ("method", "GET", True),
        ("method", "DELETE", False),
        ("is_public", "Yes", True),
    ]:
        page.locator(f"[name={field}]").select_option(choice)
        with page.expect_navigation():
            page.get_by_role("button", name="Save", exact=True).click()
        assert ("order" in member.tools()) == is_offered
        assert ("Agents and scenarios only" in page.locator("h1").inner_text()) != is_offered


def test_an_mcp_servers_tool_is_offered_only_while_it_is_marked_read_only(desk, admin, attach, member):
    tick_all(admin)
    for name in ("find_ticket", "Close.Ticket"):
        attach("mcp", offer=False, connection="desk", upstream=name)
    assert member.tools() == ["find_ticket", "data_status"]

    def find_and_close(number: int, tenant: str = "any") -> dict:
        """Read a ticket, and close it."""

    desk.redefine(find_and_close)
    tick_all(admin)

    assert member.tools() == ["data_status"]
