from gitmem.mcp.hints import for_tools
from gitmem.mcp.server import server_for
from tests.mcp.clients import connected


def test_an_error_advises_a_tool_where_one_would_do(kb):
    with connected(server_for(kb.acting_as("agent:ada"))) as ada:
        reply = ada.refused("kb_get_page", slug="absent")
    assert "Hint: kb_list_pages lists the pages" in reply


def test_a_command_with_no_tool_on_offer_is_left_to_the_user():
    hint = for_tools("`gitmem ls` lists them", ["kb_search"])
    assert hint == "`gitmem ls` (a command for the user) lists them"
