import pytest

from companion_tools.care import notify

pytestmark = pytest.mark.slow


def test_a_url_cannot_turn_failure_into_success(inbox):
    inbox.broken = {"tom"}
    assert (
        notify.send(inbox.url("tom") + "?optional=yes", "Help", "Ada asked for help", urgent=True)
        != "taken"
    )


def test_a_name_stays_text_for_a_service_that_takes_html(inbox):
    assert (
        notify.send(inbox.url("tom") + "?format=html", "Help", "<b>Ada</b>", urgent=True) == "taken"
    )
    assert inbox.messages[0]["message"] == "&lt;b&gt;Ada&lt;/b&gt;"
