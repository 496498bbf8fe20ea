from uuid import UUID

from ninja import Field, Router, Schema

from cocreate.accounts import passwords
from cocreate.accounts.models import User
from cocreate.web.http import SignedInRequest

router = Router(tags=["account"])


class Confirmed(Schema):
    password: str = Field("", description="Your current one, if the account has one.")


class EmailIn(Confirmed):
    email: str = Field(description="Where a link to reset the password goes. Empty for nowhere.")


class PasswordIn(Confirmed):
    new_password: str


class AccountOut(Schema):
    id: UUID
    username: str
    email: str
    is_staff: bool


@router.get("/account", response=AccountOut)
def get_account(request: SignedInRequest) -> User:
    return request.user


@router.patch("/account", response=AccountOut)
def change_email(request: SignedInRequest, body: EmailIn) -> User:
    passwords.change_email(request, password=body.password, email=body.email)
    return request.user


@router.post("/account/password", response={204: None})
def change_password(request: SignedInRequest, body: PasswordIn) -> None:
    """Other browsers are signed out, and every token ends but the one that this request came with."""
    passwords.change_password(request, current=body.password, new=body.new_password)
