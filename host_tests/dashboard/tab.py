"""A browser tab without scripts or layout, for what the server alone decides. It is far quicker.

It fills in the fields that a page really has, by their labels, and sends the form of the button
that is pressed, so a template that loses a field fails as it would in a browser.
"""

from html.parser import HTMLParser
from urllib.parse import urljoin
from xml.etree.ElementTree import TreeBuilder

from host_tests.dashboard.sample_fleet import PASSWORD

_VOID = ("br", "img", "input", "link", "meta")
_CONTROLS = ("input", "select", "textarea")


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, {name: value or "" for name, value in attributes})
        if tag in _VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, text):
        self.tree.data(text)


def words(element):
    return " ".join("".join(element.itertext()).split())


class Tab:
    def __init__(self, client):
        self.client, self.url = client, str(client.base_url)

    def visit(self, path):
        self._load("GET", path)

    def follow(self, name, within="main"):
        links = self.find(within).iter("a")
        [link] = [one for one in links if one.get("aria-label", words(one)) == name]
        self.visit(link.get("href"))

    def find(self, where):
        """Return the one element with this tag, `#id`, or path in ElementTree's own syntax."""
        [found] = self.root.findall(
            f".//*[@id='{where[1:]}']" if where[0] == "#" else f".//{where}"
        )
        return found

    def text(self, where="main"):
        return words(self.find(where))

    def note(self, role="alert"):
        return self.text(f"*[@role='{role}']")

    def field(self, label, within="main"):
        labels = self.find(within).iter("label")
        [found] = [
            one for one in labels if label in (one.text or "") or words(one).startswith(label)
        ]
        return next(one for one in found.iter() if one.tag in _CONTROLS)

    def value(self, field):
        if field.tag == "select":
            chosen = field.findall("option[@selected]") or field.findall("option")
            return field.get("value", chosen[0].get("value", words(chosen[0])))
        return field.get("value", field.text or "on" * (field.get("type") == "checkbox"))

    def fill(self, label, value, within="main"):
        """Type into a field, choose the option with these words, or give a file these bytes."""
        field = self.field(label, within)
        if field.tag == "select":
            [value] = [one.get("value", value) for one in field if words(one) == value]
        field.set("value", value)

    def press(self, button, within="main", stay=False):
        """Send a button's form. With `stay`, the answer is lost, as when a second tap comes."""
        forms = self.find(within).iter("form")
        form = next(one for one in forms if button in map(words, one.iter("button")))
        data, files = {}, {}
        for field in form.iter():
            kind, name = field.get("type"), field.get("name")
            if field.tag in _CONTROLS and (kind != "checkbox" or "checked" in field.attrib):
                assert self.value(field) or "required" not in field.attrib, f"{name} is empty"
                if kind == "file":
                    files[name] = self.value(field)
                else:
                    data.setdefault(name, []).append(self.value(field))
        return self._load("POST", form.get("action"), stay, data=data, files=files or None)

    def confirm(self, button, within):
        """Press a button that asks first, and say yes."""
        asking = self.find(within).findall(".//button[@popovertarget]")
        box = next(one.get("popovertarget") for one in asking if words(one) == button)
        self.press(f"Yes, {button.lower()}", f"#{box}")

    def log_in(self, name="Sam"):
        self.fill("Name", name)
        self.fill("Password", PASSWORD)
        self.press("Log in")

    def become(self, name):
        self.press("Log out", "header[@class='bar']")
        self.log_in(name)

    def _load(self, method, path, stay=False, **body):
        url, headers = urljoin(self.url, path), {"Referer": self.url}
        response = self.client.request(method, url, headers=headers, follow_redirects=True, **body)
        assert response.status_code < 500
        if not stay:
            parser = _Parser()
            parser.feed(response.text)
            self.url, self.root = str(response.url), parser.tree.close()
        return response
