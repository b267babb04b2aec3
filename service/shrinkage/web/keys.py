"""Optional API keys."""

import hashlib
import hmac

from fastapi import HTTPException, Request


async def require_key(request: Request) -> None:
    keys: list[str] = request.app.state.settings.api_keys
    if not keys:
        return
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    # Digests are all of one length, and every key is tried, so the time taken shows nothing of any key.
    digest = hashlib.sha256(offered.strip().encode("latin-1")).digest()
    matches = [hmac.compare_digest(digest, hashlib.sha256(key.encode()).digest()) for key in keys]
    if scheme.lower() != "bearer" or not any(matches):
        raise HTTPException(
            401,
            "This service needs a valid API key. Send the header `Authorization: Bearer KEY`.",
            {"WWW-Authenticate": "Bearer"},
        )
