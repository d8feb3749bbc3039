from bs4 import BeautifulSoup


def test_a_member_gets_from_her_menu_to_a_page_of_the_manual_and_its_picture(member):
    def parse(address):
        return BeautifulSoup(member.pages.get(address).text, "html.parser")

    contents = parse("/").find("a", string="Manual (in English)")["href"]
    page = parse(contents).find("a", string="Editing a node")["href"]
    picture = member.pages.get(contents + parse(contents + page).select_one("article img")["src"])

    assert picture["Content-Type"] == "image/png"
    assert picture.getvalue().startswith(b"\x89PNG")
