"""The shell's loop, and its line editor."""

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from notelith.cli.commands.find.shell.completion import StatementCompleter
from notelith.cli.commands.find.shell.history import Keeper
from notelith.cli.commands.find.shell.interpreter import Interpreter
from notelith.cli.commands.find.shell.tokens import is_finished


def converse(interpreter: Interpreter, *, keeps_history: bool) -> None:
    """Read and run entries until `:quit` or the end of input. Ctrl-C drops the present one."""
    out = interpreter.session.out
    keeper, completer = Keeper(out.tell, saves=keeps_history), StatementCompleter(interpreter)
    editor = PromptSession[str](
        history=keeper.history,
        completer=completer,
        complete_while_typing=False,
        multiline=True,
        prompt_continuation=lambda width, *_: "... ".rjust(width),
        key_bindings=_keys(),
    )
    out.tell("End a statement with a semicolon. :help lists the commands, and Ctrl-D leaves.")
    while not interpreter.has_quit:
        try:
            interpreter.run(editor.prompt(f"{interpreter.place}> "))
            out.flush()
            keeper.check()
        except KeyboardInterrupt:
            pass
        except EOFError:
            return
        completer.forget()


def _keys() -> KeyBindings:
    keys = KeyBindings()

    # Not in the history's search, where Enter takes what was found.
    @keys.add("enter", filter=has_focus("DEFAULT_BUFFER"))
    def run_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_finished(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    return keys
