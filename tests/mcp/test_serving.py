import asyncio
import json
import subprocess
import sys

import pytest
from mcp import MCPError

from support.mcp_clients import COMMAND, Listener, over_http, over_stdio
from support.servers import PATIENCE_SECONDS, Server

# Basic Memory 0.24's tools. P is project and project_id, F output_format, Pg page and page_size.
THEIRS = {
    "write_note": "title content directory tags note_type metadata overwrite expected_checksum "
    "workspace P F",
    "read_note": "identifier include_frontmatter include_content start_line end_line Pg P F",
    "edit_note": "identifier operation content section find_text expected_replacements "
    "replace_subsections metadata expected_checksum workspace P F",
    "move_note": "identifier destination_path destination_folder is_directory P F",
    "delete_note": "identifier is_directory P F",
    "view_note": "identifier P",
    "read_content": "path P",
    "search_notes": "query search_type note_types entity_types categories tags projects "
    "search_all_projects after_date metadata_filters status min_similarity valid_at "
    "valid_overlaps time_kind compact Pg P F",
    "build_context": "url depth timeframe max_related compact Pg P F",
    "recent_activity": "type depth timeframe Pg P F",
    "list_directory": "dir_name depth file_name_glob sort Pg P F",
    "schema_validate": "note_type identifier P F",
    "schema_infer": "note_type threshold P F",
    "schema_diff": "note_type P F",
    "cat": "identifier start_line end_line section max_tokens include_frontmatter P",
    "grep": "pattern semantic context_lines max_matches Pg P",
    "ls": "path Pg P",
    "find": "path name depth meta fields Pg P",
    "tail": "timeframe lines P",
    "list_memory_projects": "F",
    "create_memory_project": "project_name project_path set_default workspace F",
    "delete_project": "project_name delete_notes workspace",
}
GROUPS = {"P": ["project", "project_id"], "F": ["output_format"], "Pg": ["page", "page_size"]}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def test_the_tools_have_basic_memorys_parameters(bare):
    tools = bare.tools()
    ours = {"traverse", "query_graph", "describe_graph", "recall", "remember", "facts"}
    ours |= {"observe", "amend_fact", "forget", "memory_vocabulary"}
    ours |= {"rename_in_notes", "merge_notes", "edit_notes"}
    assert tools.keys() == {*THEIRS, *ours}
    for name, words in THEIRS.items():
        theirs = {each for word in words.split() for each in GROUPS.get(word, [word])}
        assert theirs <= tools[name].input_schema["properties"].keys(), name
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert destructive == {
        "write_note",
        "edit_note",
        "move_note",
        "delete_note",
        "rename_in_notes",
        "merge_notes",
        "edit_notes",
        "delete_project",
        "amend_fact",
        "forget",
    }
    with pytest.raises(MCPError, match="no tool 'man'"):
        bare.man()


def test_no_value_of_any_parameter_is_an_internal_error(agent):
    agent.load({"A.md": "a\n- [b] c [[A]]\n"})
    usual = {"operation": "append", "directory": "/", "project_name": "no such", "query": "a"}
    odd = ["\x00*[(", "memory://", "9999999y", 2**31 - 1, 2**70, -1, {"": [{}]}, [""]]
    for name, tool in agent.tools().items():
        schema = tool.input_schema
        call = agent.call if "project" in schema["properties"] else super(type(agent), agent).call
        required = {each: usual.get(each, "A") for each in schema["required"]}
        for parameter in schema["properties"].keys() - {*GROUPS["P"], "project_name"}:
            for value in odd:
                text, _ = call(name, required | {parameter: value})
                assert "INTERNAL" not in text, (name, parameter, value)


@pytest.mark.parametrize("behind", ["embedded", "server"])
def test_calls_may_overlap(tmp_path, behind):
    async def write_all(client):
        notes = ({"title": f"N{n}", "content": "x" * 99_000, "directory": "/"} for n in range(20))
        return await asyncio.gather(*(client.call_tool("write_note", note) for note in notes))

    def use(*options):
        with over_stdio(*options, "--source", "work", mode="legacy") as agent:
            assert not any(each.is_error for each in agent.portal.call(write_all, agent.client))
            assert "work: 20 notes, pack base (default)" in agent.list_memory_projects()

    if behind == "embedded":
        use("--store", tmp_path)
    else:
        with Server(tmp_path) as server:
            use("--server", server.address)


def test_a_server_that_stops_is_reported(tmp_path):
    with (
        Server(tmp_path) as server,
        Listener("--server", server.address) as listener,
        over_stdio("--server", server.address) as piped,
        over_http(listener.url) as agent,
    ):
        agent.write_note(title="A", content="é" * 3_000_000, directory="/")
        server.stop()
        assert piped.refusal("read_note", identifier="A").startswith("UNAVAILABLE")
        with pytest.raises(MCPError):
            agent.ls()
    assert "cannot reach the server" in listener.log


def test_a_bad_message_is_survived_and_not_logged(tmp_path):
    bad = {"jsonrpc": "2.0", "id": 7, "method": ["private words"]}
    with subprocess.Popen(
        [*COMMAND, "--store", tmp_path], stdin=-1, stdout=-1, stderr=-1, text=True
    ) as process:
        print("private words", json.dumps(bad), json.dumps(HELLO), sep="\n", file=process.stdin)
        process.stdin.flush()
        replies = map(json.loads, process.stdout)
        hello = next(reply for reply in replies if reply["id"] == 1)
        _, log = process.communicate(timeout=PATIENCE_SECONDS)
    assert hello["result"]["serverInfo"]["name"] == "notelith"
    assert process.returncode == 0
    assert "warning" in log
    assert "private" not in log


def test_only_this_command_loads_the_sdk(tmp_path):
    program = (
        "import sys; from notelith.cli.main import main; main(['mcp', '--help']); "
        "main(['status', '--store', sys.argv[1]]); sys.exit('mcp' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True, capture_output=True)
