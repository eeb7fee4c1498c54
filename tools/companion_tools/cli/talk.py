"""`companion talk`: serve the rehearsal page."""

import contextlib
import secrets
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from companion_tools.cli.simulate import RuntimeOption
from companion_tools.errors import UserError

_PLAN, _NAME = "morning", "Ada"


def talk(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8770,
    plan: Annotated[
        str | None,
        typer.Option(
            help="A plan's file or a shipped plan's name, or 'none' just to chat.",
            show_default=_PLAN,
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the companion calls you.", show_default=_NAME)
    ] = None,
    gateway: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Join this running gateway. Help then reaches real contacts."
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(
            help="For --gateway: the file from `companion unit enrol rehearsal --save-token FILE`."
            " Without it, you are asked for that file's line."
        ),
    ] = None,
    ca: Annotated[
        Path | None, typer.Option(help="For --gateway: the certificate of a private authority.")
    ] = None,
    board: Annotated[str, typer.Option(help="A wiring profile in boards/cores3.")] = "cores3",
    runtime: RuntimeOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    import threading
    import webbrowser

    from companion_tools.gateway import server
    from companion_tools.plans.files import find_plan, load_plan
    from companion_tools.sim.board import flash
    from companion_tools.sim.board.process import choose_runtime
    from companion_tools.sim.rehearsal import app, rehearsal
    from companion_tools.sim.rehearsal.relay import Relay

    flash.profile(board)
    runtime = choose_runtime(runtime)
    if gateway is None:
        if token_file or ca:
            raise UserError("--token-file and --ca are for joining a gateway; add --gateway URL")
        path = None if plan == "none" else find_plan(plan or _PLAN)
        name = name if path and load_plan(path).audience else name or _NAME
        starting = "Starting. Embedded models are downloaded the first time..."
        opening = rehearsal.on_its_own(runtime, board, path, name)
    else:
        if plan or name:
            raise UserError("with --gateway, the name and the plan are those of a stored resident")
        relay = Relay(gateway, ca)
        relay.use(*_enrolment(token_file))
        starting = f"Joining {relay.site}. A call for help there reaches real contacts."
        opening = rehearsal.joined(runtime, board, relay)
    try:
        listener = server.bind("127.0.0.1", port)
    except UserError as error:
        raise UserError(f"{error}; choose another with --port") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, contextlib.suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        print(starting, flush=True)
        with opening as opened:
            # A joined unit reaches real people, so this computer's other users must not have it.
            query = f"key={secrets.token_urlsafe()}" if gateway else ""
            page = app.create(opened, port, query)
            url = f"http://127.0.0.1:{port}/" + (query and f"?{query}")
            listener.listen()  # so that a visitor who is quicker than the server waits for it
            print(f"The unit is at {url} until you press Ctrl-C.", flush=True)
            if browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.build(page, None).run([listener])


def _enrolment(token_file: Path | None) -> tuple[str, str]:
    """Return a unit's id and its token, which must stay off the command line."""
    from companion_tools.device.enrolment import read_token_file
    from companion_tools.sim.rehearsal.relay import HOW_TO_ENROL

    if token_file:
        return read_token_file(token_file)
    if sys.stdin.isatty():
        match typer.prompt("Paste the line from the token's file", hide_input=True).split():
            case [unit_id, token] if token.isascii():
                return unit_id, token
    raise UserError(f"joining needs a unit's id and token: {HOW_TO_ENROL}, and give --token-file")
