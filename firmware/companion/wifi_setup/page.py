"""The page on the phone. It has no script, which the browsers of captive portals may not run."""

from companion import english
from companion.net.ssid import readable
from companion.settings import MAX_NETWORKS
from companion.wifi_setup.choice import OPEN, UNUSABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from companion.wifi_setup.choice import Listed

    Form = dict[bytes, bytes]

_PAGE = """<!DOCTYPE html><html lang="%s"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">%s
<link rel="icon" href="data:,"><title>%s</title><style>
*{box-sizing:border-box}
body{font:18px/1.4 system-ui,sans-serif;max-width:30em;margin:auto;padding:0 16px 24px;
color:#111;background:#fff;overflow-wrap:anywhere}
h1{font-size:1.4em}
fieldset{border:0;margin:0;padding:0;min-width:0}
legend,form>label{display:block;font-weight:600;margin:16px 0 6px;padding:0}
fieldset>label{display:flex;align-items:center;gap:12px;padding:8px 0;border-top:1px solid #ccc}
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
_JOIN = "<button>%s</button>" % english.JOIN
_STATUS = '<p role="status">%s</p><p>%s</p>'
_STRENGTHS = english.WEAK_SIGNAL, english.FAIR_SIGNAL, english.STRONG_SIGNAL
_NOTES = {OPEN: english.OPEN_NETWORK, UNUSABLE: english.UNUSABLE_NETWORK}


def choose(listed: "list[Listed]", last: "Form", problem: str, token: str, full: bool) -> str:
    """Return the page of forms. The one that was `last` sent is filled in again."""
    unlisted = b"name" in last
    from_list, by_hand = ({}, last) if unlisted else (last, {})
    chosen = readable(from_list.get(b"network", b""))
    parts = ['<p role="alert">%s</p>' % _text(problem)] if problem else []
    if listed:
        rows = "".join([_network(one, one[0] == chosen) for one in listed])
        networks = "<fieldset><legend>%s</legend>%s</fieldset>" % (english.CHOOSE_A_NETWORK, rows)
        password = _field("a", english.WIFI_PASSWORD, "password", from_list)
        parts.append(_FORM % (token, networks + password + _JOIN))
    else:
        parts.append("<p>%s</p>" % english.NO_NETWORK_SEEN)
    typed = _field("b", english.NETWORK_NAME, "name", by_hand)
    typed += _field("c", english.PASSWORD_IF_ANY, "password", by_hand)
    parts += [
        "<details%s><summary>%s</summary>" % (" open" * unlisted, english.NOT_LISTED),
        "<p>%s</p>" % english.WHY_NOT_LISTED,
        _FORM % (token, typed + _JOIN) + "</details>",
        _FORM % (token, '<button name="again" value="1">%s</button>' % english.LOOK_AGAIN),
    ]
    if full:
        parts.append("<p><small>%s</small></p>" % (english.NO_ROOM % MAX_NETWORKS))
    return _page(english.SET_UP_WIFI, "".join(parts))


def wait(doing: str) -> str:
    return _page(english.ONE_MOMENT, _STATUS % (_text(doing), english.WHILE_WAITING), _RELOAD)


def done(words: str) -> str:
    return _page(english.ONLINE, _STATUS % (_text(words), english.WHEN_ONLINE))


def _page(heading: str, body: str, head: str = "") -> str:
    return _PAGE % (english.LANGUAGE, head, english.PAGE_TITLE, heading, body)


def _network(listed: "Listed", chosen: bool) -> str:
    name, signal, kind = listed
    state = " disabled" if kind == UNUSABLE else " checked" if chosen else ""
    strength = _STRENGTHS[(signal >= -75) + (signal >= -60)]
    return _NETWORK % (_text(name), state, _text(name), strength + _NOTES.get(kind, ""))


def _field(key: str, label: str, name: str, last: "Form") -> str:
    return _FIELD % (key, label, key, name, _text(readable(last.get(name.encode(), b""))))


def _text(words: str) -> str:
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;")):
        words = words.replace(sign, entity)
    return words
