import pytest

from companion_tools.care.channels import accounts, notify
from companion_tools.errors import UserError
from host_tests.mail import mail  # noqa: F401

pytestmark = pytest.mark.slow

TWILIO = f"twilio://AC{'1' * 32}:{'a' * 32}@+447700900000/+447700900001"


@pytest.mark.parametrize(
    "typed", ["07700 900123", "7700900123", "447700900123", "+44 (0)7700-900123", "0044 7700900123"]
)
def test_a_number_is_read_in_the_residents_country_however_a_spreadsheet_kept_it(
    typed, monkeypatch
):
    monkeypatch.setenv("COMPANION_SMS_URL", TWILIO)
    [fields] = accounts.recipient(notify.from_typed(typed, "Europe/London"))
    assert fields["targets"] == ["+447700900123"]


@pytest.mark.parametrize(
    "typed",
    [
        "07911 12345",
        "020 7946 0123",
        "4.477E+11",
        "O7700 900123",
        "tom@example",
        "a@example.org,b@example.org",
        "Tom",
        "",
    ],
)
def test_what_is_no_one_address_is_refused(typed, monkeypatch):
    monkeypatch.setenv("COMPANION_SMS_URL", TWILIO)
    with pytest.raises(UserError, match="is not"):
        notify.from_typed(typed, "Europe/London")


def test_without_its_account_an_address_is_refused_and_a_stored_one_says_why():
    with pytest.raises(UserError, match="COMPANION_MAIL_URL"):
        notify.from_typed("tom@example.org")
    assert notify.send("mail:tom@example.org", "Title", "Body", urgent=False) == "no account"


@pytest.mark.servers
def test_mail_goes_through_the_account_to_that_address_alone(mail, monkeypatch):  # noqa: F811
    monkeypatch.setenv("COMPANION_MAIL_URL", mail.url("owner@example.org") + "&cc=cc@example.org")
    with pytest.raises(UserError, match="apostrophe"):
        notify.from_typed("tom.o'neill@example.org")
    url = notify.from_typed(" Tom+care@Example.org ")
    assert "s3cret" not in url and notify.send(url, "Title", "Body", urgent=True) == "taken"
    assert mail.subjects() == [("tom+care@example.org", "Title")]
