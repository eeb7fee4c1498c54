"""`companion provider`: test the speech and language services."""

import asyncio

import typer

from companion_tools.cli.terminal import table

group = typer.Typer()


@group.command()
def check() -> None:
    """Speak a sentence, transcribe it, and ask the LLM and the judge. Exits 1 if one fails."""
    from companion_tools import logs
    from companion_tools.gateway.providers.probe import NAMES, NO_LLM, probe, probe_speech, remarks
    from companion_tools.plans.judge import choose_judge
    from companion_tools.speech.loading import load_stages

    logs.configure("error")
    stages = load_stages(for_residents=True)
    with asyncio.Runner() as loop:
        results = loop.run(probe(stages, choose_judge(stages.judge)))
        notes = loop.run(remarks(stages))
    rows = [
        (NAMES[r.stage], "ok" if r.ok else "FAILED", f"{r.seconds:.2f} s", r.detail)
        for r in results
    ]
    if not stages.llm:
        rows.insert(-1, (NAMES["llm"], "none", "", NO_LLM))
    table(("Stage", "Result", "Time", "Detail"), rows)
    for stage, remark in notes:
        print(f"Note on the {NAMES[stage]}: {remark}.")
    # This also downloads them, which should not wait until a resident needs them.
    for one in asyncio.run(probe_speech(stages.fallback_tts, stages.fallback_asr)):
        if not one.ok:
            print(f"Warning: the embedded {NAMES[one.stage]} could not take over: {one.detail}")
    if not all(result.ok for result in results):
        raise typer.Exit(1)
