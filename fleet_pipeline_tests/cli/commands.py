"""Checks a command line's words against the real commands, without running any."""

import shlex
from functools import cache
from itertools import takewhile

import typer

from fleet_pipeline.cli.app import application


@cache
def root():
    return typer.main.get_command(application())


def every_command(words=()):
    """The words of each command, such as ("project", "create")."""
    if subcommands := getattr(command_named(words), "commands", None):
        return [each for name in subcommands for each in every_command((*words, name))]
    return [words]


def command_named(words):
    command = root()
    for word in words:
        command = command.commands[word]
    return command


def invocations(line):
    """The arguments of each `fleet-pipeline` that a line of shell runs."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    return [
        list(takewhile(lambda word: word.strip("();<>|&") or not word, words[place + 1 :]))
        for place, word in enumerate(words)
        if word.rpartition("/")[2] == "fleet-pipeline"
        and (place == 0 or words[place - 1] in ("run", "uvx", "|", "&&", ";", "(") or "=" in words[place - 1])
    ]


def usage_fault(line):
    """What is wrong with the line's commands, options or number of arguments; None if nothing is."""
    for arguments in invocations(line):
        command = root()
        while arguments and arguments[0] in getattr(command, "commands", ()):
            command = command.commands[arguments.pop(0)]
        if hasattr(command, "commands"):
            known = {"--help", *(name for option in command.params for name in option.opts)}
            if not arguments or arguments[0] not in known:
                return f"no such command or option: {arguments}"
        elif "--help" not in arguments:
            try:
                command.make_context(command.name, arguments)
            except typer.TyperException as error:
                return error.format_message()
    return None
