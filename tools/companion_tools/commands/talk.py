"""`companion talk`."""

import contextlib
import signal
from typing import Annotated

import typer

from companion_tools.commands.simulate import RuntimeOption
from companion_tools.errors import UserError

_SETTINGS = {"wake": ["tap", "hand", "name", "cry"]}


def talk(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8770,
    plan: Annotated[
        str, typer.Option(help="A plan's file or a shipped plan's name, or 'none' just to chat.")
    ] = "morning",
    name: Annotated[str | None, typer.Option(help="What the companion calls you.")] = None,
    board: Annotated[str, typer.Option(help="A wiring profile in boards/cores3.")] = "cores3",
    runtime: RuntimeOption = None,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Talk to the firmware on a virtual CoreS3, through your browser."""
    import threading
    import webbrowser

    from companion_tools.gateway import server
    from companion_tools.plans.format import find_plan, load_plan
    from companion_tools.simulator import flash
    from companion_tools.simulator.home import open_home
    from companion_tools.simulator.local_gateway import LocalGateway
    from companion_tools.simulator.process import choose_runtime
    from companion_tools.speech.loading import load_tts
    from companion_tools.talk.app import create
    from companion_tools.talk.hardware import Hardware

    path = None if plan == "none" else find_plan(plan)
    steps = [step.id for step in load_plan(path).steps] if path else []
    duplex, runtime = "pdm" in flash.profile(board), choose_runtime(runtime)
    try:
        listener = server.bind("127.0.0.1", port)
    except UserError as error:
        raise UserError(f"{error}; choose another with --port") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, contextlib.suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        print("Starting. Embedded models are downloaded the first time...", flush=True)
        voice = load_tts()
        with open_home(LocalGateway(None, path, name), runtime, board, _SETTINGS) as home:
            home.begin()
            page = create(Hardware(home.unit, voice, duplex), home, steps, port)
            url = f"http://127.0.0.1:{port}/"
            print(f"The unit is at {url} until you press Ctrl-C.", flush=True)
            if browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.build(page, None).run([listener])
