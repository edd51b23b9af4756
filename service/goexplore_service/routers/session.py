"""Signing a browser in. A cookie carries the token, since images and downloads cannot send a header."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import Field

from goexplore.models import Model
from goexplore.options import Options
from goexplore.tokens import MAX_TOKEN_LENGTH
from goexplore_service.access import Access, Tokens

COOKIE_SECONDS = 30 * 24 * 3600

router = APIRouter(prefix="/session", tags=["service"])


class Session(Model):
    access: Access
    """`read` allows only GET."""
    needs_token: bool
    read_token: str | None
    """For sharing the UI as `/#token=...`. Shown only with full access."""


class SignIn(Options):
    token: str = Field(max_length=MAX_TOKEN_LENGTH)


async def _tokens(request: Request) -> Tokens:
    tokens: Tokens = request.app.state.tokens
    return tokens


ServiceTokens = Annotated[Tokens, Depends(_tokens)]


def _session(tokens: Tokens, access: Access) -> Session:
    read_token = tokens.read_only if access == "full" else None
    return Session(access=access, needs_token=tokens.read_only is not None, read_token=read_token)


@router.get("")
async def get_session(tokens: ServiceTokens, request: Request, response: Response) -> Session:
    """What the caller may do. It needs no token."""
    response.headers["Cache-Control"] = "no-store"
    return _session(tokens, tokens.access_of(request))


@router.post("")
async def sign_in(tokens: ServiceTokens, form: SignIn, request: Request, response: Response) -> Session:
    token = form.token.strip()
    access = tokens.access(token)
    if access == "none":
        raise HTTPException(401, "That is not this service's token.")
    if tokens.read_only:
        is_https = request.headers.get("origin", request.url.scheme).startswith("https")
        response.set_cookie(
            tokens.cookie_name, token, COOKIE_SECONDS, secure=is_https, httponly=True, samesite="strict"
        )
    return _session(tokens, access)


@router.delete("", status_code=204)
async def sign_out(tokens: ServiceTokens, response: Response) -> None:
    response.delete_cookie(tokens.cookie_name)
