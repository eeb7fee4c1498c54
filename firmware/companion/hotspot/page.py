"""The page on the phone. It has no script, which the browsers of captive portals may not run."""

from companion.hotspot.choice import OPEN, UNUSABLE
from companion.net.ssid import readable
from companion.settings import MAX_NETWORKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.hotspot.choice import Listed

    Form = dict[bytes, bytes]

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">%s
<link rel="icon" href="data:,"><title>Companion: set up Wi-Fi</title><style>
*{box-sizing:border-box}
body{font:18px/1.4 system-ui,sans-serif;max-width:30em;margin:auto;padding:0 16px 24px;
color:#111;background:#fff;overflow-wrap:anywhere}
h1{font-size:1.4em}
fieldset{border:0;margin:0;padding:0;min-width:0}
legend,form>label{display:block;font-weight:600;margin:16px 0 6px;padding:0}
fieldset label{display:flex;align-items:center;gap:12px;padding:8px 0;border-top:1px solid #ccc}
bdi{white-space:pre-wrap}
small{display:block;color:#444}
[type=radio]{flex:none;width:26px;height:26px;margin:0}
[type=text],button{display:block;width:100%%;font:inherit;padding:12px;border-radius:8px;
border:2px solid #555}
button{margin:16px 0;color:#fff;background:#0847d6;border-color:#0847d6;font-weight:600}
[name=again]{color:#0847d6;background:#fff}
summary{padding:12px 0;color:#0847d6}
[role=alert]{padding:12px;border-left:6px solid #a80000;background:#fdf0f0}
</style><main><h1>%s</h1>%s</main></html>"""
_RELOAD = '<meta http-equiv="refresh" content="3;url=/">'
_FORM = '<form method="post" action="/"><input type="hidden" name="visit" value="%s">%s</form>'
# It shows what is typed, and no keyboard is to correct it, change its quotes or remember it.
_FIELD = """<label for="%s">%s</label><input type="text" id="%s" name="%s" value="%s"
maxlength="100" autocomplete="off" autocapitalize="none" autocorrect="off" spellcheck="false">"""
_NETWORK = """<label><input type="radio" name="network" value="%s" required%s>
<span><bdi>%s</bdi><small>%s</small></span></label>"""
_JOIN = "<button>Join</button>"
_NOTES = {OPEN: ", no password", UNUSABLE: ", but the unit cannot use its kind of security"}


def choose(listed: "list[Listed]", last: "Form", problem: str, visit: str, full: bool) -> str:
    """Return the page of forms. The one that was `last` sent is filled in again."""
    unlisted = b"name" in last
    from_list, by_hand = ({}, last) if unlisted else (last, {})
    chosen = readable(from_list.get(b"network", b""))
    parts = ['<p role="alert">%s</p>' % _text(problem)] if problem else []
    if listed:
        rows = "".join([_network(one, one[0] == chosen) for one in listed])
        networks = "<fieldset><legend>Choose the home's network</legend>%s</fieldset>" % rows
        password = _field("a", "Wi-Fi password", "password", from_list)
        parts.append(_FORM % (visit, networks + password + _JOIN))
    else:
        parts.append("<p>The unit sees no network. Is the router switched on?</p>")
    typed = _field("b", "Network name", "name", by_hand)
    typed += _field("c", "Its password, if any", "password", by_hand)
    parts += [
        "<details%s><summary>The network is not in the list</summary>" % (" open" * unlisted),
        "<p>The unit sees only 2.4&nbsp;GHz networks. If one hides its name, type it here.</p>",
        _FORM % (visit, typed + _JOIN) + "</details>",
        _FORM % (visit, '<button name="again" value="1">Look for networks again</button>'),
    ]
    if full:
        room = (
            "The unit keeps %d networks. For a new one it forgets another, out of range if it can."
        )
        parts.append("<p><small>%s</small></p>" % (room % MAX_NETWORKS))
    return _PAGE % ("", "Set up Wi-Fi", "".join(parts))


def wait(doing: str) -> str:
    body = (
        '<p role="status">%s</p><p>This can take a minute, and this phone may be disconnected.'
        " The unit's screen shows how it went.</p>"
    )
    return _PAGE % (_RELOAD, "One moment", body % _text(doing))


def done(words: str) -> str:
    body = '<p role="status">%s</p><p>You can close this page. The hotspot closes by itself.</p>'
    return _PAGE % ("", "The unit is online", body % _text(words))


def _network(listed: "Listed", chosen: bool) -> str:
    name, signal, kind = listed
    state = " disabled" if kind == UNUSABLE else " checked" if chosen else ""
    strength = "Strong" if signal >= -60 else "Fair" if signal >= -75 else "Weak"
    return _NETWORK % (_text(name), state, _text(name), strength + " signal" + _NOTES.get(kind, ""))


def _field(key: str, label: str, name: str, last: "Form") -> str:
    return _FIELD % (key, label, key, name, _text(readable(last.get(name.encode(), b""))))


def _text(words: str) -> str:
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;")):
        words = words.replace(sign, entity)
    return words
