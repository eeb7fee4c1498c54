"""`companion serve`, `migrate` and `file`: set up and run a gateway."""

import ipaddress
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from companion_tools import paths

Name = Literal[
    "companion.service", "companion.env", "companion", "Caddyfile", "nginx.conf", "card.html"
]


def serve(
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets in units on other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    certfile: Annotated[Path | None, typer.Option(help="The certificate chain, as PEM.")] = None,
    keyfile: Annotated[Path | None, typer.Option(help="Its private key, as PEM.")] = None,
) -> None:
    from companion_tools import logs
    from companion_tools.care import help_settings
    from companion_tools.gateway import server
    from companion_tools.gateway.app import Gateway
    from companion_tools.gateway.limits import Limits
    from companion_tools.gateway.monitoring import Monitoring
    from companion_tools.gateway.providers.probe import NO_LLM
    from companion_tools.plans.judge import choose_judge
    from companion_tools.speech.loading import load_stages
    from companion_tools.store import spool
    from companion_tools.store.database import open_store

    logs.configure("info")
    server.allow_many_sockets()
    # Each of these can be a mistake, so they come before the models, which can take minutes.
    tls = server.tls_context(certfile, keyfile)
    settings = help_settings.from_environment()
    Monitoring.from_environment()
    with server.bind(host, port) as listener, closing(open_store(migrate_shared=True)) as store:
        stages = load_stages(for_residents=True)
        judge = choose_judge(stages.judge)
        gateway = Gateway(stages, judge, store, spool.folder_of(store), Limits(), checks=True)
        server.shorten_pauses()
        listener.listen(server.BACKLOG)
        logs.log.info("serving", url=server.url(listener, tls))
        if not stages.llm:
            logs.log.info("no_llm", advice=NO_LLM)
        if not tls and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            logs.log.warning("unencrypted", advice="give --certfile and --keyfile, or add a proxy")
        for advice in settings.warnings():
            logs.log.warning("help_setting_missing", advice=advice)
        with suppress(KeyboardInterrupt):
            server.build(gateway.app, tls).run([listener])


def migrate() -> None:
    from companion_tools.store.database import open_store

    open_store(migrate_shared=True).close()
    print("The database is up to date.")


def file(name: Annotated[Name, typer.Argument(help="Which file.")]) -> None:
    top = paths.BOARDS.parent  # of a checkout, or of what a wheel carries
    folder = top / ("docs" if name == "card.html" else "operations")
    typer.echo((folder / name).read_bytes(), nl=False)  # as bytes, whatever the terminal's encoding
