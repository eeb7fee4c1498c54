"""`companion provider`."""

import asyncio

import typer

from companion_tools.commands.terminal import table

group = typer.Typer(help="Test the ASR, LLM, TTS and judge.")


@group.command()
def check() -> None:
    """Speak a sentence, transcribe it, and ask the LLM and the judge. Exits 1 if one fails."""
    from companion_tools import logs
    from companion_tools.gateway.providers import check as trials
    from companion_tools.gateway.providers.health import NAMES
    from companion_tools.plans.judge import choose_judge
    from companion_tools.speech.loading import load_stages

    logs.configure("error")
    stages = load_stages(for_residents=True)
    results = asyncio.run(trials.check(stages, choose_judge(stages.judge)))
    rows = [
        (NAMES[r.stage], "ok" if r.ok else "FAILED", f"{r.seconds:.2f} s", r.detail)
        for r in results
    ]
    if not stages.llm:
        rows.insert(-1, (NAMES["llm"], "none", "", trials.NO_LLM))
    table(("Stage", "Result", "Time", "Detail"), rows)
    for result in results:
        for remark in result.remarks:
            print(f"Note on the {NAMES[result.stage]}: {remark}.")
    # This also downloads them, which should not wait until a resident needs them.
    for spare in asyncio.run(trials.check_speech(stages.spare_tts, stages.spare_asr)):
        if not spare.ok:
            print(f"Warning: the embedded {NAMES[spare.stage]} could not take over: {spare.detail}")
    if not all(result.ok for result in results):
        raise typer.Exit(1)
