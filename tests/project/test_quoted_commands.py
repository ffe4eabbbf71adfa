"""Every `paribus ...` command that the manual, a page or a message quotes can be parsed."""

import ast
import re
import shlex

import click
import pytest

from paribus.cli.main import COMMANDS, cli
from tests.project.test_docs import PAGES
from tests.support.needs import ROOT

# A command ends with its line, its quotation, its sentence or a comment.
COMMAND = re.compile(
    rf"(?<![\w/.-])paribus ((?:{'|'.join(COMMANDS)})(?![\w-]).*?)(?=[`<\n]|\]\)|\s#|(?<=\w)[.,](?:\s|$)|$)"
)
# The code adds more arguments to the first two, and the third is a sentence.
NOT_WHOLE_COMMANDS = {
    "score revision",
    "submit predictions.jsonl X",
    "submit sends only the part that is needed",
}
# The desk's manual leaves out `paribus desk`.
DESK_COMMAND = re.compile(r"`([a-z-]+ [^`]+)`")


def strings_in(node):
    """Yield the strings in Python code, with X for each value that is put into one."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


def quoted_commands():
    texts = [page.read_text().replace("\\\n", " ") for page in [*PAGES, *ROOT.glob("templates/**/*.html")]]
    for folder in ("apps", "paribus", "worker"):
        for file in (ROOT / folder).rglob("*.py"):
            texts += strings_in(ast.parse(file.read_text()))
    commands = {command for text in texts for command in COMMAND.findall(text)}
    desk = cli.get_command(None, "desk")
    for words in DESK_COMMAND.findall((ROOT / "docs/desk.md").read_text()):
        if words.split()[0] in desk.commands:
            commands.add(f"desk {words}")
    return commands - NOT_WHOLE_COMMANDS


def fault_in(line):
    """Return why a command cannot be parsed, or None. Values are not checked, since most are placeholders."""
    words = shlex.split(re.sub(r"[][]", "", line))
    command = cli
    while isinstance(command, click.Group) and words and words != ["..."]:
        name = words.pop(0)
        command = command.get_command(None, name)
        if command is None:
            return f"no command {name}"
    if words in ([], ["..."]):
        return None
    context = click.Context(command, **command.context_settings)
    flags = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
    # A sentence may name a command and one of its options, without meaning a whole line.
    if len(words) == 1 and words[0] in flags:
        return None
    try:
        values, extra, _ = command.make_parser(context).parse_args(words)
    except click.UsageError as error:
        return error.format_message()
    if extra:
        return f"extra arguments {extra}"
    given = {name for name, value in values.items() if value and isinstance(value, str | list | tuple)}
    missing = [param.name for param in command.params if param.required and param.name not in given]
    return f"missing {missing}" if missing else None


def test_every_quoted_command_can_be_parsed():
    commands = quoted_commands()
    assert len(commands) > 80
    assert {line: fault for line in commands if (fault := fault_in(line))} == {}


@pytest.mark.parametrize(
    "line",
    [
        "add-user NAME --maintainer",
        "desk exclude --submission ID --reason TEXT",
        "desk erase 1",
        "cancel 1 2",
    ],
)
def test_a_wrong_command_is_noticed(line):
    assert fault_in(line)
