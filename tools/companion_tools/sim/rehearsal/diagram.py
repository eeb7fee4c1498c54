"""Draws the turn machine's table as SVG. Arrows lead right above the states, and left below."""

from collections import defaultdict

from companion.turn.fsm import STATES, TRANSITIONS

_PITCH, _WIDTH, _HEIGHT = 188, 136, 40
_MIDDLE = 112
_LANES = {1: 20, 2: 66, 3: 92}  # how far out an arrow runs, by the number of states that it moves
_FOOTNOTES, _LINE = 266, 16
_IN_A_LINE = 3  # reasons beside an arrow


def svg() -> str:
    rows: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for reason, (sources, target, _) in TRANSITIONS.items():
        rows[sources, target].append(reason)
    parts, bottom = [*map(_state, STATES)], _FOOTNOTES
    for (sources, target), reasons in rows.items():
        if len(sources) == 1 and reasons != ["responder"]:  # whose arrow would cross another
            kind, drawn = "arrow", _arrow(sources[0], target, reasons)
        else:  # as arrows they would hide the rest
            words = f"from {' or '.join(sources)} to {target}: {_reasons(reasons)}"
            kind, drawn = "note", f'<text x="{_PITCH * 2}" y="{bottom}">{words}</text>'
            bottom += _LINE
        ends = f'data-from="{" ".join(sources)}" data-to="{target}"'
        parts.append(f'<g class="{kind}" {ends}>{drawn}</g>')
    size = f"0 0 {_PITCH * len(STATES)} {bottom - 10}"
    return f'<svg viewBox="{size}" role="img" aria-label="State diagram">{"".join(parts)}</svg>'


def _x(state: str) -> int:
    return _PITCH // 2 + _PITCH * STATES.index(state)


def _state(state: str) -> str:
    x, y = _x(state), _MIDDLE
    return (
        f'<g class="node" data-state="{state}">'
        f'<rect x="{x - _WIDTH // 2}" y="{y - _HEIGHT // 2}" width="{_WIDTH}" height="{_HEIGHT}" '
        f'rx="{_HEIGHT // 2}"/><text x="{x}" y="{y + 5}">{state}</text></g>'
    )


def _arrow(source: str, target: str, reasons: list[str]) -> str:
    span = abs(STATES.index(target) - STATES.index(source))
    way = 1 if _x(target) > _x(source) else -1
    inset = way * (68 - 36 * span)
    start, end = _x(source) + inset, _x(target) - inset
    edge = _MIDDLE - way * (_HEIGHT // 2 + 2)
    lane, bend = edge - way * _LANES[span], 10 * way
    lines = [reasons[first : first + _IN_A_LINE] for first in range(0, len(reasons), _IN_A_LINE)]
    top = lane - 7 - _LINE * (len(lines) - 1) if way > 0 else lane + 15
    return (
        f'<path d="M{start} {edge}V{lane + bend}q0 {-bend} {bend} {-bend}'
        f'H{end - bend}q{bend} 0 {bend} {bend}V{edge}m-4 {-6 * way}l4 {6 * way}l4 {-6 * way}"/>'
    ) + "".join(
        f'<text x="{(start + end) // 2}" y="{top + _LINE * number}">{_reasons(line)}</text>'
        for number, line in enumerate(lines)
    )


def _reasons(reasons: list[str]) -> str:
    return " · ".join(f'<tspan data-reason="{reason}">{reason}</tspan>' for reason in reasons)
